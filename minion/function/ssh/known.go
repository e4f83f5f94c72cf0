package ssh

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"natron/internal/job"
	"natron/internal/system/sshkeys"
	"natron/internal/value"
)

func knownHostFunctions() []job.Function {
	return []job.Function{
		job.Query("ssh.get_known_host_entries", "Returns a host's entries in known_hosts.", withHost(knownEntries)).Ordered("user", "hostname", "config", "port", "fingerprint_hash_type"),
		job.Query("ssh.check_known_host", "Returns add, update or exists for a host's key.", checkKnownHost).Ordered("user", "hostname", "key", "fingerprint", "config", "port", "fingerprint_hash_type"),
		job.Define("ssh.set_known_host", "Adds a host's key to known_hosts.", setKnownHost).Ordered("user", "hostname", "fingerprint", "key", "port", "enc", "config", "hash_known_hosts", "timeout", "fingerprint_hash_type"),
		job.Define("ssh.rm_known_host", "Removes a host from known_hosts.", withHost(removeKnownHost)).Ordered("user", "hostname", "config", "port"),
		job.Define("ssh.recv_known_host_entries", "Asks a host for its keys.", receiveEntries).Ordered("hostname", "enc", "port", "hash_known_hosts", "timeout", "fingerprint_hash_type"),
		job.Define("ssh.hash_known_hosts", "Hashes every name in known_hosts.", hashKnownHosts),
	}
}

func withHost(use func(sshkeys.Host, *sshkeys.File) (value.Value, error)) func(context.Context, *job.Env, sshkeys.Host) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, host sshkeys.Host) (value.Value, error) {
		file, err := host.Open(ctx, env)
		if err != nil {
			return nil, err
		}
		return use(host, file)
	}
}

func knownEntries(host sshkeys.Host, file *sshkeys.File) (value.Value, error) {
	return host.Describe(host.Entries(file)), nil
}

func checkKnownHost(ctx context.Context, env *job.Env, host sshkeys.Host) (value.Value, error) {
	file, err := sshkeys.Open(ctx, env, host.User, host.Path())
	if err != nil {
		return nil, err
	}
	switch entries := host.Entries(file); {
	case len(entries) == 0:
		return "add", nil
	case slices.ContainsFunc(entries, host.Accepts):
		return "exists", nil
	}
	return "update", nil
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
		blobs := value.ListOf()
		for _, key := range old {
			blobs.Append(key.Blob)
		}
		return value.DictOf("status", "exists", "keys", blobs), nil
	}
	keys, err := host.Obtain(ctx, env)
	if err != nil {
		return nil, err
	}
	host.Replace(file, keys)
	return value.DictOf("status", "updated", "old", host.Describe(old), "new", host.DescribeNew(keys)), file.Commit()
}

func removeKnownHost(host sshkeys.Host, file *sshkeys.File) (value.Value, error) {
	host.Replace(file, nil)
	return value.DictOf("status", "removed", "comment", "Host "+host.Name+" removed from "+host.Path()), file.Commit()
}

func hashKnownHosts(ctx context.Context, env *job.Env, a struct {
	User   string `arg:"user" doc:"Whose file it is; the machine's by default."`
	Config string `arg:"config" doc:"The file."`
}) (value.Value, error) {
	file, err := sshkeys.Open(ctx, env, a.User, sshkeys.Host{User: a.User, Config: a.Config}.Path())
	if err != nil {
		return nil, err
	} else if file.Missing {
		return nil, cmp.Or(file.NoUser, fmt.Errorf("Known hosts file %s does not exist", file.Path))
	}
	file.Hash()
	return value.DictOf("status", "updated", "comment", file.Path+" updated."), file.Commit()
}
