package cron

import (
	"cmp"
	"context"
	"strings"

	"natron/internal/diff"
	"natron/internal/system/crontab"
	"natron/internal/system/files"
	"natron/internal/textedit"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

type fileArgs struct {
	Name     string        `arg:"name" doc:"The source of the crontab."`
	User     string        `arg:"user" default:"root" doc:"Whose crontab it is."`
	Template source.Engine `arg:"template" doc:"The engine to render the source with."`
	Replace  bool          `arg:"replace" default:"true" doc:"False leaves a crontab that has anything in it."`
	Backup   string        `arg:"backup" doc:"minion keeps the old crontab as a backup of /var/spool/cron/USER."`
	source.Options
	source.Variables
}

func (a fileArgs) text(ctx context.Context, env state.Env) (string, error) {
	content, err := source.Find(ctx, env.Env, a.Name, a.Options, a.Name)
	if err == nil {
		content, err = content.Render(ctx, env.Env, string(a.Template), a.Over(nil))
	}
	if err != nil {
		return "", err
	}
	text, err := content.Read(ctx)
	return strings.Join((&textedit.File{Text: text}).Rows(), "\n") + "\n", err
}

func file(ctx context.Context, env state.Env, a fileArgs) (state.Plan, error) {
	old, err := crontab.Read(ctx, env.Env, a.User)
	if err != nil || old != "" && !a.Replace {
		return state.Unchanged("User %s already has a crontab. No changes made", a.User), err
	}
	text, err := a.text(ctx, env)
	if old = cmp.Or(old, "\n"); err != nil || old == text {
		return state.Unchanged("Crontab for user %s is in the correct state", a.User), err
	}
	changes := value.DictOf("diff", diff.Unified(old, text))
	preview := state.Would(changes, "The following values are set to be changed:\ndiff: %s\n", changes.Text("diff"))
	return state.Change(preview, state.Done(changes, "Crontab for user %s was updated", a.User), func(ctx context.Context) error {
		if a.Backup == "minion" || a.Backup == "both" {
			if err := files.BackupAs(env.Env, "/var/spool/cron/"+a.User, strings.NewReader(old), files.Perms{Mode: new(files.Mode(0o600))}); err != nil {
				return err
			}
		}
		return crontab.Write(ctx, env.Env, a.User, text)
	}), nil
}
