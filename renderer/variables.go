package renderer

import (
	"context"
	"path"
	"strings"

	"natron/internal/value"
	"natron/renderer/jinja/python"
)

// variables returns what a template sees. Pillar and opts cost nothing unless it reads them.
func (r *rendering) variables(ctx context.Context) *value.Dict {
	all := value.NewDict(16 + r.Context.Len())
	pillar := func() value.Value { return python.Must(r.env.Pillar(ctx)) }
	all.Set("grains", r.env.Grains)
	all.Set("saltenv", r.Saltenv)
	all.SetLazy("pillar", pillar)
	all.SetLazy("opts", func() value.Value {
		opts := r.env.Config.Values().Clone()
		opts.Set("id", r.env.ID)
		opts.Set("grains", r.env.Grains)
		opts.SetLazy("pillar", pillar)
		return opts
	})
	r.addPathVariables(all)
	all.Update(r.Context)
	return all
}

func (r *rendering) addPathVariables(all *value.Dict) {
	folder := path.Dir(r.Path)
	all.Update(templateVariables(r.Path, folder))
	all.Set("tplpath", r.Path)
	switch {
	case r.SLS == "" && r.Context.Has("sls"):
		// A file template that is handed an SLS's name gets that name as its path.
		folder = strings.ReplaceAll(r.Context.Text("sls"), ".", "/")
	case r.SLS == "" && !r.isData:
		return
	case folder == ".":
		folder = ""
	}
	all.Set("sls", r.SLS)
	all.Set("slspath", folder)
	all.Set("slsdotpath", strings.ReplaceAll(folder, "/", "."))
	all.Set("slscolonpath", strings.ReplaceAll(folder, "/", ":"))
	all.Set("sls_path", strings.ReplaceAll(folder, "/", "_"))
}

func templateVariables(file, folder string) *value.Dict {
	dotted := strings.ReplaceAll(folder, "/", ".")
	if folder == "." {
		dotted = ""
	}
	return value.DictOf("tplfile", file, "tpldir", folder, "tpldot", dotted)
}
