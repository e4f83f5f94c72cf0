// Package logging holds the log functions, with which templates write to the minion's log.
package logging

import (
	"context"
	"log/slog"

	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		at("debug", slog.LevelDebug), at("info", slog.LevelInfo), at("warning", slog.LevelWarn),
		at("error", slog.LevelError), at("exception", slog.LevelError), at("critical", slog.LevelError+4),
	}
}

type messageArgs struct {
	Message value.Value `arg:"message,required" doc:"What to log."`
}

func at(name string, level slog.Level) job.Function {
	return job.Query("log."+name, "Logs a message at the level "+name+".", func(ctx context.Context, env *job.Env, a messageArgs) (value.Value, error) {
		if env.Log.Enabled(ctx, level) {
			env.Log.Log(ctx, level, value.Str(a.Message))
		}
		return true, nil
	})
}
