package renderer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"natron/internal/job"
	"natron/internal/memo"
	"natron/internal/value"
	"natron/renderer/jinja"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

// jinjaSession is one run of Jinja. It loads the templates that the first one asks for.
type jinjaSession struct {
	*rendering
	ctx     context.Context
	options syntax.Options
	loaded  map[string]*jinja.Template

	// lastFolder is that of the template most recently loaded by its full path.
	lastFolder string
}

// maxSessions bounds templates that render others through functions such as slsutil.renderer.
const maxSessions = 32

type sessionCountKey struct{}

// startJinja returns a session and its first template.
func (r *rendering) startJinja(ctx context.Context, source string) (*jinjaSession, *jinja.Template, error) {
	sessions, _ := ctx.Value(sessionCountKey{}).(int)
	if sessions == maxSessions {
		return nil, nil, Position{File: r.Path}.Errorf("Templates render each other more than %d levels deep", maxSessions)
	}
	ctx = context.WithValue(ctx, sessionCountKey{}, sessions+1)
	s := &jinjaSession{rendering: r, ctx: ctx, options: r.jinjaOptions(), lastFolder: path.Dir(r.Path)}
	template, err := s.compile(r.Path, source)
	return s, template, err
}

func jinjaStage(ctx context.Context, r *rendering, in content, options string) (content, error) {
	source, err := r.textOf(in, "jinja")
	if err != nil {
		return content{}, err
	} else if options != "" && options != "-s" {
		return content{}, r.errorf("Unknown renderer option: %s", options)
	}
	s, template, err := r.startJinja(ctx, source)
	if err != nil {
		return content{}, err
	}
	output, err := jinja.RenderMapped(template, s.thread(), s, r.variables(s.ctx))
	origin := func(line int) Position { return positionOf(output.Origin(line)) }
	return content{value: output.Text + finalNewline(source), origin: origin}, describe(err)
}

func (r *rendering) jinjaText(ctx context.Context, source string) (string, error) {
	s, template, err := r.startJinja(ctx, source)
	if err != nil {
		return "", err
	}
	text, err := jinja.Render(template, s.thread(), s, r.variables(s.ctx))
	if err != nil {
		return "", describe(err)
	}
	return text + finalNewline(source), nil
}

// finalNewline is the one that Jinja drops and Salt puts back.
func finalNewline(source string) string {
	if strings.HasSuffix(source, "\n") {
		return "\n"
	}
	return ""
}

func (s *jinjaSession) thread() python.Thread {
	return python.Thread{Context: s.ctx, Env: s.env, Guard: s.Guard, AllowUndefined: s.env.Config.Bool("allow_undefined")}
}

func (r *rendering) jinjaOptions() syntax.Options {
	setting := "jinja_env"
	if r.SLS != "" || r.Context.Text("sls") != "" {
		setting = "jinja_sls_env"
	}
	var given value.Dict
	for key, v := range r.env.Config.Dict(setting).Named() {
		given.Set(strings.ToLower(key), v)
	}
	flag := func(key string) bool { return value.Truth(given.Get(key)) }
	return syntax.Options{
		BlockStart: given.Text("block_start_string"), BlockEnd: given.Text("block_end_string"),
		VariableStart: given.Text("variable_start_string"), VariableEnd: given.Text("variable_end_string"),
		CommentStart: given.Text("comment_start_string"), CommentEnd: given.Text("comment_end_string"),
		LineStatement: given.Text("line_statement_prefix"), LineComment: given.Text("line_comment_prefix"),
		Newline:             given.Text("newline_sequence"),
		TrimBlocks:          flag("trim_blocks") || r.env.Config.Bool("jinja_trim_blocks"),
		LstripBlocks:        flag("lstrip_blocks") || r.env.Config.Bool("jinja_lstrip_blocks"),
		KeepTrailingNewline: flag("keep_trailing_newline"),
	}
}

type templateKey struct {
	name, source string
	options      syntax.Options
}

func (s *jinjaSession) compile(name, source string) (*jinja.Template, error) {
	cache := job.Slot[memo.Cache[templateKey, *jinja.Template]](s.env.Process)
	template, err := cache.Get(templateKey{name, source, s.options}, len(source), func() (*jinja.Template, error) {
		return jinja.Compile(name, source, s.options)
	})
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, positionIn(name, source, fault.Line).Errorf("Jinja syntax error: %s", fault.Message)
	}
	return template, err
}

// Load implements jinja.Loader.
func (s *jinjaSession) Load(name string, from *jinja.Template) (*jinja.Template, *value.Dict, error) {
	if !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		name = path.Clean(strings.TrimLeft(name, "/"))
		s.lastFolder = path.Dir(name)
		template, err := s.read(name)
		return template, templateVariables(name, s.lastFolder), err
	}
	folder := path.Dir(from.Name)
	template, err := s.read(path.Join(folder, name))
	// Salt starts from the folder that it last loaded from, and some trees rely on that.
	if errors.Is(err, fs.ErrNotExist) {
		if other, otherErr := s.read(path.Join(s.lastFolder, name)); !errors.Is(otherErr, fs.ErrNotExist) {
			folder, template, err = s.lastFolder, other, otherErr
		}
	}
	return template, templateVariables(name, folder), err
}

// missingTemplate is fs.ErrNotExist in a template's words.
type missingTemplate struct{ name, saltenv string }

func (m missingTemplate) Is(target error) bool { return target == fs.ErrNotExist }

func (m missingTemplate) Error() string {
	return fmt.Sprintf("TemplateNotFound: %s is not in the environment '%s'", m.name, m.saltenv)
}

func (s *jinjaSession) read(name string) (*jinja.Template, error) {
	if template := s.loaded[name]; template != nil {
		return template, nil
	}
	var data []byte
	err := fs.ErrNotExist
	if fs.ValidPath(name) {
		data, err = s.env.Files.Read(s.ctx, s.Saltenv, name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingTemplate{name, s.Saltenv}
	}
	source, decodeErr := decodeSource(name, data)
	if err = cmp.Or(err, decodeErr); err != nil {
		return nil, err
	}
	if s.loaded == nil {
		s.loaded = map[string]*jinja.Template{}
	}
	s.loaded[name], err = s.compile(name, source)
	return s.loaded[name], err
}

func positionOf(place jinja.Place) Position {
	return positionIn(place.Template.Name, place.Template.Source, place.Line)
}

// describe turns a running template's fault into an *Error.
func describe(err error) error {
	fault, ok := errors.AsType[*jinja.Error](err)
	if !ok {
		return err
	}
	if inner, ok := fault.Err.(*Error); ok { //nolint:errorlint // A wrapped one is a function's failure, which belongs to the calling line.
		return inner
	}
	kind := "Jinja error:"
	if fault.Undefined {
		kind = "Jinja variable"
	}
	described := positionOf(fault.Place).Errorf("%s %s", kind, fault.Message)
	// A missing import must not pass for the absence of the file being rendered.
	if !errors.Is(fault.Err, fs.ErrNotExist) {
		described.Err = fault.Err
	}
	return described
}
