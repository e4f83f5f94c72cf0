package secrets

import (
	"context"
	"errors"
	"fmt"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/vault"
)

// VaultFunctions returns the vault family.
func VaultFunctions() []job.Function {
	return []job.Function{
		job.Query("vault.read_secret", "Returns a secret, or one of its keys, from Vault.", readSecret),
		job.Query("vault.list_secrets", "Lists the secrets below a path in Vault.", listSecrets),
		job.Define("vault.write_raw", "Replaces a secret in Vault with a dict.", writeRaw),
		job.Define("vault.write_secret", "Replaces a secret in Vault with the keywords.", writeSecret),
		job.Define("vault.delete_secret", "Deletes a secret, or its latest version, from Vault.", deleteSecret),
	}
}

type pathArgs struct {
	Path string `arg:"path,required" doc:"The path, with its mount."`
}

type readArgs struct {
	pathArgs
	Key      *string       `arg:"key" doc:"The one key to return."`
	Metadata bool          `arg:"metadata" doc:"Returns the data and the metadata of a secret in KV version 2."`
	Default  args.Optional `arg:"default" doc:"The result if there is no such secret or key."`
}

func readSecret(ctx context.Context, env *job.Env, a readArgs) (value.Value, error) {
	request := vault.Request{Verb: vault.Read, Path: a.Path}
	if a.Metadata && a.Key == nil {
		request.Verb = vault.ReadMetadata
	}
	secret, err := vault.Do(ctx, env, request)
	switch {
	case err != nil:
		return nil, fmt.Errorf("Failed to read secret! %w", err)
	case secret != nil && a.Key == nil:
		return secret, nil
	case secret != nil && secret.Has(*a.Key):
		return secret.Get(*a.Key), nil
	case a.Default.Given:
		return a.Default.Value, nil
	case secret != nil:
		return nil, fmt.Errorf("Failed to read secret! %s has no key '%s'", a.Path, *a.Key)
	}
	return nil, fmt.Errorf("Failed to read secret! Vault has nothing at %s", a.Path)
}

func listSecrets(ctx context.Context, env *job.Env, a struct {
	pathArgs
	Default args.Optional `arg:"default" doc:"The result if there are none."`
}) (value.Value, error) {
	listing, err := vault.Do(ctx, env, vault.Request{Verb: vault.List, Path: a.Path})
	switch {
	case err != nil:
		return nil, fmt.Errorf("Failed to list secrets! %w", err)
	case listing != nil:
		return listing, nil
	case a.Default.Given:
		return a.Default.Value, nil
	}
	return nil, fmt.Errorf("Failed to list secrets! Vault has nothing below %s", a.Path)
}

func writeSecret(ctx context.Context, env *job.Env, a struct {
	pathArgs
	Secret *value.Dict `arg:",extra"`
}) (value.Value, error) {
	if _, isFlag := a.Secret.Get("test").(bool); isFlag {
		return nil, errors.New("vault.write_secret has no dry run; for a key named test, use vault.write_raw")
	}
	return writeRaw(ctx, env, rawArgs{a.pathArgs, a.Secret})
}

type rawArgs struct {
	pathArgs
	Raw *value.Dict `arg:"raw,required" doc:"The secret's keys and values."`
}

func writeRaw(ctx context.Context, env *job.Env, a rawArgs) (value.Value, error) {
	answer, err := vault.Do(ctx, env, vault.Request{Verb: vault.Write, Path: a.Path, Data: a.Raw})
	if answer != nil {
		return answer, err
	}
	return err == nil, err
}

func deleteSecret(ctx context.Context, env *job.Env, a pathArgs) (value.Value, error) {
	_, err := vault.Do(ctx, env, vault.Request{Verb: vault.Delete, Path: a.Path})
	return err == nil, err
}
