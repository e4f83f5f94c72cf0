package docker

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
	"natron/state/source"
)

type imageArgs struct {
	Name       string           `arg:"name" doc:"The image."`
	Tag        string           `arg:"tag" doc:"Its tag, if the name has none."`
	Force      bool             `arg:"force" doc:"Pull, build or load the image even if it is there."`
	Folder     string           `arg:"build" doc:"A folder on the minion to build it from."`
	Dockerfile string           `arg:"dockerfile" default:"Dockerfile" doc:"The file in that folder that describes it."`
	BuildArgs  assignments      `arg:"buildargs" doc:"The values of that file's ARG lines."`
	Archive    string           `arg:"load" doc:"The path or URL of an archive that docker save made."`
	_          args.Ignored     `arg:"client_timeout|insecure_registry"`
	_          args.Unsupported `arg:"sls|base|pillarenv|pillar"`
}

// method returns how the image is got, and the word for that.
func (a imageArgs) method(e engine, reference string) (get func(context.Context) error, participle string) {
	switch {
	case a.Folder != "":
		build := e.client().With("build", "--tag", reference, "--file", filepath.Join(a.Folder, a.Dockerfile))
		for name, text := range a.BuildArgs {
			build = build.With("--build-arg", name+"="+text)
		}
		if filepath.IsAbs(a.Dockerfile) {
			build = build.With("--file", a.Dockerfile)
		}
		return build.Step("--", a.Folder), "built"
	case a.Archive != "":
		return func(ctx context.Context) error { return e.load(ctx, a.Archive, reference) }, "loaded"
	}
	return func(ctx context.Context) error { return e.pull(ctx, reference) }, "pulled"
}

func imagePresent(ctx context.Context, env state.Env, a imageArgs) (state.Plan, error) {
	if a.Folder != "" && a.Archive != "" {
		return state.Plan{}, errors.New("Only one of 'build' or 'load' is permitted.")
	}
	e, reference := connect(ctx, env), tagged(a.Name, a.Tag)
	before, err := e.image(ctx, reference)
	if err != nil || before != nil && !a.Force {
		return state.Unchanged("Image %s already present", reference), err
	}
	get, participle := a.method(e, reference)
	return state.Plan{Preview: state.Would(value.DictOf(participle, reference), "Image '%s' will be %s", reference, participle), Apply: func(ctx context.Context) (state.Result, error) {
		if err := get(ctx); err != nil {
			return state.Result{}, err
		}
		after, err := e.image(ctx, reference)
		if err != nil || after.Text("Id") == before.Text("Id") {
			return state.Done(nil, "Image '%s' was %s, but there were no changes", reference, participle), err
		}
		return state.Done(value.DictOf(participle, reference, "Id", after.Get("Id")), "Image '%s' was %s", reference, participle), nil
	}}, nil
}

func watchImage(ctx context.Context, env state.Env, a imageArgs) (state.Plan, error) {
	a.Force = true
	return imagePresent(ctx, env, a)
}

// tagged gives a reference a tag if it has none, as a pull would otherwise fetch every tag.
func tagged(reference, tag string) string {
	if strings.ContainsAny(filepath.Base(reference), ":@") {
		return reference
	}
	return reference + ":" + cmp.Or(tag, "latest")
}

// client returns the docker command, which knows how to pack a folder for a build.
func (e engine) client() program.Tool { return program.New(e.env, "docker", "--host", e.address) }

func (e engine) load(ctx context.Context, address, reference string) error {
	archive, err := source.Trusted(ctx, e.env, address)
	if err != nil {
		return err
	}
	path, err := archive.Local(ctx)
	if err != nil {
		return err
	}
	report, err := e.client().Read(ctx, "load", "--quiet", "--input", path)
	names := strings.Fields(strings.NewReplacer("Loaded image ID:", "", "Loaded image:", "").Replace(report))
	if err != nil || len(plans.Missing([]string{reference}, names)) == 0 {
		return err
	} else if len(names) != 1 {
		return fmt.Errorf("The archive does not hold %s, or one other image:\n%s", reference, report)
	}
	return e.client().Do(ctx, "tag", "--", names[0], reference)
}

// pull fetches an image. A failure may come at any point of the engine's stream.
func (e engine) pull(ctx context.Context, reference string) error {
	e.login = e.loginFor(reference)
	stream, err := e.call(ctx, http.MethodPost, "/images/create", url.Values{"fromImage": {reference}}, nil)
	for line := range strings.Lines(string(stream)) {
		var event struct{ Error string }
		if json.Unmarshal([]byte(line), &event) == nil && event.Error != "" {
			err = errors.New(event.Error)
		}
	}
	if err != nil {
		return fmt.Errorf("Failed to pull %s: %w", reference, err)
	}
	return nil
}

// loginFor returns what docker login has stored for an image's registry, in the API's form, or "".
func (e engine) loginFor(reference string) string {
	registry, _, hasSlash := strings.Cut(reference, "/")
	if !hasSlash || registry == "docker.io" || !strings.ContainsAny(registry, ".:") && registry != "localhost" {
		registry = "index.docker.io"
	}
	variables := process.Environ(e.env)
	text, _ := os.ReadFile(cmp.Or(variables["DOCKER_CONFIG"], cmp.Or(variables["HOME"], "/root")+"/.docker") + "/config.json")
	var config struct {
		Auths map[string]struct {
			Auth          []byte
			IdentityToken string
		}
	}
	_ = json.Unmarshal(text, &config) // without it, the pull is anonymous
	for address, stored := range config.Auths {
		if host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/"); host == registry {
			user, password, _ := strings.Cut(string(stored.Auth), ":")
			login, _ := json.Marshal(object{"username": user, "password": password, "identitytoken": stored.IdentityToken, "serveraddress": address})
			return base64.URLEncoding.EncodeToString(login)
		}
	}
	return ""
}

type imageAbsentArgs struct {
	Name   string   `arg:"name" doc:"The image."`
	Images []string `arg:"images" doc:"Several images, in place of the name."`
	Force  bool     `arg:"force" doc:"Remove an image that a stopped container uses."`
}

func imageAbsent(ctx context.Context, env state.Env, a imageAbsentArgs) (state.Plan, error) {
	e := connect(ctx, env)
	var steps plans.Steps
	var found []string
	for _, name := range orName(a.Images, a.Name) {
		if image, err := e.image(ctx, name); err != nil {
			return state.Plan{}, err
		} else if image != nil {
			found, steps = append(found, name), append(steps, e.step(http.MethodDelete, "/images/"+name, url.Values{"force": {strconv.FormatBool(a.Force)}}, nil))
		}
	}
	if len(found) == 0 {
		return state.Unchanged("Image %s is not present", a.Name), nil
	}
	return plans.Change(value.DictOf("removed", value.ListFrom(found)), steps.Run,
		"The following image(s) will be removed: %s", "The following image(s) were removed: %s", strings.Join(found, ", ")), nil
}
