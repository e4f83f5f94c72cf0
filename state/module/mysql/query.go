package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/apps/mysql"
	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

type queryOptions struct {
	Name      string `arg:"name" doc:"A name for the query."`
	Database  string `arg:"database,required" doc:"The database to run it in."`
	Output    string `arg:"output" doc:"A file for the result, or the word grain."`
	Grain     string `arg:"grain" doc:"The grain for the result."`
	Key       string `arg:"key" doc:"The key for the result within the grain."`
	Overwrite bool   `arg:"overwrite" default:"true" doc:"False runs the query only if its output does not exist."`
	CheckDB   bool   `arg:"check_db_exists" default:"true" doc:"First see that the database exists."`
	mysql.Connection
}

type runArgs struct {
	queryOptions
	Query string `arg:"query,required" doc:"The SQL."`
}

type runFileArgs struct {
	queryOptions
	File    string `arg:"query_file,required" doc:"The path or salt:// URL of the SQL."`
	Saltenv string `arg:"saltenv" doc:"The environment of the file."`
}

func run(ctx context.Context, env state.Env, a runArgs) (state.Plan, error) {
	return a.plan(ctx, env, func(context.Context) (string, error) { return a.Query, nil })
}

func runFile(ctx context.Context, env state.Env, a runFileArgs) (state.Plan, error) {
	return a.plan(ctx, env, func(ctx context.Context) (string, error) {
		content, err := source.Trusted(ctx, source.WithSaltenv(env.Env, a.Saltenv), a.File)
		if err != nil {
			return "", err
		}
		return content.Read(ctx)
	})
}

func (a queryOptions) plan(ctx context.Context, env state.Env, read func(context.Context) (string, error)) (state.Plan, error) {
	client := a.Open(ctx, env.Env)
	if a.CheckDB {
		if found, err := client.Database(ctx, a.Database); found == nil {
			return state.Plan{}, cmp.Or[error](err, &program.NotReady{Err: fmt.Errorf("Database %s is not present", a.Database)})
		}
	}
	would, did, stored := "not storing result", "Executed", ""
	if grain := strings.TrimSuffix(a.Grain+":"+a.Key, ":"); a.Output == "grain" {
		if a.Grain == "" {
			return state.Plan{}, errors.New("Error: output type 'grain' needs the grain parameter")
		} else if _, found := value.Traverse(env.Grains, grain, ":"); found {
			stored = "Grain " + grain
		}
		would, did = "storing result in grain: "+grain, "Executed. Output into grain: "+grain
	} else if a.Output != "" {
		if files.IsFile(a.Output) {
			stored = "File " + a.Output
		}
		would, did = "storing result in file: "+a.Output, "Executed. Output into "+a.Output
	}
	if stored != "" && !a.Overwrite {
		return state.Unchanged("No execution needed. %s already set", stored), nil
	}
	changes := value.DictOf("query", did)
	return state.Plan{Preview: state.Would(changes, "Query would execute, %s", would), Apply: func(ctx context.Context) (state.Result, error) {
		sql, err := read(ctx)
		if err != nil {
			return state.Result{}, err
		}
		result, err := client.In(a.Database).Query(ctx, sql)
		if err != nil {
			return state.Result{}, err
		}
		err = a.store(ctx, env, result, nameColumns(result))
		return state.Done(changes, "%s", value.Str(result)), err
	}}, nil
}

// nameColumns turns a result's rows into dicts, and returns the text for an output file.
func nameColumns(result *value.Dict) string {
	records := []*value.Dict{result}
	if rows, ok := value.Items(result.Get("results")); ok {
		columns := value.Strings(result.Get("columns"))
		records = nil
		for _, row := range rows {
			cells, _ := value.Items(row)
			record := &value.Dict{}
			for i := range min(len(cells), len(columns)) {
				record.Set(columns[i], cells[i])
			}
			records = append(records, record)
		}
		result.Set("results", value.ListFrom(records))
	}
	var text strings.Builder
	for _, record := range records {
		for column, cell := range record.Named() {
			fmt.Fprintf(&text, "%s:%s\n", column, value.Str(cell))
		}
	}
	return text.String()
}

func (a queryOptions) store(ctx context.Context, env state.Env, result *value.Dict, text string) error {
	if a.Output == "" {
		return nil
	} else if a.Output != "grain" {
		return files.WriteText(env.Env, a.Output, text, files.Perms{})
	}
	if a.Key != "" {
		whole := env.Grains.Dict(a.Grain).Clone()
		whole.Set(a.Key, result)
		result = whole
	}
	_, err := env.Call(ctx, "grains.setval", args.Of(a.Grain, result))
	return err
}
