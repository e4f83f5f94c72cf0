package process

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"natron/internal/job"
	"natron/internal/system/accounts"
)

// Variables is an environment.
type Variables map[string]string

func (v Variables) set(pairs ...string) {
	for _, pair := range pairs {
		if key, text, ok := strings.Cut(pair, "="); ok {
			v[key] = text
		}
	}
}

func (v Variables) list() []string {
	pairs := make([]string, 0, len(v))
	for key, text := range v {
		pairs = append(pairs, key+"="+text)
	}
	slices.Sort(pairs)
	return pairs
}

// overrides holds what environ.setenv changed, for a job or for the minions of a process.
type overrides struct{ texts sync.Map } // by overrideKey; a nil *string unsets

type overrideKey struct{ minion, name string }

// Setenv sets a variable for the rest of the job, or unsets it if text is nil. With lasting, the
// minion's later jobs see the change too.
func Setenv(env *job.Env, name string, text *string, lasting bool) {
	job.Slot[overrides](env.Job).texts.Store(overrideKey{env.ID, name}, text)
	if lasting {
		job.Slot[overrides](env.Process).texts.Store(overrideKey{env.ID, name}, text)
	}
}

// Environ returns the job's environment: the process's, with what Setenv changed.
func Environ(env *job.Env) Variables {
	variables := Variables{}
	variables.set(os.Environ()...)
	for _, store := range []*job.Store{env.Process, env.Job} {
		for stored, text := range job.Slot[overrides](store).texts.Range {
			key, _ := stored.(overrideKey)
			switch text, _ := text.(*string); {
			case key.minion != env.ID:
			case text == nil:
				delete(variables, key.name)
			default:
				variables[key.name] = *text
			}
		}
	}
	return variables
}

// Getenv returns one variable of Environ.
func Getenv(env *job.Env, name string) (string, bool) {
	for _, store := range []*job.Store{env.Job, env.Process} {
		if stored, changed := job.Slot[overrides](store).texts.Load(overrideKey{env.ID, name}); changed {
			text, _ := stored.(*string)
			return *cmp.Or(text, new("")), text != nil
		}
	}
	return os.LookupEnv(name)
}

func (c Command) environment(ctx context.Context, env *job.Env, user *accounts.User) Variables {
	variables := Variables{}
	if !c.CleanEnv {
		variables = Environ(env)
		delete(variables, "NOTIFY_SOCKET")
	}
	if !c.KeepLocale {
		for category := range strings.FieldsSeq("CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION") {
			variables["LC_"+category] = "C"
		}
		variables["LANGUAGE"] = "C"
	}
	if user != nil {
		variables.set(c.loginEnvironment(ctx, env, user)...)
		variables.set("USER="+user.Name, "LOGNAME="+user.Name, "HOME="+user.Home)
	}
	variables.set(c.Env...)
	if c.PrependPath != "" {
		variables["PATH"] = strings.TrimSuffix(c.PrependPath+":"+variables["PATH"], ":")
	}
	return variables
}

// loginEnvironment returns what the user's profile sets. An account that cannot log in has none.
func (c Command) loginEnvironment(ctx context.Context, env *job.Env, user *accounts.User) []string {
	if c.LoginShell == "" || os.Geteuid() != 0 {
		return nil
	}
	const marker = "<<<environment>>>" // a profile may print a greeting
	login := Command{Argv: []string{"su", "-s", c.LoginShell, "-", user.Name, "-c", "printf '" + marker + "'; exec env -0"}, Timeout: time.Minute}
	output, _ := login.Output(ctx, env)
	_, listing, _ := strings.Cut(output, marker)
	return strings.Split(listing, "\x00")
}
