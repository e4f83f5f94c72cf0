package renderer

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"natron/internal/value"
	"natron/internal/yaml"
)

const byteOrderMark = "\uFEFF"

// decodeSource returns a file as text, without a byte order mark and with Unix line ends.
func decodeSource(path string, source []byte) (string, error) {
	text := strings.TrimPrefix(string(source), byteOrderMark)
	if !utf8.ValidString(text) {
		line := 0
		for content := range strings.Lines(text) {
			if line++; !utf8.ValidString(content) {
				break
			}
		}
		return "", &Error{File: path, Line: line, Message: "The file is not UTF-8 text; save it as UTF-8"}
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}

// withoutShebang drops a #! line, and says how many lines that was.
func withoutShebang(text string) (rest string, dropped int) {
	if !strings.HasPrefix(text, "#!") {
		return text, 0
	}
	_, rest, _ = strings.Cut(text, "\n")
	return rest, 1
}

func textStage(_ context.Context, r *rendering, in content, _ string) (content, error) {
	text, err := r.textOf(in, "text")
	text, dropped := withoutShebang(text)
	return content{value: text, origin: func(line int) Position { return in.origin(line + dropped) }}, err
}

func jsonStage(_ context.Context, r *rendering, in content, _ string) (content, error) {
	text, err := r.textOf(in, "json")
	text, dropped := withoutShebang(text)
	if err != nil || strings.TrimSpace(text) == "" {
		return content{value: &value.Dict{}}, err
	}
	data, err := value.ParseJSON([]byte(text))
	if fault, ok := errors.AsType[*value.JSONError](err); ok {
		err = in.origin(fault.Line+dropped).Errorf("Invalid JSON: %v", fault.Err)
	}
	return content{value: data}, err
}

func yamlStage(_ context.Context, r *rendering, in content, _ string) (content, error) {
	text, err := r.textOf(in, "yaml")
	if err != nil {
		return content{}, err
	}
	document, err := yaml.Parse([]byte(text))
	if fault, ok := errors.AsType[*yaml.Error](err); ok {
		err = in.origin(fault.Line).Errorf("%s", fault.Message)
	}
	if err != nil || !value.Truth(document.Value) {
		return content{value: &value.Dict{}}, err
	}
	MarkOrdered(document.Value)
	locate := func(path []value.Value) Position { return in.origin(document.Locate(path...)) }
	return content{value: document.Value, locate: locate}, nil
}

// MarkOrdered marks every dict within v as one from an SLS or pillar file.
func MarkOrdered(v value.Value) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items {
			MarkOrdered(item)
		}
	case *value.Dict:
		v.Ordered = true
		for _, item := range v.All() {
			MarkOrdered(item)
		}
	}
}
