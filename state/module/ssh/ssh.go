// Package ssh has the states for authorized_keys and known_hosts.
package ssh

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/system/sshkeys"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

// Functions returns the ssh_auth and ssh_known_hosts states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("ssh_auth.present", "Authorizes a key for a user.", present),
		state.Define("ssh_auth.absent", "Removes an authorized key.", absent),
		state.Define("ssh_auth.manage", "Authorizes some keys for a user, and removes all others.", manage),
		state.Define("ssh_known_hosts.present", "Adds a host's key to known_hosts.", hostPresent),
		state.Define("ssh_known_hosts.absent", "Removes a host from known_hosts.", hostAbsent),
	}
}

type keyArgs struct {
	Name   string `arg:"name" doc:"The key, bare or as a whole line."`
	User   string `arg:"user,required" doc:"The user."`
	Source string `arg:"source" doc:"A file of keys, in place of name."`
	sshkeys.Details
}

// load returns the user's file, the keys that the state is about, and what to call them.
func (a keyArgs) load(ctx context.Context, env state.Env) (file *sshkeys.File, keys []sshkeys.Key, label string, err error) {
	if file, err = sshkeys.Open(ctx, env.Env, a.User, a.Config); err != nil {
		return nil, nil, "", err
	}
	if a.Source == "" {
		key := a.Complete(a.Name)
		return file, []sshkeys.Key{key}, key.Blob, nil
	}
	text, err := source.ReadText(ctx, env.Env, a.Source, "", nil)
	if err == nil {
		keys, err = sshkeys.ParseFile(a.Source, text, a.Options)
	}
	return file, keys, a.Name, err
}

// changeOf returns how the outcomes of Authorize are reported: "Updated", "New" or "".
func changeOf(outcomes ...string) string {
	if slices.Contains(outcomes, "replace") {
		return "Updated"
	} else if slices.Contains(outcomes, "new") {
		return "New"
	}
	return ""
}

func commit(file *sshkeys.File) func(context.Context) error {
	return func(context.Context) error { return file.Commit() }
}

func present(ctx context.Context, env state.Env, a keyArgs) (state.Plan, error) {
	file, keys, label, err := a.load(ctx, env)
	if err = cmp.Or(err, sshkeys.Check(keys)); err != nil {
		return state.Plan{}, err
	}
	change := changeOf(file.Authorize(keys...)...)
	if change == "" || !file.Changed() {
		return state.Unchanged("The authorized host key %s is already present for user %s", label, a.User), nil
	}
	changes, verb := value.DictOf(label, change), "added"
	if change == "Updated" {
		verb = "updated"
	}
	return state.Change(state.Would(changes, "Key %s for user %s is set to be %s", label, a.User, verb),
		state.Done(changes, "The authorized host key %s for user %s was %s", label, a.User, verb), commit(file)), nil
}

func absent(ctx context.Context, env state.Env, a keyArgs) (state.Plan, error) {
	file, keys, label, err := a.load(ctx, env)
	if err != nil {
		return state.Plan{}, err
	}
	if file.Revoke(keys...); !file.Changed() {
		return state.Settled("Key is already absent", "Key not present"), nil
	}
	changes := value.DictOf(label, "Removed")
	return state.Change(state.Would(changes, "Key %s for user %s is set for removal", label, a.User), state.Done(changes, "Key removed"), commit(file)), nil
}

func manage(ctx context.Context, env state.Env, a struct {
	keyArgs
	Keys []string `arg:"ssh_keys,required" doc:"All of the user's keys."`
}) (state.Plan, error) {
	file, keys, _, err := a.load(ctx, env)
	if err != nil {
		return state.Plan{}, err
	}
	if a.Source == "" {
		keys = nil
	}
	for _, text := range a.Keys {
		keys = append(keys, a.Complete(text))
	}
	if err := sshkeys.Check(keys); err != nil {
		return state.Plan{}, err
	}
	changes, wanted := value.NewDict(0), sshkeys.Blobs(keys)
	others := slices.DeleteFunc(file.Keys(), func(old sshkeys.Key) bool { return wanted[old.Blob] })
	for _, old := range others {
		changes.Set(old.Blob, "Key removed")
	}
	file.Revoke(others...)
	var comments []string
	for i, outcome := range file.Authorize(keys...) {
		if key, change := keys[i], changeOf(outcome); change != "" {
			changes.Set(key.Blob, change)
		} else {
			comments = append(comments, fmt.Sprintf("The authorized host key %s is already present for user %s", key.Blob, a.User))
		}
	}
	comment := strings.Join(comments, "\n")
	if changes.Len() == 0 {
		return state.Unchanged("%s", comment), nil
	}
	return state.Change(state.Would(changes, "%s", comment), state.Done(changes, "%s", comment), commit(file)), nil
}

func hostPresent(ctx context.Context, env state.Env, host sshkeys.Host) (state.Plan, error) {
	file, err := host.Open(ctx, env.Env)
	if err != nil {
		return state.Plan{}, err
	}
	old := host.Entries(file)
	if slices.ContainsFunc(old, host.Accepts) {
		return state.Settled(fmt.Sprintf("Host %s is already in %s", host.Name, host.Path()), fmt.Sprintf("%s already exists in %s", host.Name, host.Path())), nil
	}
	verb := "added to"
	if len(old) > 0 {
		verb = "updated in"
	}
	preview := state.Would(value.DictOf("old", host.Describe(old), "new", host.Name), "Key for %s is set to be %s %s", host.Name, verb, host.Path())
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		keys, err := host.Obtain(ctx, env.Env)
		if err != nil {
			return state.Result{}, err
		}
		host.Replace(file, keys)
		if err := file.Commit(); err != nil {
			return state.Result{}, err
		}
		detail := "fingerprint: " + keys[0].Fingerprint(host.HashType)
		if host.Key != "" {
			detail = "key: " + keys[0].Blob
		}
		return state.Done(value.DictOf("old", host.Describe(old), "new", host.DescribeNew(keys)), "%s's key saved to %s (%s)", host.Name, host.Path(), detail), nil
	}}, nil
}

func hostAbsent(ctx context.Context, env state.Env, host sshkeys.Host) (state.Plan, error) {
	file, err := host.Open(ctx, env.Env)
	if host.Key = ""; err != nil || len(host.Entries(file)) == 0 {
		return state.Unchanged("Host is already absent"), err
	}
	changes := value.DictOf("old", host.Describe(host.Entries(file)), "new", nil)
	host.Replace(file, nil)
	return state.Change(state.Would(changes, "Key for %s is set to be removed from %s", host.Name, host.Path()),
		state.Done(changes, "Host %s removed from %s", host.Name, host.Path()), commit(file)), nil
}
