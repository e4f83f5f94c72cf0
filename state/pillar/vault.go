package pillar

import (
	"context"
	"errors"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
	"natron/internal/vault"
)

type vaultSettings struct {
	Conf       string `arg:"conf"`
	Path       string `arg:"path,keyword"`
	NestingKey string `arg:"nesting_key"`
	Strategy   string `arg:"merge_strategy"`
	MergeLists bool   `arg:"merge_lists"`
}

var vaultSpec = args.SpecOf[vaultSettings]()

func vaultSource(ctx context.Context, c *compiler, call args.Call, soFar *value.Dict) (*value.Dict, error) {
	var settings vaultSettings
	if err := vaultSpec().DecodeAll(call, &settings); err != nil {
		return nil, err
	}
	for word := range strings.FieldsSeq(settings.Conf) {
		if path, ok := strings.CutPrefix(word, "path="); ok && settings.Path == "" {
			settings.Path = path
		}
	}
	if settings.Path == "" {
		return nil, errors.New("it needs path=PATH")
	}
	paths, err := vault.Expand(settings.Path, value.DictOf("minion", c.env.ID, "pillar", soFar))
	if err != nil {
		return nil, err
	}
	data, merger := &value.Dict{}, settings.merger(c)
	for _, path := range paths {
		secret, err := vault.Do(ctx, c.env.WithPillar(soFar), vault.Request{Verb: vault.Read, Path: path})
		if err != nil {
			return nil, err
		}
		data = merger.merge(data, secret)
	}
	if settings.NestingKey != "" {
		data = value.DictOf(settings.NestingKey, data)
	}
	return data, nil
}

func (s vaultSettings) merger(c *compiler) merger {
	overrides := value.DictOf("pillar_merge_lists", s.MergeLists || c.joinLists)
	if s.Strategy != "" {
		overrides.Set("pillar_source_merging_strategy", s.Strategy)
	}
	return newMerger(c.env.Config.With(overrides))
}

// withoutCredentials returns the master's settings for pillar_opts, less those that reach its
// repositories and its stores of secrets.
func withoutCredentials(settings *value.Dict) *value.Dict {
	public := &value.Dict{}
	for key, setting := range settings.Named() {
		profile, _ := setting.(*value.Dict)
		if !slices.Contains([]string{"vault", "ext_pillar", "gitfs_remotes"}, key) && !profile.Has("driver") &&
			!strings.HasSuffix(key, "_password") && !strings.HasSuffix(key, "_passphrase") {
			public.Set(key, value.Clone(setting))
		}
	}
	return public
}
