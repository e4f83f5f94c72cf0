package renderer

import (
	"context"
	"errors"

	"natron/internal/python"
	"natron/internal/value"
)

// pythonStage gives what the file's run() returns.
func pythonStage(ctx context.Context, r *rendering, in content, _ string) (content, error) {
	source, err := r.textOf(in, "py")
	if err != nil {
		return content{}, err
	}
	if linter, ok := r.env.Functions.(interface{ HoldBack(what string) error }); ok {
		err := linter.HoldBack("the file's Python")
		return content{}, &Error{File: r.Path, Line: 1, Message: err.Error(), Err: err}
	}
	if written, _ := decodeSource(r.Path, r.Source); r.Guard != nil && source != written {
		return content{}, r.errorf("Python must come first in this file's pipeline, or untrusted data could become code")
	}
	variables := r.variables(ctx).Without("grains", "pillar", "opts")
	result, err := python.Call(ctx, r.env, python.Request{Operation: "render",
		Arguments: value.DictOf("path", r.Path, "source", source, "variables", variables, "template", !r.isData)})
	if raised, ok := errors.AsType[*python.Error](err); ok && raised.File == r.Path {
		return content{}, in.origin(raised.Line).Errorf("%s", raised.Message)
	} else if err != nil {
		return content{}, &Error{File: r.Path, Message: err.Error(), Err: err}
	}
	if result == nil && r.isData {
		result = &value.Dict{}
	}
	return content{value: result, origin: func(int) Position { return Position{File: r.Path} }}, nil
}

// pythonText renders a file template whose run() returns the text.
func (r *rendering) pythonText(ctx context.Context) (string, error) {
	source, err := decodeSource(r.Path, r.Source)
	if err != nil {
		return "", err
	}
	out, err := pythonStage(ctx, r, r.sourceContent(source), "")
	text, ok := out.value.(string)
	if err == nil && !ok {
		err = &Error{File: r.Path, Message: "run() must return text, not a " + value.TypeName(out.value)}
	}
	return text, err
}
