// Package rabbitmq asks RabbitMQ, 3.8 or later, through rabbitmqctl.
package rabbitmq

import (
	"context"
	"os"
	"path/filepath"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Control is how to run rabbitmqctl.
type Control struct {
	RunAs string `arg:"runas" doc:"The user that runs rabbitmqctl."`
}

// Tool returns rabbitmqctl.
func (c Control) Tool(env *job.Env) program.Tool {
	tool := program.New(env, "rabbitmqctl", "-q").As(c.RunAs)
	// For root, Debian's wrapper hands the arguments to a shell, which expands $ and ` in them.
	target, _ := os.Readlink(process.Which(env, "rabbitmqctl"))
	if filepath.Base(target) == "rabbitmq-script-wrapper" && os.Geteuid() == 0 && (tool.User == "" || tool.User == "root") {
		return tool.As("rabbitmq")
	}
	return tool
}

// List returns the rows of a list_ command by one of their columns.
func (c Control) List(ctx context.Context, env *job.Env, column string, command ...string) (*value.Dict, error) {
	output, err := c.Tool(env).With(command...).Ask(ctx, "--formatter", "json")
	if err != nil {
		return nil, err
	}
	parsed, err := value.ParseJSON([]byte(output))
	rows, _ := value.Items(parsed)
	byColumn := &value.Dict{}
	for _, row := range rows {
		if fields, ok := row.(*value.Dict); ok {
			byColumn.Set(fields.Text(column), fields)
		}
	}
	return byColumn, err
}
