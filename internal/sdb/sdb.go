// Package sdb resolves sdb://PROFILE/KEY with the drivers that need only this machine: env and yaml.
package sdb

import (
	"context"
	"fmt"
	"os"
	"strings"

	"natron/internal/config"
	"natron/internal/gpg"
	"natron/internal/job"
	"natron/internal/value"
)

// Scheme starts every sdb URI.
const Scheme = "sdb://"

// Split returns the parts of sdb://PROFILE/KEY.
func Split(uri string) (profile, key string, ok bool) {
	rest, ok := strings.CutPrefix(uri, Scheme)
	profile, key, _ = strings.Cut(rest, "/")
	return profile, key, ok && key != ""
}

// Get returns a key's value in a profile, or nil.
func Get(ctx context.Context, settings *config.Config, process *job.Store, profile *value.Dict, key string) (value.Value, error) {
	switch profile.Text("driver") {
	case "env":
		if text, ok := os.LookupEnv(key); ok {
			return text, nil
		}
		return nil, nil
	case "yaml":
		found, err := fromFiles(profile, key)
		if err != nil || !value.Truth(profile.Get("gpg")) {
			return found, err
		}
		return gpg.Decrypt(ctx, settings, process, found)
	}
	return nil, fmt.Errorf("Natron has no sdb driver '%s' for this", profile.Text("driver"))
}

func fromFiles(profile *value.Dict, key string) (value.Value, error) {
	data, merge := &value.Dict{}, profile.Dict("merge")
	for _, path := range value.Strings(profile.Get("files")) {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("a file of an sdb profile: %w", err)
		}
		more, _, err := config.ReadDict(path)
		if err != nil {
			return nil, err
		}
		if merge.Text("strategy") == "overwrite" {
			data.Update(more)
		} else {
			value.MergeInto(data, more, value.Truth(merge.Get("merge_list")) || value.Truth(merge.Get("merge_lists")))
		}
	}
	found, _ := value.Traverse(data, key, ":")
	return found, nil
}

// Setting returns a credential from the configuration, which is text or the sdb URI of text.
func Setting(settings *config.Config, process *job.Store, text string) (string, error) {
	name, key, ok := Split(text)
	if !ok {
		return text, nil
	} else if !settings.Dict(name).Has("driver") {
		return "", fmt.Errorf("there is no sdb profile '%s'", name)
	}
	found, err := Get(context.Background(), settings, process, settings.Dict(name), key)
	if err == nil && found == nil {
		err = fmt.Errorf("%s has no value", text)
	}
	return value.Str(found), err
}
