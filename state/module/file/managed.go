package file

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"natron/internal/args"
	"natron/internal/charset"
	"natron/internal/textedit"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

type managedArgs struct {
	Name   string      `arg:"name,required" doc:"The file."`
	Source value.Value `arg:"source" doc:"The URL or path of its content, or a list of which the first that exists is used."`
	source.Options
	Template source.Engine `arg:"template" doc:"The engine that renders the source or the contents."`
	source.Variables
	Contents          value.Value  `arg:"contents" doc:"The file's text, or a list of lines."`
	ContentsPillar    value.Value  `arg:"contents_pillar" doc:"The pillar key, or keys, that hold the text."`
	ContentsGrains    value.Value  `arg:"contents_grains" doc:"The grain, or grains, that hold the text."`
	ContentsNewline   bool         `arg:"contents_newline" default:"true" doc:"End the contents with a newline."`
	ContentsDelimiter string       `arg:"contents_delimiter" default:":" doc:"What separates the parts of a pillar key or grain."`
	AllowEmpty        bool         `arg:"allow_empty" default:"true" doc:"False makes empty contents an error."`
	Replace           bool         `arg:"replace" default:"true" doc:"False leaves the content of an existing file alone."`
	KeepSource        bool         `arg:"keep_source" default:"true" doc:"False removes a download from the cache afterwards."`
	FileMode          value.Value  `arg:"file_mode" doc:"Has no effect; use mode."`
	_                 args.Ignored `arg:"env"`
	writing
	encoded
	WindowsOnly
}

var managedSpec = args.SpecOf[managedArgs]()

// encoded are the arguments that turn text into a file's bytes.
type encoded struct {
	Encoding       string `arg:"encoding" doc:"The encoding of the text in the file, if not UTF-8."`
	EncodingErrors string `arg:"encoding_errors" doc:"What to do with a character that the encoding lacks: strict, ignore or replace."`
}

func (e encoded) content(text string) (*source.Content, error) {
	if e.Encoding == "" {
		return source.Text(text), nil
	}
	data, err := charset.Encode(text, e.Encoding, e.EncodingErrors)
	return source.Text(data), err
}

func managed(ctx context.Context, env state.Env, a managedArgs) (state.Plan, error) {
	path, err := absolute(ctx, env, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	plan, err := a.plan(ctx, env, path)
	if a.FileMode != nil {
		plan = warned(plan, "The 'file_mode' argument will be ignored.  Please use 'mode' instead to set file permissions.")
	}
	return plan, err
}

func warned(plan state.Plan, warning string) state.Plan {
	inner := plan
	plan.Preview.Warnings = []string{warning}
	plan.Apply = func(ctx context.Context) (state.Result, error) {
		result, err := inner.Run(ctx)
		result.Warnings = []string{warning}
		return result, err
	}
	return plan
}

func (a *managedArgs) plan(ctx context.Context, env state.Env, path string) (state.Plan, error) {
	contents, err := a.contents(ctx, env)
	if err != nil {
		return state.Plan{}, err
	}
	t, plan, err := a.target(ctx, env, path)
	if t == nil {
		return plan, err
	}
	hasContent := contents != nil || value.Truth(a.Source)
	if t.exists && (!a.Replace || !hasContent) {
		return t.planPermsOnly(ctx)
	}
	if contents != nil {
		t.content, err = a.renderContents(ctx, env, path, contents)
	} else if hasContent {
		t.content, err = a.renderSource(ctx, env, t)
	}
	if err != nil {
		return state.Plan{}, err
	}
	return t.plan(ctx)
}

// contents returns the value of whichever contents argument was given, or nil.
func (a *managedArgs) contents(ctx context.Context, env state.Env) (contents value.Value, err error) {
	count := 0
	for _, v := range []value.Value{a.Contents, a.ContentsPillar, a.ContentsGrains} {
		if v != nil {
			count++
		}
	}
	switch {
	case count == 0:
		return nil, nil
	case value.Truth(a.Source):
		return nil, errors.New("'source' cannot be used in combination with 'contents', 'contents_pillar', or 'contents_grains'")
	case a.Mode.keep:
		return nil, errors.New("Mode preservation cannot be used in combination with 'contents', 'contents_pillar', or 'contents_grains'")
	case count > 1:
		return nil, errors.New("Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted")
	}
	contents, origin := a.Contents, "'contents'"
	if a.ContentsGrains != nil {
		origin = "contents_grains " + value.Str(a.ContentsGrains)
		contents, err = fromData(env.Grains, "Grain", a.ContentsGrains, a.ContentsDelimiter)
	} else if a.ContentsPillar != nil {
		origin = "contents_pillar " + value.Str(a.ContentsPillar)
		contents, err = fromPillar(ctx, env, a.ContentsPillar, a.ContentsDelimiter)
	}
	if err == nil && !a.AllowEmpty && !value.Truth(contents) {
		err = fmt.Errorf("%s value would result in empty contents. Set allow_empty to True to allow the managed file to be empty.", origin)
	}
	return contents, err
}

func fromPillar(ctx context.Context, env state.Env, paths value.Value, delimiter string) (value.Value, error) {
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	return fromData(pillar, "Pillar", paths, delimiter)
}

func (a *managedArgs) renderContents(ctx context.Context, env state.Env, path string, contents value.Value) (*source.Content, error) {
	if data, ok := contents.(value.Bytes); ok {
		contents = string(data)
	}
	if data, ok := contents.(string); ok && !utf8.ValidString(data) {
		if a.Template != "" {
			return nil, errors.New("The contents are binary data, which cannot be a template")
		}
		return source.Text(data), nil
	}
	parts := value.Strings(contents)
	if len(parts) == 0 {
		return nil, errors.New("Contents specified by contents/contents_pillar/contents_grains is not a string or list of strings, and is not binary data. SLS is likely malformed.")
	}
	text := textedit.Terminated(textedit.SplitAll(parts))
	if !a.ContentsNewline {
		text = strings.TrimRight(text, "\n")
	}
	if a.Template != "" {
		var err error
		if text, err = source.RenderText(ctx, env.Env, string(a.Template), text, a.Over(nil)); err != nil {
			return nil, err
		}
	}
	return a.content(text)
}

func (a *managedArgs) renderSource(ctx context.Context, env state.Env, t *target) (*source.Content, error) {
	content, err := source.Find(ctx, env.Env, a.Source, a.Options, t.path)
	if err != nil {
		return nil, err
	}
	if !a.KeepSource {
		env.Job.Defer(func() error { content.Discard(); return nil })
	}
	t.fromSource = true
	if a.Mode.keep && !source.IsRemote(content.URL) {
		t.perms.Mode = &content.Mode
	}
	if a.Template == "" {
		return content, nil
	}
	variables := env.Undeclared(managedSpec())
	var mode value.Value
	if a.Mode.mode != nil {
		mode = a.Mode.mode.String()
	}
	variables.Update(value.DictOf("name", t.path, "source", content.URL, "user", a.User, "group", a.Group, "mode", mode))
	variables = a.Over(variables)
	if accumulated := accumulatorsOf(env).forTemplate(t.path); accumulated != nil {
		variables.Set("accumulator", accumulated)
	}
	return content.Render(ctx, env.Env, string(a.Template), variables)
}
