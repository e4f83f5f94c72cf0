// Package yaml reads YAML by Salt's rules and writes it as PyYAML does.
package yaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	syntax "go.yaml.in/yaml/v4"

	"natron/internal/value"
)

// Error reports text that is not valid YAML, or is past a limit.
type Error struct {
	Line    int // from 1; 0 if unknown
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Document is a parsed text that can say where its keys stand.
type Document struct {
	Value value.Value

	locator func() *locator
}

// Load returns the value of the one document in text, or nil if there is none. Errors are *Error.
func Load(text []byte) (value.Value, error) {
	if v, ok := loadQuickly(string(text)); ok {
		return v, nil
	}
	return loadFully(text)
}

func loadFully(text []byte) (value.Value, error) {
	root, err := parseTree(text)
	if err != nil || root == nil {
		return nil, err
	}
	return build(root)
}

// Parse is Load for callers that report lines. The document keeps text, which must not change.
func Parse(text []byte) (*Document, error) {
	v, err := Load(text)
	if err != nil {
		return nil, err
	}
	// Lines are wanted only for a message, so the tree is made again then instead of being kept.
	return &Document{Value: v, locator: sync.OnceValue(func() *locator {
		root, _ := parseTree(text)
		return &locator{root: root}
	})}, nil
}

// Locate returns the line of the deepest part of a path of keys and list indexes that exists, or 0.
func (d *Document) Locate(path ...value.Value) int { return d.locator().line(path) }

func parseTree(text []byte) (*syntax.Node, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	decoder := syntax.NewDecoder(bytes.NewReader(text))
	var document, next syntax.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if fault, ok := errors.AsType[*syntax.LoadError](err); ok && fault.Message == misplacedValue {
		return parseDedented(text, syntaxError(text, err))
	} else if err != nil {
		return nil, syntaxError(text, err)
	}
	if err := decoder.Decode(&next); err == nil {
		return nil, &Error{Line: next.Line, Message: "expected a single document in the stream, but found another document"}
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(text, err)
	}
	if document.Kind != syntax.DocumentNode {
		return &document, nil
	}
	return document.Content[0], nil
}

func syntaxError(text []byte, err error) error {
	if line := firstLineNotUTF8(text); line > 0 {
		return &Error{Line: line, Message: "the text is not UTF-8"}
	}
	var load *syntax.LoadError
	if !errors.As(err, &load) {
		return &Error{Message: err.Error()}
	}
	message := load.Message
	if load.ContextMsg != "" {
		message += " " + load.ContextMsg
	}
	if lineStartsWithTab(text, load.Mark.Line) {
		message = "Illegal tab character: " + message
	}
	return &Error{Line: load.Mark.Line, Message: message}
}

func firstLineNotUTF8(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return number
		}
	}
	return 0
}

func lineStartsWithTab(text []byte, number int) bool {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t"))
		}
	}
	return false
}
