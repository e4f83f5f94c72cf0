package network

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/hosts"
	"natron/internal/value"
	"natron/minion/grains"
)

func hostname(context.Context, *job.Env, job.NoArgs) (value.Value, error) { return os.Hostname() }

func fqdn(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	name, err := os.Hostname()
	return grains.FQDN(name), err
}

func reverseNames(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return value.DictOf("fqdns", grains.ReverseNames()), nil
}

func rename(_ context.Context, env *job.Env, a struct {
	Name string `arg:"hostname,required" doc:"The new name."`
}) (value.Value, error) {
	if !regexp.MustCompile(`^\w[\w.-]{0,63}$`).MatchString(a.Name) {
		return nil, fmt.Errorf("%q is not a host name", a.Name)
	}
	old, err := os.Hostname()
	if err == nil {
		err = syscall.Sethostname([]byte(a.Name))
	}
	if err == nil {
		err = files.WriteText(env, "/etc/hostname", a.Name+"\n", files.Perms{})
	}
	if err != nil || old == a.Name || strings.HasPrefix(old, "localhost") {
		return true, err
	}
	return true, renameInHosts(env, old, a.Name)
}

func renameInHosts(env *job.Env, old, name string) error {
	table, err := hosts.Load(env)
	if err != nil {
		return err
	}
	rows := table.Rows()
	for i, row := range rows {
		words := strings.Fields(row)
		if at := slices.Index(words, old); at > 0 && !strings.Contains(strings.Join(words[:at], ""), "#") {
			words[at] = name
			rows[i] = strings.Join(words, "\t")
		}
	}
	table.SetRows(rows)
	return table.Save(env)
}
