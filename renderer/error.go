package renderer

import (
	"fmt"
	"strings"
)

// Position is a line of a template. Line is 0 if only the file is known.
type Position struct {
	File       string
	Line       int
	SourceLine string
}

// String returns file:line.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an error at the position.
func (p Position) Errorf(format string, operands ...any) *Error {
	return &Error{File: p.File, Line: p.Line, SourceLine: p.SourceLine, Message: fmt.Sprintf(format, operands...)}
}

func positionIn(file, source string, line int) Position {
	position := Position{File: file, Line: line}
	for text := range strings.Lines(source) {
		if line--; line == 0 {
			position.SourceLine = strings.TrimRight(text, "\r\n")
			break
		}
	}
	return position
}

// Error is a fault in a file that was being rendered. Both its message and its source line may
// hold secrets if the file is pillar.
type Error struct {
	File       string
	Line       int
	SourceLine string
	Message    string
	Err        error // the failure of a function or of the file server, if that was the cause
}

// maxQuotedLine bounds the source line in a message.
const maxQuotedLine = 200

func (e *Error) Error() string {
	message := e.Message
	if e.File != "" {
		message = Position{File: e.File, Line: e.Line}.String() + ": " + message
	}
	if quoted := strings.TrimSpace(e.SourceLine); quoted != "" {
		message += fmt.Sprintf("\n    %.*s", maxQuotedLine, quoted)
	}
	return message
}

func (e *Error) Unwrap() error { return e.Err }
