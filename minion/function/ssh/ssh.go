// Package ssh has the functions for OpenSSH's keys.
package ssh

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/sshkeys"
	"natron/internal/value"
)

// Functions returns the ssh functions.
func Functions() []job.Function {
	return []job.Function{
		job.Query("ssh.auth_keys", "Returns a user's authorized keys.", authKeys),
		job.Query("ssh.check_key", "Returns add, update or exists for an authorized key.", checkKey),
		job.Define("ssh.set_auth_key", "Authorizes a key.", setAuthKey),
		job.Define("ssh.rm_auth_key", "Removes an authorized key.", removeAuthKey),
		job.Query("ssh.host_keys", "Returns the machine's host keys.", hostKeys),
		userFirst(job.Query("ssh.get_known_host_entries", "Returns a host's entries in known_hosts.", knownEntries)),
		userFirst(job.Define("ssh.set_known_host", "Adds a host's key to known_hosts.", setKnownHost)),
		userFirst(job.Define("ssh.rm_known_host", "Removes a host from known_hosts.", removeKnownHost)),
		job.Define("ssh.recv_known_host_entries", "Asks a host for its keys.", receiveEntries),
	}
}

// userFirst lets a function take the user and then the host by position, where the states have the host first.
func userFirst(function job.Function) job.Function {
	run := function.Run
	function.Run = func(ctx context.Context, env *job.Env, call args.Call) (value.Value, error) {
		for _, name := range []string{"user", "hostname"} {
			if len(call.Positional) > 0 {
				call = call.With(name, call.Positional[0])
				call.Positional = call.Positional[1:]
			}
		}
		return run(ctx, env, call)
	}
	return function
}

func authKeys(ctx context.Context, env *job.Env, a struct {
	User     string `arg:"user,required" doc:"The user."`
	Config   string `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home."`
	HashType string `arg:"fingerprint_hash_type" doc:"md5 or sha256."`
}) (value.Value, error) {
	file, err := sshkeys.Open(ctx, env, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	keys := value.NewDict(0)
	for _, key := range file.Keys() {
		keys.Set(key.Blob, value.DictOf("enc", key.Type, "comment", key.Comment, "options", value.ListFrom(key.OptionList()), "fingerprint", key.Fingerprint(a.HashType)))
	}
	return keys, nil
}

type keyArgs struct {
	User string `arg:"user,required" doc:"The user."`
	Key  string `arg:"key,required" doc:"The key."`
	sshkeys.Details
}

func checkKey(ctx context.Context, env *job.Env, a keyArgs) (value.Value, error) {
	file, err := sshkeys.Open(ctx, env, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	return map[string]string{"new": "add", "replace": "update", "no change": "exists"}[file.Authorize(a.Complete(a.Key))], nil
}

func setAuthKey(ctx context.Context, env *job.Env, a keyArgs) (value.Value, error) {
	key := a.Complete(a.Key)
	if err := key.Check(); err != nil {
		return nil, err
	}
	file, err := sshkeys.Open(ctx, env, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	return file.Authorize(key), file.Commit(0o600)
}

func removeAuthKey(ctx context.Context, env *job.Env, a struct {
	User   string `arg:"user,required" doc:"The user."`
	Key    string `arg:"key,required" doc:"The key."`
	Config string `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home."`
}) (value.Value, error) {
	file, err := sshkeys.Open(ctx, env, a.User, a.Config)
	if err != nil || !file.Revoke(sshkeys.Details{}.Complete(a.Key).Blob) {
		return "Key not present", err
	}
	return "Key removed", file.Commit(0o600)
}

func hostKeys(_ context.Context, _ *job.Env, a struct {
	Folder  string `arg:"keydir" default:"/etc/ssh" doc:"The folder of the keys."`
	Private bool   `arg:"private" doc:"Return the private keys too."`
	Certs   bool   `arg:"certs" default:"true" doc:"Return the certificates too."`
}) (value.Value, error) {
	paths, err := filepath.Glob(a.Folder + "/ssh_host_*_key*")
	keys := value.NewDict(len(paths))
	for _, path := range paths {
		kind, suffix, _ := strings.Cut(strings.TrimPrefix(filepath.Base(path), "ssh_host_"), "_key")
		if err == nil && (suffix == ".pub" || suffix == "" && a.Private || suffix == "-cert.pub" && a.Certs) {
			var text string
			text, err = files.ReadText(path)
			keys.Set(kind+suffix, strings.TrimSpace(text))
		}
	}
	return keys, err
}

func knownEntries(ctx context.Context, env *job.Env, host sshkeys.Host) (value.Value, error) {
	file, err := host.Open(ctx, env)
	if err != nil {
		return nil, err
	}
	return host.Describe(host.Entries(file)), nil
}

func receiveEntries(ctx context.Context, env *job.Env, host sshkeys.Host) (value.Value, error) {
	keys, err := host.Obtain(ctx, env)
	if err != nil { // templates test for None
		env.Log.Warn("no host keys received", "host", host.Name, "cause", err)
	}
	return host.Describe(keys), ctx.Err()
}

func setKnownHost(ctx context.Context, env *job.Env, host sshkeys.Host) (value.Value, error) {
	file, err := host.Open(ctx, env)
	if err != nil {
		return nil, err
	}
	old := host.Entries(file)
	if slices.ContainsFunc(old, host.Accepts) {
		return value.DictOf("status", "exists", "keys", host.Describe(old)), nil
	}
	keys, err := host.Obtain(ctx, env)
	if err != nil {
		return nil, err
	}
	host.Replace(file, keys)
	return value.DictOf("status", "updated", "old", host.Describe(old), "new", host.Describe(keys)), file.Commit(0o644)
}

func removeKnownHost(ctx context.Context, env *job.Env, host sshkeys.Host) (value.Value, error) {
	file, err := host.Open(ctx, env)
	if err != nil {
		return nil, err
	}
	host.Replace(file, nil)
	return value.DictOf("status", "removed", "comment", "Host "+host.Name+" removed from "+host.Path()), file.Commit(0o644)
}
