package output

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type color string

const (
	red          color = "\x1b[0;31m"
	green        color = "\x1b[0;32m"
	blue         color = "\x1b[0;34m"
	magenta      color = "\x1b[0;35m"
	cyan         color = "\x1b[0;36m"
	lightRed     color = "\x1b[0;1;31m"
	lightGreen   color = "\x1b[0;1;32m"
	lightYellow  color = "\x1b[0;1;33m"
	lightBlue    color = "\x1b[0;1;34m"
	lightMagenta color = "\x1b[0;1;35m"
	reset              = "\x1b[0;0m"
)

// page is text for people. Everything written through it is cleaned of control characters.
type page struct {
	strings.Builder
	color, terminal bool
}

func (p *page) blank() *page { return &page{color: p.color, terminal: p.terminal} }

func (p *page) pad(width int) {
	for range width {
		p.WriteByte(' ')
	}
}

func (p *page) paint(c color, parts ...string) {
	if p.color {
		p.WriteString(string(c))
	}
	for _, part := range parts {
		p.WriteString(clean(part, p.terminal))
	}
	if p.color {
		p.WriteString(reset)
	}
}

func (p *page) line(indent int, c color, parts ...string) {
	p.pad(indent)
	p.paint(c, parts...)
	p.WriteByte('\n')
}

func (p *page) cleanForTerminal(text string) string {
	if p.terminal {
		return Clean(text)
	}
	return text
}

// Clean replaces each control character but newline and tab, so that text from a minion cannot
// steer the operator's terminal.
func Clean(text string) string { return clean(text, true) }

// clean keeps carriage returns in piped output, where they may be data.
func clean(text string, terminal bool) string {
	for i := range len(text) {
		if c := text[i]; c < ' ' && c != '\n' || c >= utf8.RuneSelf-1 {
			return strings.Map(func(r rune) rune {
				if unicode.IsControl(r) && r != '\n' && r != '\t' && (terminal || r != '\r') {
					return '?'
				}
				return r
			}, text)
		}
	}
	return text
}

// splitLines is Python's splitlines for the line ends that results really hold.
func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
