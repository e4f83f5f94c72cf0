package pillar

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"natron/internal/gpg"
	"natron/internal/job"
	"natron/internal/value"
)

// decrypted replaces the messages in a value, which it may change, for pillar_enc and decrypt_pillar.
func decrypted(ctx context.Context, env *job.Env, data value.Value, renderer string) (value.Value, error) {
	if renderer != "gpg" {
		return nil, fmt.Errorf("Natron decrypts only with gpg, not '%s'", renderer)
	}
	return gpg.Decrypt(ctx, env.Config, env.Process, data)
}

// decrypt applies decrypt_pillar: a list of paths, or of dicts of a path and its renderer.
func (c *compiler) decrypt(ctx context.Context, data *value.Dict) {
	settings := c.env.Config
	for _, item := range value.Listed(settings.Get("decrypt_pillar")) {
		paths, named := item.(*value.Dict)
		if !named {
			paths = value.DictOf(value.Str(item), nil)
		}
		for path := range paths.Named() {
			renderer := cmp.Or(paths.Text(path), settings.Text("decrypt_pillar_default"), "gpg")
			if err := c.decryptAt(ctx, data, path, renderer); err != nil {
				c.fail(fmt.Sprintf("Failed to decrypt pillar key '%s'", path), err)
			}
		}
	}
}

func (c *compiler) decryptAt(ctx context.Context, data *value.Dict, path, renderer string) error {
	parts := strings.Split(path, cmp.Or(c.env.Config.Text("decrypt_pillar_delimiter"), ":"))
	last := len(parts) - 1
	for _, part := range parts[:last] {
		data = data.Dict(part)
	}
	encrypted, found := data.Find(parts[last])
	if !found {
		return nil
	}
	// A copy, as a YAML alias may share the value with a key that is to stay encrypted.
	plain, err := decrypted(ctx, c.env, value.Clone(encrypted), renderer)
	data.Set(parts[last], plain)
	return err
}

// Inline is pillar data that a call brings.
type Inline struct {
	Pillar     *value.Dict `arg:"pillar,keyword" doc:"Data to merge over the pillar, for this call only."`
	Encryption string      `arg:"pillar_enc,keyword" doc:"gpg, if that data holds messages for this machine's keys."`
}

func (i Inline) open(ctx context.Context, env *job.Env) (*value.Dict, error) {
	data := i.Pillar.Clone()
	if i.Encryption == "" {
		return data, nil
	}
	_, err := decrypted(ctx, env, data, i.Encryption)
	return data, err
}
