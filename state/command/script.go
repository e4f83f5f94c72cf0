package command

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"strings"
	"syscall"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/source"
)

// Script fetches a script, renders it if Template is set, and runs it. It returns what cmd.script does.
func (o Options) Script(ctx context.Context, env *job.Env, url string, arguments value.Value, variables *value.Dict) (*value.Dict, error) {
	env = source.WithSaltenv(env, o.Saltenv)
	content, err := source.Load(ctx, env, url, o.Template, variables)
	if errors.Is(err, source.ErrNotFound) {
		return value.DictOf("pid", 0, "retcode", 1, "stdout", "", "stderr", "", "cache_error", true), nil
	} else if err != nil {
		return nil, err
	}
	address, _, _ := strings.Cut(url, "?")
	script, err := o.Stage(ctx, env, content, path.Ext(address))
	if err != nil {
		return nil, err
	}
	line := process.Quote(script) + argumentText(arguments)
	if o.Background { // the script has to outlast this call
		line, o.PythonShell = line+"; rm -f "+process.Quote(script), nil
	} else {
		defer os.Remove(script)
	}
	result, err := o.Run(ctx, env, line)
	return result.Dict(), err
}

func argumentText(arguments value.Value) (text string) {
	if _, isList := value.Items(arguments); !isList && arguments != nil {
		return " " + value.Str(arguments)
	}
	for _, word := range value.Strings(arguments) {
		text += " " + process.Quote(word)
	}
	return text
}

// Stage puts content in a temporary file that only the command's user can run. The caller removes it.
func (o Options) Stage(ctx context.Context, env *job.Env, content *source.Content, suffix string) (string, error) {
	perms := files.Perms{Mode: new(files.Mode(0o500))}
	if user := cmp.Or(o.RunAs, env.RunAs); user != "" {
		uid, err := accounts.Of(env).UID(ctx, user)
		if err != nil {
			return "", err
		}
		perms.UID = &uid
	}
	path, err := content.WriteTemp(ctx, o.Cwd, suffix, perms)
	// Another job's half-started child may hold the file open for writing, and then it cannot be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, err
}

// Render returns the command line as Template renders it, and renders Cwd too.
func (o *Options) Render(ctx context.Context, env *job.Env, line value.Value) (_ value.Value, err error) {
	text, isText := line.(string)
	if o.Template == "" || !isText {
		return line, nil
	}
	if env, err = o.templateEnv(ctx, env); err != nil {
		return nil, err
	}
	if o.Cwd, err = source.RenderText(ctx, env, o.Template, o.Cwd, nil); err != nil {
		return nil, err
	}
	return source.RenderText(ctx, env, o.Template, text, nil)
}

func (o *Options) templateEnv(ctx context.Context, env *job.Env) (*job.Env, error) {
	env = source.WithSaltenv(env, o.Saltenv)
	if o.Pillarenv == "" && o.PillarOverride.Len() == 0 {
		return env, nil
	}
	pillar, err := env.Site.CompilePillar(ctx, o.Pillarenv)
	if err != nil {
		return nil, err
	}
	value.MergeInto(pillar, o.PillarOverride.Clone(), false)
	return env.WithPillar(pillar), nil
}
