package pillar

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"natron/fileserver"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
)

// renderPlain renders a file of saltclass or of a stack. Those are plain Jinja: imports start from
// folder, an undefined name is empty, and Salt's objects are __salt__, __grains__ and __opts__.
func (c *compiler) renderPlain(ctx context.Context, folder, path string, variables *value.Dict) (renderer.Document, error) {
	return c.renderIn(ctx, folder, path, "jinja|yaml", variables)
}

func (c *compiler) renderIn(ctx context.Context, folder, path, pipeline string, variables *value.Dict) (document renderer.Document, err error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return document, err
	}
	env := *c.plainEnv()
	env.Job = &job.Store{} // each folder has imports of its own
	defer func() { err = errors.Join(err, env.Job.Close()) }()
	env.Files = fileserver.NewRoots([]config.Root{{Env: "base", Folders: []string{filepath.Clean(folder)}}}, fileserver.RootsOptions{Process: env.Process})
	variables.Update(value.DictOf("minion_id", env.ID, "__grains__", env.Grains))
	variables.SetLazy("__opts__", func() value.Value { return c.env.Config.Values().Clone() })
	return renderer.Data(ctx, &env, renderer.Request{Saltenv: "base", Path: path, Source: source, Context: variables, Default: pipeline})
}

func (c *compiler) plainEnv() *job.Env {
	if c.plain == nil {
		env := *c.env
		env.Config = env.Config.With(value.DictOf(
			"allow_undefined", true, "jinja_env", nil, "jinja_sls_env", nil, "jinja_trim_blocks", false, "jinja_lstrip_blocks", false))
		c.plain = &env
	}
	return c.plain
}
