package master

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/system/accounts"
	"natron/internal/value"
	"natron/master/access"
	"natron/master/login"
	"natron/transport"
)

// ErrForbidden reports a caller who is known and may not do something.
var ErrForbidden = errors.New("Authorization error occurred")

// caller is who sent a command, and what they may do.
type caller struct {
	name      string
	unlimited bool
	rules     access.Rules
	user      *login.User // if they logged in
}

// identify works out who sent a command. UID 0 stands for the master's own user too.
func (t *Term) identify(ctx context.Context, command transport.Command) (caller, error) {
	env := t.MinionEnv(t.ID(), nil)
	defer env.Job.Close()
	if command.Login != nil {
		user, err := t.logIn(ctx, env, command.Login)
		if err == nil && user.Rules(env) == nil {
			err = errors.New("external_auth gives the user no permissions")
		}
		if err != nil {
			t.Log.Warn("a login was refused", "user", fmt.Sprintf("%.80s", command.Login["username"]), "error", err)
			_ = transport.Sleep(ctx, time.Second) // slows guessing
			return caller{}, login.ErrDenied
		}
		return caller{name: user.Name, rules: user.Rules(env), user: &user}, nil
	}
	c := caller{name: command.User}
	account, behindSudo := strings.CutPrefix(command.User, "sudo_")
	if command.UID != 0 {
		account = accounts.Of(env).UserName(ctx, command.UID)
		c.name = account
	}
	c.rules = access.For(t.Config.Dict("publisher_acl"), func(pattern string) bool { return pattern == "*" || pyre.Matches(pattern, account) })
	boundBySudoACL := behindSudo && account != "root" && t.Config.Bool("sudo_acl") && t.Config.Bool("publisher_acl")
	c.unlimited = command.UID == 0 && !boundBySudoACL
	if !c.unlimited && c.rules == nil {
		return c, fmt.Errorf("%w: publisher_acl gives %s no permissions", ErrForbidden, account)
	}
	return c, nil
}

func (t *Term) tokens() login.Tokens {
	return login.Tokens{Store: t.Store, Life: t.Config.Seconds("token_expire")}
}

func (t *Term) logIn(ctx context.Context, env *job.Env, given map[string]string) (login.User, error) {
	if token := given["token"]; token != "" {
		session, err := t.tokens().Find(ctx, token)
		return session.User, err
	}
	select {
	case t.loggingIn <- struct{}{}:
		defer func() { <-t.loggingIn }()
	case <-ctx.Done():
		return login.User{}, ctx.Err()
	}
	return login.Check(ctx, env, given["eauth"], given["username"], given["password"])
}

// grant issues a token, and describes it, in the words of Salt's API.
func (t *Term) grant(ctx context.Context, c caller) (value.Encoded, error) {
	if c.user == nil {
		return nil, login.ErrDenied
	}
	token, session, err := t.tokens().Issue(ctx, *c.user)
	if err != nil {
		return nil, err
	}
	return value.Encode(value.DictOf("token", token, "expire", float64(session.Expire)/1e9, "start", float64(session.Start)/1e9,
		"user", c.name, "eauth", c.user.Method, "perms", value.ListOf(c.rules...)))
}

func (c caller) refuse(what string) error {
	return fmt.Errorf("%w: %s may not %s", ErrForbidden, c.name, what)
}

// mayPublish also applies publisher_acl_blacklist, which holds for everyone.
func (t *Term) mayPublish(ctx context.Context, c caller, order Order, minions []string) error {
	barred := func(kind string, names ...string) bool {
		return slices.ContainsFunc(value.Strings(t.Config.Dict("publisher_acl_blacklist").Get(kind)), func(pattern string) bool {
			// As in Salt, the start of a name is enough here, so that "cmd" bars cmd.run.
			return slices.ContainsFunc(names, func(name string) bool { return name == pattern || pyre.Matches("(?:"+pattern+").*", name) })
		})
	}
	for _, step := range order.Steps {
		if barred("users", c.name, strings.TrimPrefix(c.name, "sudo_")) || barred("modules", step.Function) {
			return c.refuse("run " + step.Function)
		} else if c.unlimited {
			continue
		}
		arguments, err := step.Arguments.Decode()
		if err != nil || !c.rules.AllowJob(job.Step{Function: step.Function, Call: args.FromList(arguments)}, minions, t.Selector(ctx)) {
			return c.refuse("run " + step.Function + " on that target")
		}
	}
	return nil
}

// mayRun reports whether a caller may call a runner. Events hold jobs' results, so whoever may look
// those up may also follow events.
func (c caller) mayRun(step job.Step) bool {
	return c.unlimited || c.rules.AllowRunner(step) || step.Function == "state.event" && c.mayRun(job.Step{Function: "jobs.lookup_jid"})
}
