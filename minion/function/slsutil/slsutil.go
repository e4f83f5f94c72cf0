// Package slsutil holds the slsutil functions, which templates use to merge, render and serialize data.
package slsutil

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/serialize"
	"natron/internal/textwrap"
	"natron/internal/value"
	"natron/renderer"
	"natron/renderer/jinja/python"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("slsutil.update", "Merges one dict into another, in place.", update),
		job.Query("slsutil.merge", "Returns the merge of two dicts.", merge),
		job.Query("slsutil.merge_all", "Returns the merge of a list of dicts.", mergeAll),
		job.Query("slsutil.renderer", "Renders a file or a string.", render),
		job.Query("slsutil.serialize", "Returns data as YAML, JSON or Python text.", dump),
		job.Query("slsutil.deserialize", "Reads YAML or JSON text.", load),
		job.Query("slsutil.banner", "Returns a comment that says that a file is managed.", banner),
		job.Query("slsutil.boolstr", "Returns one of two words for a truth value.", boolstr),
		job.Query("slsutil.file_exists", "Says whether a file is served.", existsAs(isFile)),
		job.Query("slsutil.dir_exists", "Says whether a folder is served.", existsAs(isFolder)),
		job.Query("slsutil.path_exists", "Says whether a file or folder is served.", existsAs(isFileOrFolder)),
		job.Query("slsutil.findup", "Finds a served file in a folder or the nearest one above it.", findUp),
	}
}

type renderArgs struct {
	Path    string      `arg:"path" doc:"A salt:// URL or a local path."`
	Text    string      `arg:"string" doc:"The text to render, if there is no path."`
	Default string      `arg:"default_renderer" default:"jinja|yaml" doc:"The pipeline if there is no #! line."`
	Saltenv string      `arg:"saltenv,keyword" default:"base" doc:"The environment of the file and its imports."`
	SLS     string      `arg:"sls,keyword" doc:"The template's variable sls."`
	Context *value.Dict `arg:"context,keyword" doc:"Variables for the template; further keywords are variables too."`
	Extra   *value.Dict `arg:",extra"`
}

func render(ctx context.Context, env *job.Env, a renderArgs) (result value.Value, err error) {
	a.Extra.Update(a.Context)
	request := renderer.Request{Saltenv: a.Saltenv, Path: a.Path, SLS: a.SLS, Context: a.Extra, Default: a.Default}
	switch saltenv, path, served := job.ParseURL(a.Path, a.Saltenv); {
	case served:
		request.Path = path
		request.Source, err = env.Files.Read(ctx, saltenv, path)
	case a.Path != "":
		request.Source, err = os.ReadFile(strings.TrimPrefix(a.Path, "file://"))
	case a.Text != "":
		request.Path, request.Source = "<string>", []byte(a.Text)
	default:
		err = errors.New("Must pass either path or string")
	}
	if err != nil {
		return nil, err
	}
	document, err := renderer.Data(ctx, env, request)
	return document.Value, err
}

type serializeArgs struct {
	Format  string      `arg:"serializer,required" doc:"A format of file.serialize, such as yaml or json; further keywords are its options."`
	Value   value.Value `arg:"obj,required" doc:"The data."`
	Options *value.Dict `arg:",extra"`
}

func dump(_ context.Context, _ *job.Env, a serializeArgs) (value.Value, error) {
	// Package serialize has the defaults of file.serialize; these are Python's own.
	options := &value.Dict{}
	switch a.Format {
	case "yaml":
		options.Set("default_flow_style", nil)
	case "json":
		options = value.DictOf("indent", nil, "sort_keys", false)
		if a.Options.Get("indent") == nil {
			options.Set("separators", value.Tuple{", ", ": "})
		}
	}
	options.Update(a.Options)
	return serialize.Dump(a.Format, a.Value, options)
}

type deserializeArgs struct {
	Format string `arg:"serializer,required" doc:"A format of file.serialize, such as yaml or json."`
	Text   string `arg:"stream_or_string,required" doc:"The text."`
}

func load(_ context.Context, _ *job.Env, a deserializeArgs) (value.Value, error) {
	return serialize.Load(a.Format, a.Text)
}

type boolstrArgs struct {
	Value value.Value   `arg:"value,required" doc:"The value to test."`
	True  args.Optional `arg:"true" doc:"The result if it is true."`
	False args.Optional `arg:"false" doc:"The result if it is false."`
}

func boolstr(_ context.Context, _ *job.Env, a boolstrArgs) (value.Value, error) {
	if value.Truth(a.Value) {
		return a.True.Or("true"), nil
	}
	return a.False.Or("false"), nil
}

type bannerArgs struct {
	Width   int     `arg:"width" default:"72" doc:"The width in characters."`
	Comment string  `arg:"commentchar" default:"#" doc:"What starts and ends each line."`
	Border  string  `arg:"borderchar" default:"#" doc:"What the top and bottom lines are made of."`
	Start   *string `arg:"blockstart" doc:"A line before the banner."`
	End     *string `arg:"blockend" doc:"A line after the banner."`
	Title   string  `arg:"title" default:"THIS FILE IS MANAGED BY SALT - DO NOT EDIT" doc:"The centred heading."`
	Text    string  `arg:"text" default:"The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning." doc:"The text below it."`
	Newline bool    `arg:"newline" doc:"Whether to end with a newline."`
}

func banner(_ context.Context, _ *job.Env, a bannerArgs) (value.Value, error) {
	const maxWidth = 10_000
	left, right := strings.TrimRight(a.Comment, " \t"), strings.TrimSpace(a.Comment)
	inner := a.Width - python.Len(left+right) - 2
	if inner <= 0 || a.Width > maxWidth {
		return nil, fmt.Errorf("a banner cannot be %d characters wide", a.Width)
	}
	boxed := func(text string, align byte) (lines string) {
		wrapper := textwrap.Wrapper{Width: inner, BreakLongWords: true, BreakOnHyphens: true}
		for _, line := range wrapper.Wrap(strings.ReplaceAll(text, "\n", " ")) {
			lines += left + " " + python.Pad(line, inner, align) + " " + right + "\n"
		}
		return lines
	}
	border := a.Comment + strings.Repeat(fmt.Sprintf("%.1s", a.Border), inner+2) + right
	spacer := a.Comment + python.Repeat(" ", a.Width-2*python.Len(a.Comment)) + a.Comment + "\n"
	text := border + "\n" + spacer + boxed(a.Title, 'c') + spacer + boxed(a.Text, '<') + border
	if a.Start != nil {
		text = *a.Start + "\n" + text
	}
	if a.End != nil {
		text += "\n" + *a.End
	}
	if a.Newline {
		text += "\n"
	}
	return text, nil
}
