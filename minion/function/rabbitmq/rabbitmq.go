// Package rabbitmq holds the execution functions for RabbitMQ, which exist only where rabbitmqctl does.
package rabbitmq

import (
	"context"

	"natron/internal/apps/program"
	"natron/internal/apps/rabbitmq"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the rabbitmq family.
func Functions() []job.Function {
	return job.Where(program.Installed("rabbitmqctl"),
		job.Query("rabbitmq.list_vhosts", "Lists the virtual hosts.", listHosts),
		job.Query("rabbitmq.list_users", "Returns the tags of each user.", listUsers),
	)
}

func listHosts(ctx context.Context, env *job.Env, a rabbitmq.Control) (value.Value, error) {
	hosts, err := a.List(ctx, env, "name", "list_vhosts")
	return value.ListOf(hosts.Keys()...), err
}

func listUsers(ctx context.Context, env *job.Env, a rabbitmq.Control) (value.Value, error) {
	users, err := a.List(ctx, env, "user", "list_users")
	tags := &value.Dict{}
	for name := range users.Named() {
		tags.Set(name, users.Dict(name).Get("tags"))
	}
	return tags, err
}
