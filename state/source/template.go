package source

import (
	"cmp"
	"context"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/internal/web"
	"natron/renderer"
)

// Variables are the arguments that give a template its variables.
type Variables struct {
	Context  *value.Dict `arg:"context,keyword" doc:"Variables for the template."`
	Defaults *value.Dict `arg:"defaults,keyword" doc:"Variables for the template, where context does not set them."`
}

// Over returns base with the defaults and then the context laid over it.
func (v Variables) Over(base *value.Dict) *value.Dict {
	if base == nil {
		base = &value.Dict{}
	}
	for _, layer := range []*value.Dict{v.Defaults, v.Context} {
		if layer.Len() > 0 {
			base.Update(layer.Clone()) // a template may change what it is given
		}
	}
	return base
}

// Render returns what the content gives as a template, or the content itself if engine is "".
func (c *Content) Render(ctx context.Context, env *job.Env, engine string, variables *value.Dict) (*Content, error) {
	if engine == "" {
		return c, nil
	}
	template, err := c.bytes(ctx)
	if err != nil {
		return nil, err
	}
	request := renderer.Request{Saltenv: c.saltenv, Path: cmp.Or(c.path, web.Redact(c.URL), "<contents>"), Source: template, Context: variables}
	text, err := renderer.Text(ctx, env, engine, request)
	rendered := Text(text)
	rendered.Mode = c.Mode
	return rendered, err
}

// RenderText returns what text gives as a template.
func RenderText(ctx context.Context, env *job.Env, engine, text string, variables *value.Dict) (string, error) {
	rendered, err := Text(text).Render(ctx, env, engine, variables)
	if err != nil {
		return "", err
	}
	return rendered.text, nil
}

// Load finds a source that needs no checksum, and renders it if engine is not "".
func Load(ctx context.Context, env *job.Env, url, engine string, variables *value.Dict) (*Content, error) {
	content, err := Trusted(ctx, env, url)
	if err != nil {
		return nil, err
	}
	return content.Render(ctx, env, engine, variables)
}

// WithSaltenv returns an Env in which a salt:// URL means this environment, unless that is "".
func WithSaltenv(env *job.Env, saltenv string) *job.Env {
	changed := *env
	changed.Saltenv = cmp.Or(saltenv, env.Saltenv)
	return &changed
}

// Engine is the template argument, for which False means none.
type Engine string

// UnmarshalArg implements args.Unmarshaler.
func (e *Engine) UnmarshalArg(v value.Value) error {
	if value.Truth(v) {
		*e = Engine(value.Str(v))
	}
	return nil
}

// ReadText is Load for the text.
func ReadText(ctx context.Context, env *job.Env, url, engine string, variables *value.Dict) (string, error) {
	content, err := Load(ctx, env, url, engine, variables)
	if err != nil {
		return "", err
	}
	return content.Read(ctx)
}

// RenderFile returns what a file on this machine gives through a pipeline, or "" for that of an SLS.
func RenderFile(ctx context.Context, env *job.Env, path, pipeline string, variables *value.Dict) (value.Value, error) {
	text, err := files.ReadText(path)
	if err != nil {
		return nil, err
	}
	document, err := renderer.Data(ctx, env, renderer.Request{Path: path, Source: []byte(text), Default: pipeline, Context: variables.Clone()})
	return document.Value, err
}
