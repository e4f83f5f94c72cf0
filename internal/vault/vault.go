// Package vault reads and writes the secrets of a Vault server. A master acts for each minion with a
// token that has only that minion's policies, and hands out no token.
package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
)

// Service is the name under which a master answers its minions' requests.
const Service = "vault.request"

// The verbs of a Request.
const (
	Read         = "read"
	ReadMetadata = "read with metadata"
	List         = "list"
	Write        = "write"
	Delete       = "delete"
)

// Request is one thing to do with a secret. Its path is the same for KV version 1 and 2.
type Request struct {
	Verb, Path string
	Data       *value.Dict // for Write
}

// RequestOf reads what a minion has sent to the Service.
func RequestOf(sent *value.Dict) Request {
	return Request{Verb: sent.Text("verb"), Path: sent.Text("path"), Data: sent.Dict("data")}
}

// Do carries out a request with the rights of whoever env stands for. The result is nil if there is
// no such secret.
func Do(ctx context.Context, env *job.Env, request Request) (*value.Dict, error) {
	onMaster := env.Config.Text("__role") == string(config.Master)
	switch {
	case onMaster && env.Config.Bool("minion_id"): // it is rendering a pillar
		return DoFor(ctx, env, request)
	case onMaster || env.Config.Masterless() || env.Config.Dict("vault").Text("config_source") == "local":
		c, err := newClient(env)
		if err != nil {
			return nil, err
		}
		return c.do(ctx, nil, request)
	}
	answer, err := env.Ask(ctx, Service, value.DictOf("verb", request.Verb, "path", request.Path, "data", cmp.Or(request.Data, &value.Dict{})))
	secret, _ := answer.(*value.Dict)
	return secret, err
}

// DoFor is Do on a master, with the policies that its settings give the minion of env.
func DoFor(ctx context.Context, env *job.Env, request Request) (*value.Dict, error) {
	c, err := newClient(env)
	if err != nil {
		return nil, err
	}
	if top, _, _ := strings.Cut(strings.Trim(request.Path, "/"), "/"); top == "auth" {
		return nil, errors.New("a minion may not use Vault's auth/ paths")
	}
	policies, err := policiesOf(ctx, env)
	if err != nil {
		return nil, err
	}
	return c.do(ctx, policies, request)
}

func policiesOf(ctx context.Context, env *job.Env) (policies []string, err error) {
	settings := env.Config.Dict("vault")
	patterns := []string{"saltstack/minion/{minion}", "saltstack/minions"}
	if settings.Dict("policies") != nil {
		patterns = value.Strings(settings.Dict("policies").Get("assign"))
	} else if settings.Has("policies") {
		patterns = value.Strings(settings.Get("policies"))
	}
	names := value.DictOf("minion", env.ID, "grains", env.Grains)
	if strings.Contains(strings.Join(patterns, " "), "{pillar") {
		pillar, err := env.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		names.Set("pillar", pillar)
	}
	for _, pattern := range patterns {
		more, err := Expand(pattern, names)
		if err != nil {
			return nil, err
		}
		for _, policy := range more {
			policies = append(policies, strings.ToLower(strings.TrimSpace(policy)))
		}
	}
	// Vault gives a token that names no policy all those of its parent.
	if policies = slices.DeleteFunc(policies, func(name string) bool { return name == "" || name == "root" }); len(policies) == 0 {
		return nil, fmt.Errorf("the master's vault:policies give %s no policy", env.ID)
	}
	return policies, nil
}

func (c *client) do(ctx context.Context, policies []string, request Request) (*value.Dict, error) {
	path := strings.Trim(request.Path, "/")
	if slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool { return part == "" || part == "." || part == ".." }) {
		return nil, fmt.Errorf("%.200q is not the path of a secret", request.Path)
	}
	var secret *value.Dict
	err := c.withToken(ctx, policies, func(token string) (err error) {
		secret, err = c.exchange(ctx, token, path, request)
		return err
	})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusNotFound && !refused.explained && request.Verb != Write {
		return nil, nil
	}
	return secret, err
}

func (c *client) exchange(ctx context.Context, token, path string, request Request) (*value.Dict, error) {
	mount, err := c.versionedMount(ctx, token, path)
	if err != nil {
		return nil, err
	}
	method, section, body := http.MethodGet, "data", (*value.Dict)(nil)
	switch request.Verb {
	case Read, ReadMetadata:
	case List:
		method, section = "LIST", "metadata"
	case Delete:
		method = http.MethodDelete
	case Write:
		if method, body = http.MethodPost, request.Data; mount != "" {
			body = value.DictOf("data", body)
		}
	default:
		return nil, fmt.Errorf("Vault cannot %.40q", request.Verb)
	}
	if rest := strings.TrimPrefix(path+"/", mount); mount != "" && !strings.HasPrefix(rest, section+"/") {
		path = strings.TrimSuffix(mount+section+"/"+rest, "/")
	}
	answer, err := c.call(ctx, token, method, path, body)
	if mount != "" && request.Verb == Read {
		answer = answer.Dict("data")
	}
	return answer.Dict("data"), err
}

// versionedMount returns the mount of a path, with its slash, if that is a KV store of version 2.
func (c *client) versionedMount(ctx context.Context, token, path string) (string, error) {
	answer, err := c.call(ctx, token, http.MethodGet, "sys/internal/ui/mounts/"+path, nil)
	if mount := answer.Dict("data"); mount.Dict("options").Text("version") == "2" {
		return mount.Text("path"), nil
	} else if isStatus(err, http.StatusForbidden) || isStatus(err, http.StatusNotFound) {
		return "", nil // the request itself will say what is wrong
	}
	return "", err
}
