// Package renderer turns SLS, top and pillar files into data, and file templates into text.
package renderer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"natron/internal/job"
	"natron/internal/value"
)

// Request is one file to render.
type Request struct {
	Saltenv string      // where imports and includes are read; "" for the job's default
	Path    string      // within the environment, or any name for text that has no file
	SLS     string      // the dotted name, if the file is an SLS
	Source  []byte      // not changed
	Context *value.Dict // more variables; the template may change their values
	Default string      // the pipeline if there is no #! line; "" for the "renderer" setting
	// Guard, if set, decides what Jinja prints for each value, for a file that sees untrusted data.
	Guard func(v value.Value, serialized, quoted bool) string
}

// Document is the data of a rendered file.
type Document struct {
	// Value belongs to the caller. It is an empty dict for an empty file, and a string if the
	// pipeline ends in text.
	Value value.Value

	file   string
	locate func(path []value.Value) Position
}

// Locate returns the template line that produced a key or an item. The path holds dict keys and
// list indexes; where it leaves the document, the last place that it reached is the answer.
func (d Document) Locate(path ...value.Value) Position {
	if d.locate == nil {
		return Position{File: d.file}
	}
	return d.locate(path)
}

// content is what passes from one stage of a pipeline to the next.
type content struct {
	value  value.Value                       // a string until a stage parses it
	origin func(line int) Position           // for text: where a line of it came from
	locate func(path []value.Value) Position // for data; may be nil
}

// rendering is one run of a pipeline.
type rendering struct {
	Request
	env    *job.Env
	isData bool
}

// stage is one renderer of a pipeline. Options are the words after its name.
type stage func(ctx context.Context, r *rendering, in content, options string) (content, error)

// Names returns the renderers that stageNamed knows, sorted.
func Names() []string { return []string{"gpg", "jinja", "json", "py", "stateconf", "text", "yaml"} }

// stageNamed is the list of renderers.
func stageNamed(name string) stage {
	switch name {
	case "jinja":
		return jinjaStage
	case "yaml":
		return yamlStage
	case "json":
		return jsonStage
	case "stateconf":
		return stateconfStage
	case "py":
		return pythonStage
	case "gpg":
		return gpgStage
	case "text":
		return textStage
	}
	return nil
}

// Data renders a file through the pipeline that its #! line names. Faults in it are an *Error.
func Data(ctx context.Context, env *job.Env, req Request) (Document, error) {
	r := newRendering(env, req)
	r.isData = true
	text, err := decodeSource(req.Path, req.Source)
	if err != nil {
		return Document{}, err
	}
	if strings.TrimSpace(text) == "" {
		return Document{Value: &value.Dict{}, file: req.Path}, nil
	}
	out, err := r.run(ctx, r.pipeline(text), r.sourceContent(text))
	return Document{Value: out.value, file: req.Path, locate: out.locate}, err
}

// Text renders a file template with an engine such as "jinja". Faults in it are an *Error.
func Text(ctx context.Context, env *job.Env, engine string, req Request) (string, error) {
	if engine == "py" {
		return newRendering(env, req).pythonText(ctx)
	} else if engine != "jinja" {
		return "", &Error{File: req.Path, Message: fmt.Sprintf("Specified template format %s is not supported", engine)}
	}
	source := string(req.Source)
	if utf8.ValidString(source) {
		return newRendering(env, req).jinjaText(ctx, source)
	}
	// A folder of templates may hold images and the like, which pass unchanged.
	if strings.Contains(source, "\x00") || (!strings.Contains(source, "{{") && !strings.Contains(source, "{%")) {
		return source, nil
	}
	return decodeSource(req.Path, req.Source)
}

func newRendering(env *job.Env, req Request) *rendering {
	if req.Saltenv == "" {
		req.Saltenv = env.DefaultSaltenv()
	}
	return &rendering{Request: req, env: env}
}

func (r *rendering) sourceContent(text string) content {
	return content{value: text, origin: func(line int) Position { return positionIn(r.Path, text, line) }}
}

func (r *rendering) pipeline(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "#!") && !strings.HasPrefix(first, "#!/") {
		return strings.TrimSpace(first[2:])
	}
	for _, pipeline := range []string{r.Default, r.env.Config.Text("renderer")} {
		if pipeline != "" {
			return pipeline
		}
	}
	return "jinja|yaml"
}

func (r *rendering) run(ctx context.Context, pipeline string, current content) (content, error) {
	if format, ok := strings.CutSuffix(pipeline, "_jinja"); ok {
		pipeline = "jinja|" + format
	}
	for part := range strings.SplitSeq(pipeline, "|") {
		name, options, _ := strings.Cut(strings.TrimSpace(part), " ")
		next, err := r.stage(name)
		if err == nil {
			current, err = next(ctx, r, current, strings.TrimSpace(options))
		}
		if err != nil {
			return content{}, err
		}
	}
	return current, nil
}

func (r *rendering) stage(name string) (stage, error) {
	allowed := r.env.Config.Strings("renderer_whitelist")
	if len(allowed) > 0 && !slices.Contains(allowed, name) || slices.Contains(r.env.Config.Strings("renderer_blacklist"), name) {
		return nil, r.errorf("The renderer '%s' is disallowed by configuration", name)
	}
	if found := stageNamed(name); found != nil {
		return found, nil
	}
	return nil, r.errorf("The renderer '%s' is not available", name)
}

// errorf reports a fault in the pipeline itself.
func (r *rendering) errorf(format string, operands ...any) error {
	return &Error{File: r.Path, Line: 1, Message: fmt.Sprintf(format, operands...)}
}

// textOf returns the input of a stage that reads text.
func (r *rendering) textOf(in content, stageName string) (string, error) {
	text, ok := in.value.(string)
	if !ok || in.origin == nil {
		return "", r.errorf("The renderer '%s' reads text, but the one before it gives a %s", stageName, value.TypeName(in.value))
	}
	return text, nil
}
