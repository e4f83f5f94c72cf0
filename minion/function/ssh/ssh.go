// Package ssh has the functions for OpenSSH's keys.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	cryptossh "golang.org/x/crypto/ssh"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/sshkeys"
	"natron/internal/value"
	"natron/state/source"
)

// Functions returns the ssh functions.
func Functions() []job.Function {
	return append(knownHostFunctions(),
		job.Query("ssh.auth_keys", "Returns a user's authorized keys.", authKeys),
		job.Query("ssh.check_key", "Returns add, update or exists for an authorized key.", checkKey),
		job.Query("ssh.check_key_file", "Returns what ssh.check_key does for each key of a file.", withKeyFile(checkKeys)),
		job.Define("ssh.set_auth_key", "Authorizes a key.", setAuthKey),
		job.Define("ssh.set_auth_key_from_file", "Authorizes the keys of a file.", withKeyFile(authorize)),
		job.Define("ssh.rm_auth_key", "Removes an authorized key.", removeAuthKey),
		job.Define("ssh.rm_auth_key_from_file", "Removes the authorized keys that a file has.", withKeyFile(revoke)),
		job.Query("ssh.host_keys", "Returns the machine's host keys.", hostKeys),
		job.Query("ssh.user_keys", "Returns users' own keys.", userKeys),
		job.Query("ssh.key_is_encrypted", "Reports whether a private key needs a passphrase.", isEncrypted),
	)
}

type authArgs struct {
	Users    value.Value `arg:"user" doc:"The user, or a list for the keys by user; every user by default."`
	Config   string      `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home."`
	HashType string      `arg:"fingerprint_hash_type" doc:"md5 or sha256."`
}

func authKeys(ctx context.Context, env *job.Env, a authArgs) (_ value.Value, err error) {
	if !value.Truth(a.Users) {
		if a.Users, err = env.Call(ctx, "user.list_users", args.Call{}); err != nil {
			return nil, err
		}
	}
	_, several := value.Items(a.Users)
	byUser := &value.Dict{}
	for _, user := range value.Strings(a.Users) {
		file, err := sshkeys.Open(ctx, env, user, a.Config)
		switch {
		case err != nil:
			return nil, err
		case !several:
			return a.describe(file), nil
		case !file.Missing:
			byUser.Set(user, a.describe(file))
		}
	}
	return byUser, nil
}

func (a authArgs) describe(file *sshkeys.File) *value.Dict {
	keys := value.NewDict(0)
	for _, key := range file.Keys() {
		keys.Set(key.Blob, value.DictOf("enc", key.Type, "comment", key.Comment, "options", value.ListFrom(key.OptionList()), "fingerprint", key.Fingerprint(a.HashType)))
	}
	return keys
}

type keyArgs struct {
	User string `arg:"user,required" doc:"The user."`
	Key  string `arg:"key,required" doc:"The key."`
	sshkeys.Details
	_ args.Ignored `arg:"cache_keys,keyword"`
}

func checkKey(ctx context.Context, env *job.Env, a keyArgs) (value.Value, error) {
	file, err := sshkeys.Open(ctx, env, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	return verdict(file.Authorize(a.Complete(a.Key))[0]), nil
}

func verdict(outcome string) string {
	return map[string]string{"new": "add", "replace": "update", "no change": "exists"}[outcome]
}

func checkKeys(file *sshkeys.File, keys []sshkeys.Key) (value.Value, error) {
	verdicts := &value.Dict{}
	for i, outcome := range file.Authorize(keys...) {
		verdicts.Set(keys[i].Blob, verdict(outcome))
	}
	return verdicts, nil
}

// authorize returns the weightiest of the keys' outcomes.
func authorize(file *sshkeys.File, keys []sshkeys.Key) (value.Value, error) {
	if err := sshkeys.Check(keys); err != nil {
		return nil, err
	}
	outcomes := file.Authorize(keys...)
	for _, outcome := range []string{"replace", "new"} {
		if slices.Contains(outcomes, outcome) {
			return outcome, file.Commit()
		}
	}
	return "no change", file.NoUser
}

func revoke(file *sshkeys.File, keys []sshkeys.Key) (value.Value, error) {
	if file.Revoke(keys...); !file.Changed() {
		return "Key not present", nil
	}
	return "Key removed", file.Commit()
}

type keyFileArgs struct {
	User    string       `arg:"user,required" doc:"The user."`
	Source  string       `arg:"source,required" doc:"The URL or path of the keys."`
	Config  string       `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home."`
	Saltenv string       `arg:"saltenv" doc:"The environment of a salt:// URL."`
	_       args.Ignored `arg:"fingerprint_hash_type"`
}

func withKeyFile(use func(*sshkeys.File, []sshkeys.Key) (value.Value, error)) func(context.Context, *job.Env, keyFileArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a keyFileArgs) (value.Value, error) {
		text, err := source.ReadText(ctx, source.WithSaltenv(env, a.Saltenv), a.Source, "", nil)
		keys, parseErr := sshkeys.ParseFile(a.Source, text, nil)
		file, openErr := sshkeys.Open(ctx, env, a.User, a.Config)
		if err = cmp.Or(err, parseErr, openErr); err != nil {
			return nil, err
		}
		return use(file, keys)
	}
}

func setAuthKey(ctx context.Context, env *job.Env, a keyArgs) (value.Value, error) {
	file, err := sshkeys.Open(ctx, env, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	return authorize(file, []sshkeys.Key{a.Complete(a.Key)})
}

func removeAuthKey(ctx context.Context, env *job.Env, a struct {
	User   string       `arg:"user,required" doc:"The user."`
	Key    string       `arg:"key,required" doc:"The key."`
	Config string       `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home."`
	_      args.Ignored `arg:"fingerprint_hash_type"`
}) (value.Value, error) {
	file, err := sshkeys.Open(ctx, env, a.User, a.Config)
	if err != nil {
		return nil, err
	}
	return revoke(file, []sshkeys.Key{sshkeys.Details{}.Complete(a.Key)})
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

type userKeyArgs struct {
	Users   []string    `arg:"user" doc:"The users; all by default."`
	Public  value.Value `arg:"pubfile" doc:"The name of the public key's file, or False for none; the usual names by default."`
	Private value.Value `arg:"prvfile" doc:"The name of the private key's file, or True for the usual names; none by default."`
}

func (a userKeyArgs) fileNames() (names []string) {
	for suffix, choice := range map[string]value.Value{".pub": cmp.Or[value.Value](a.Public, true), "": a.Private} {
		if choice == true {
			names = append(names, "id_dsa"+suffix, "id_ecdsa"+suffix, "id_ed25519"+suffix, "id_rsa"+suffix)
		} else if value.Truth(choice) {
			names = append(names, value.Str(choice))
		}
	}
	slices.Sort(names)
	return names
}

func userKeys(ctx context.Context, env *job.Env, a userKeyArgs) (_ value.Value, err error) {
	var owners []accounts.User
	if a.Users == nil {
		owners, err = accounts.Of(env).Users(ctx)
	}
	for _, name := range a.Users {
		if owner, err := accounts.Of(env).User(ctx, name); err == nil {
			owners = append(owners, owner)
		}
	}
	all := &value.Dict{}
	for _, owner := range owners {
		for _, path := range a.fileNames() {
			if !filepath.IsAbs(path) {
				path = filepath.Join(owner.Home, ".ssh", path)
			}
			if text, err := files.ReadText(path); err == nil {
				value.MergeInto(all, value.DictOf(owner.Name, value.DictOf(filepath.Base(path), strings.TrimSpace(text))), false)
			}
		}
	}
	return all, err
}

func isEncrypted(_ context.Context, _ *job.Env, a struct {
	Path string `arg:"key,required" doc:"The key's file."`
}) (value.Value, error) {
	text, err := files.ReadText(a.Path)
	if err != nil {
		return nil, err
	} else if !strings.Contains(text, "PRIVATE KEY-----") {
		return nil, fmt.Errorf("%s is not a private key", a.Path)
	}
	_, err = cryptossh.ParseRawPrivateKey([]byte(text))
	_, locked := errors.AsType[*cryptossh.PassphraseMissingError](err)
	return locked || strings.Contains(text, "BEGIN ENCRYPTED"), nil
}
