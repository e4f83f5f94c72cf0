// Package cron has the functions that read and edit crontabs.
package cron

import (
	"context"

	"natron/internal/job"
	"natron/internal/system/crontab"
	"natron/internal/system/files"
	"natron/internal/value"
)

// Functions returns the cron functions.
func Functions() []job.Function {
	list := job.Query("cron.list_tab", "Returns a user's crontab, parsed.", listTab)
	remove := job.Define("cron.rm_job", "Removes a cron job.", removeJob)
	return []job.Function{
		list, list.Alias("cron.ls"), remove, remove.Alias("cron.rm"),
		job.Define("cron.rm_special", "Removes a job with a schedule such as @daily.", removeSpecial),
		job.Query("cron.get_entry", "Returns a job, or False.", entry),
		job.Define("cron.write_cron_file", "Replaces a user's crontab with a file on the minion.", writeFile),
		job.Query("cron.raw_cron", "Returns a user's crontab.", func(ctx context.Context, env *job.Env, a userArgs) (value.Value, error) {
			return crontab.Read(ctx, env, a.User)
		}),
		job.Define("cron.set_job", "Adds or updates a cron job.", setJob),
		job.Define("cron.set_special", "Adds or updates a job with a schedule such as @daily.", setSpecial),
		job.Define("cron.set_env", "Sets a variable in a crontab.", setVariable),
		job.Define("cron.rm_env", "Removes a variable from a crontab.", removeVariable),
	}
}

type userArgs struct {
	User string `arg:"user,required" doc:"Whose crontab it is."`
}

func (a userArgs) edit(ctx context.Context, env *job.Env, change func(*crontab.Table) (string, error)) (value.Value, error) {
	table, err := crontab.Load(ctx, env, a.User)
	if err != nil {
		return nil, err
	}
	outcome, err := change(table)
	if err != nil || outcome == "present" || outcome == "absent" {
		return outcome, err
	}
	return outcome, crontab.Write(ctx, env, a.User, table.String())
}

type commandArgs struct {
	Command    string `arg:"cmd,required" doc:"The command."`
	Commented  bool   `arg:"commented" doc:"Keep the job, but disabled."`
	Comment    string `arg:"comment" doc:"A comment above the job."`
	Identifier string `arg:"identifier" doc:"What the job is known by."`
}

func (a commandArgs) setter(when ...string) func(*crontab.Table) (string, error) {
	return func(table *crontab.Table) (string, error) {
		return table.Set(crontab.Job{When: when, Command: a.Command, Identifier: a.Identifier, Comment: a.Comment, Disabled: a.Commented})
	}
}

func setJob(ctx context.Context, env *job.Env, a struct {
	userArgs
	crontab.Schedule
	commandArgs
}) (value.Value, error) {
	return a.edit(ctx, env, a.setter(a.Fields()...))
}

func setSpecial(ctx context.Context, env *job.Env, a struct {
	userArgs
	Special string `arg:"special,required" doc:"The schedule."`
	commandArgs
}) (value.Value, error) {
	return a.edit(ctx, env, a.setter(a.Special))
}

type removalArgs struct {
	userArgs
	Command string `arg:"cmd,required" doc:"The command."`
}

// remove removes a job, unless it differs from one of the fields of a schedule that are given.
func (a removalArgs) remove(ctx context.Context, env *job.Env, identifier string, when ...string) (value.Value, error) {
	return a.edit(ctx, env, func(table *crontab.Table) (string, error) { return table.Remove(a.Command, identifier, when...), nil })
}

func removeJob(ctx context.Context, env *job.Env, a struct {
	removalArgs
	Minute     string `arg:"minute" doc:"Only if it has these minutes."`
	Hour       string `arg:"hour" doc:"Only if it has these hours."`
	DayMonth   string `arg:"daymonth" doc:"Only if it has these days of the month."`
	Month      string `arg:"month" doc:"Only if it has these months."`
	DayWeek    string `arg:"dayweek" doc:"Only if it has these days of the week."`
	Identifier string `arg:"identifier" doc:"What the job is known by."`
}) (value.Value, error) {
	return a.remove(ctx, env, a.Identifier, a.Minute, a.Hour, a.DayMonth, a.Month, a.DayWeek)
}

func removeSpecial(ctx context.Context, env *job.Env, a struct {
	removalArgs
	Special    string `arg:"special" doc:"Only if it has this schedule."`
	Identifier string `arg:"identifier" doc:"What the job is known by."`
}) (value.Value, error) {
	return a.remove(ctx, env, a.Identifier, a.Special)
}

func entry(ctx context.Context, env *job.Env, a struct {
	userArgs
	Identifier string `arg:"identifier" doc:"What the job is known by."`
	Command    string `arg:"cmd" doc:"Its command, if there is no identifier."`
}) (value.Value, error) {
	table, err := crontab.Load(ctx, env, a.User)
	for _, found := range table.Jobs {
		if a.Identifier != "" && found.Identifier == a.Identifier || a.Identifier == "" && found.Command == a.Command {
			return describe(found), err
		}
	}
	return false, err
}

func writeFile(ctx context.Context, env *job.Env, a struct {
	userArgs
	Path string `arg:"path,required" doc:"The file."`
}) (value.Value, error) {
	text, err := files.ReadText(a.Path)
	if err != nil {
		return nil, err
	}
	return true, crontab.Write(ctx, env, a.User, text)
}

type variableArgs struct {
	userArgs
	Name  string `arg:"name,required" doc:"The variable."`
	Value string `arg:"value" doc:"Its value."`
}

func setVariable(ctx context.Context, env *job.Env, a variableArgs) (value.Value, error) {
	return a.edit(ctx, env, func(table *crontab.Table) (string, error) { return table.SetVariable(a.Name, a.Value) })
}

func removeVariable(ctx context.Context, env *job.Env, a variableArgs) (value.Value, error) {
	return a.edit(ctx, env, func(table *crontab.Table) (string, error) { return table.RemoveVariable(a.Name), nil })
}

func describe(entry crontab.Job) *value.Dict {
	details := value.DictOf("cmd", entry.Command, "identifier", nil, "comment", nil, "commented", entry.Disabled)
	if entry.Identifier != "" {
		details.Set("identifier", entry.Identifier)
	}
	if entry.Identifier+entry.Comment != "" {
		details.Set("comment", entry.Comment)
	}
	if when := entry.When; len(when) == 1 {
		details.Set("spec", when[0])
	} else {
		details.Update(value.DictOf("minute", when[0], "hour", when[1], "daymonth", when[2], "month", when[3], "dayweek", when[4]))
	}
	return details
}

func listTab(ctx context.Context, env *job.Env, a userArgs) (value.Value, error) {
	table, err := crontab.Load(ctx, env, a.User)
	jobs, special, variables := value.ListOf(), value.ListOf(), value.ListOf()
	for _, entry := range table.Jobs {
		if len(entry.When) == 1 {
			special.Append(describe(entry))
		} else {
			jobs.Append(describe(entry))
		}
	}
	for _, variable := range table.Variables {
		variables.Append(value.DictOf("name", variable.Name, "value", variable.Value))
	}
	return value.DictOf("pre", value.ListFrom(table.Own), "crons", jobs, "special", special, "env", variables), err
}
