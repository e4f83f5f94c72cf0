// Package secrets holds the sdb and vault functions.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/sdb"
	"natron/internal/value"
	"natron/internal/vault"
)

// SDBFunctions returns the sdb family.
func SDBFunctions() []job.Function {
	return []job.Function{
		job.Query("sdb.get", "Returns the value at sdb://PROFILE/KEY.", get),
		job.Define("sdb.set", "Stores a value at sdb://PROFILE/KEY, in a profile whose driver is vault.", set),
		job.Define("sdb.get_or_set_hash", "Returns the value at a URI, and first stores a random one if there is none.", getOrSetHash),
	}
}

// profileNamed looks in the configuration, and then in the pillar.
func profileNamed(ctx context.Context, env *job.Env, name string) (*value.Dict, error) {
	if profile := env.Config.Dict(name); profile.Len() > 0 {
		return profile, nil
	}
	pillar, err := env.Pillar(ctx)
	return pillar.Dict(name), err
}

type getArgs struct {
	URI    value.Value `arg:"uri,required" doc:"The URI. Anything else is returned as it is."`
	Strict bool        `arg:"strict" doc:"Fails if the URI is malformed or names no profile."`
}

func get(ctx context.Context, env *job.Env, a getArgs) (value.Value, error) {
	uri, _ := a.URI.(string)
	name, key, ok := sdb.Split(uri)
	if !ok && a.Strict {
		return nil, errors.New("an SDB uri must have the form sdb://PROFILE/KEY")
	} else if !ok {
		return a.URI, nil
	}
	profile, err := profileNamed(ctx, env, name)
	switch {
	case err != nil:
		return nil, err
	case !profile.Has("driver") && a.Strict:
		return nil, fmt.Errorf(`SDB profile "%s" wasnt found in the minion configuration`, name)
	case !profile.Has("driver"):
		return uri, nil
	case profile.Text("driver") == "vault":
		return fromVault(ctx, env, key)
	}
	return sdb.Get(ctx, env.Config, env.Process, profile, key)
}

// splitSecret reads PATH/KEY, and the older PATH?KEY.
func splitSecret(text string) (path, key string) {
	if path, key, ok := strings.Cut(text, "?"); ok {
		return path, key
	}
	slash := strings.LastIndex(text, "/")
	return text[:max(slash, 0)], text[slash+1:]
}

// fromVault returns one key of a secret or, if the whole text is a secret's path, all of it.
func fromVault(ctx context.Context, env *job.Env, text string) (value.Value, error) {
	path, key := splitSecret(text)
	if strings.Contains(path, "/") {
		secret, err := vault.Do(ctx, env, vault.Request{Verb: vault.Read, Path: path})
		if err != nil || secret != nil {
			return secret.Get(key), err
		}
	}
	secret, err := vault.Do(ctx, env, vault.Request{Verb: vault.Read, Path: path + "/" + key})
	if secret == nil {
		return nil, err
	}
	return secret, err
}

type hashArgs struct {
	URI    string `arg:"uri,required" doc:"The URI."`
	Length int    `arg:"length" default:"8" doc:"The length of a new value."`
	Chars  string `arg:"chars" default:"abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)" doc:"The characters of a new value."`
}

func getOrSetHash(ctx context.Context, env *job.Env, a hashArgs) (value.Value, error) {
	if held, err := get(ctx, env, getArgs{URI: a.URI, Strict: true}); held != nil || err != nil {
		return held, err
	}
	secret, err := env.Call(ctx, "random.get_str", args.Of(a.Length).With("chars", a.Chars))
	if err == nil {
		_, err = set(ctx, env, setArgs{a.URI, secret})
	}
	return secret, err
}

type setArgs struct {
	URI   string      `arg:"uri,required" doc:"The URI."`
	Value value.Value `arg:"value,required" doc:"The value. The secret's other keys stay."`
}

func set(ctx context.Context, env *job.Env, a setArgs) (value.Value, error) {
	name, text, ok := sdb.Split(a.URI)
	profile, err := profileNamed(ctx, env, name)
	if err != nil {
		return nil, err
	} else if !ok || profile.Text("driver") != "vault" {
		return nil, fmt.Errorf("%s is not in a profile whose driver is vault", a.URI)
	}
	path, key := splitSecret(text)
	secret, err := vault.Do(ctx, env, vault.Request{Verb: vault.Read, Path: path})
	if err != nil {
		return nil, err
	}
	changed := &value.Dict{}
	changed.Update(secret)
	changed.Set(key, a.Value)
	_, err = vault.Do(ctx, env, vault.Request{Verb: vault.Write, Path: path, Data: changed})
	return err == nil, err
}
