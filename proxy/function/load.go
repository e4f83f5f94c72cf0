package function

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/proxy/device"
	"natron/state/source"
)

// loading are the arguments of everything that loads configuration.
type loading struct {
	Test     bool             `arg:"test" doc:"Show the diff, and change nothing."`
	Commit   bool             `arg:"commit" default:"true" doc:"False keeps the configuration in the proxy until net.commit."`
	Debug    bool             `arg:"debug" doc:"Also return the text that was loaded."`
	Replace  bool             `arg:"replace" doc:"The text is the whole configuration: remove what it lacks."`
	RevertIn delay            `arg:"revert_in,keyword" doc:"Take the change back after this long unless it is confirmed: minutes, or a time such as 90s or 1h30m."`
	Saltenv  string           `arg:"saltenv,keyword" doc:"The environment of salt:// files."`
	_        args.Unsupported `arg:"commit_in|commit_at|revert_at,keyword"`
}

// delay is the time until a revert.
type delay time.Duration

// UnmarshalArg implements args.Unmarshaler.
func (d *delay) UnmarshalArg(v value.Value) error {
	text := strings.Replace(value.Str(v), ":", "h", 1)
	if _, err := strconv.Atoi(text[max(0, len(text)-1):]); err == nil {
		text += "m"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < time.Second || parsed > 24*time.Hour {
		return fmt.Errorf("'%s' is not a time from 1s to 24h, such as 5 (minutes), 90s or 1h30m", value.Str(v))
	}
	*d = delay(parsed)
	return nil
}

// load returns the result of net.load_config.
func (a loading) load(ctx context.Context, env *job.Env, d *device.Device, text string) *value.Dict {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	result, err := a.send(ctx, env, d, text)
	loaded := value.DictOf("result", err == nil, "comment", "", "already_configured", err == nil && result.Diff == "", "loaded_config", "", "diff", result.Diff)
	if a.Debug {
		loaded.Set("loaded_config", text)
	}
	switch {
	case err != nil:
		loaded.Set("comment", err.Error())
	case a.Test:
		loaded.Set("comment", "Configuration discarded.")
	case result.CommitID != "":
		loaded.Set("comment", revertNotice(env.ID, result))
		loaded.Set("commit_id", result.CommitID)
	case result.Diff == "" && a.Commit:
		loaded.Set("comment", "Already configured.")
	}
	return loaded
}

func (a loading) send(ctx context.Context, env *job.Env, d *device.Device, text string) (device.Result, error) {
	if strings.TrimSpace(text) == "" && a.Replace {
		return device.Result{}, errors.New("the configuration is empty, and replacing the device's with it would erase that")
	} else if a.RevertIn > 0 && !a.Commit {
		return device.Result{}, errors.New("revert_in needs a commit, and commit is False")
	}
	return d.Load(ctx, device.Request{JID: env.JID, Text: text, Replace: a.Replace, DryRun: a.Test, Stage: !a.Commit, RevertIn: time.Duration(a.RevertIn)})
}

func revertNotice(id string, result device.Result) string {
	timer := "The proxy keeps the timer, so the revert depends on reaching the device."
	if result.ByDevice {
		timer = "The device keeps the timer."
	}
	return fmt.Sprintf("The commit ID is: %s.\nThis commit will be reverted at: %s, unless confirmed.\n%s\n"+
		"To confirm the commit and avoid reverting, you can execute:\n\nsalt %s net.confirm_commit %[1]s",
		result.CommitID, result.RevertAt.Format(device.TimeFormat), timer, id)
}

type loadConfigArgs struct {
	Filename string  `arg:"filename" doc:"The URL or path of the configuration."`
	Text     *string `arg:"text" doc:"The configuration itself."`
	loading
}

func loadConfig(ctx context.Context, env *job.Env, d *device.Device, a loadConfigArgs) (value.Value, error) {
	if a.Filename == "" && a.Text == nil {
		return nil, errors.New("net.load_config needs a filename or text")
	} else if a.Filename == "" {
		return a.load(ctx, env, d, *a.Text), nil
	}
	text, err := readFile(ctx, source.WithSaltenv(env, a.Saltenv), a.Filename)
	if err != nil {
		return answer(nil, fmt.Errorf("Unable to read from %s: %w", a.Filename, err))
	}
	return a.load(ctx, env, d, text), nil
}

func readFile(ctx context.Context, env *job.Env, url string) (string, error) {
	content, err := source.Trusted(ctx, env, url)
	if err != nil {
		return "", err
	}
	return content.Read(ctx)
}

type templateArgs struct {
	Names      []string `arg:"template_name" doc:"The URL or path of the template, or a list of them to join."`
	Source     string   `arg:"template_source" doc:"The template itself."`
	Engine     string   `arg:"template_engine,keyword" default:"jinja" doc:"The engine that renders it."`
	Hashes     []string `arg:"template_hash,keyword" doc:"The checksum of each template that comes from the web."`
	HashNames  []string `arg:"template_hash_name,keyword" doc:"The name to look for in each file of checksums."`
	SkipVerify bool     `arg:"skip_verify,keyword" doc:"Accept a URL without a checksum."`
	source.Variables
	loading
	Extra *value.Dict `arg:",extra" doc:"Variables for the template."`
}

// checkSlips refuses a variable that is a misspelt safeguard: tset=True must not make a real change.
func (a templateArgs) checkSlips() error {
	safeguards := []string{"test", "commit", "revert_in", "replace", "unless", "onlyif", "onchanges"}
	for name := range a.Extra.Named() {
		if likely := args.Nearest(name, safeguards); likely != "" && name != "text" && name != "dest" {
			return fmt.Errorf("'%s' looks like a slip for '%s'; if it is a variable for the template, put it in context", name, likely)
		}
	}
	return nil
}

func (a templateArgs) render(ctx context.Context, env *job.Env) (string, error) {
	if err := a.checkSlips(); err != nil {
		return "", err
	}
	env, variables := source.WithSaltenv(env, a.Saltenv), a.Over(nil)
	if a.Extra.Len() > 0 {
		variables.Update(a.Extra.Clone())
	}
	if a.Source != "" {
		return source.RenderText(ctx, env, a.Engine, a.Source, variables)
	} else if len(a.Names) == 0 {
		return "", errors.New("either template_name or template_source is needed")
	}
	parts := make([]string, len(a.Names))
	for i, name := range a.Names {
		content, err := source.Find(ctx, env, name, source.Options{Hash: nth(a.Hashes, i), HashName: nth(a.HashNames, i), SkipVerify: a.SkipVerify}, "")
		if err == nil {
			content, err = content.Render(ctx, env, a.Engine, variables)
		}
		if err == nil {
			parts[i], err = content.Read(ctx)
		}
		if err != nil {
			return "", err
		}
	}
	return strings.Join(parts, "\n"), nil
}

// nth lets a short list's last item stand for the rest.
func nth(items []string, i int) string {
	if len(items) == 0 {
		return ""
	}
	return items[min(i, len(items)-1)]
}

func loadTemplate(ctx context.Context, env *job.Env, d *device.Device, a templateArgs) (value.Value, error) {
	text, err := a.render(ctx, env)
	if err != nil {
		return answer(nil, err)
	}
	return a.load(ctx, env, d, text), nil
}

func compareConfig(ctx context.Context, _ *job.Env, d *device.Device, _ job.NoArgs) (value.Value, error) {
	result, err := d.Load(ctx, device.Request{DryRun: true})
	return answer(result.Diff, err)
}

func commit(ctx context.Context, env *job.Env, d *device.Device, _ job.NoArgs) (value.Value, error) {
	_, err := d.Load(ctx, device.Request{JID: env.JID})
	return answer(nil, err)
}

func discardConfig(ctx context.Context, _ *job.Env, d *device.Device, _ job.NoArgs) (value.Value, error) {
	return answer(nil, d.Discard(ctx))
}

func rollback(ctx context.Context, _ *job.Env, d *device.Device, _ job.NoArgs) (value.Value, error) {
	return answer(nil, d.Rollback(ctx))
}

type confirmArgs struct {
	ID value.Value `arg:"jid,required" doc:"The commit ID, or the id of the job that made the change, which is the same on every device."`
}

func confirmCommit(ctx context.Context, _ *job.Env, d *device.Device, a confirmArgs) (value.Value, error) {
	if err := d.Confirm(ctx, value.Str(a.ID)); err != nil {
		return answer(nil, err)
	}
	return value.DictOf("result", true, "comment", fmt.Sprintf("Commit #%s confirmed.", value.Str(a.ID))), nil
}
