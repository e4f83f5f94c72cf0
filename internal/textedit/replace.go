package textedit

import (
	"cmp"
	"errors"
	"strings"

	"natron/internal/args"
	"natron/internal/diff"
	"natron/internal/pyre"
	"natron/internal/value"
)

// Replace replaces what a pattern matches.
type Replace struct {
	Pattern           string       `arg:"pattern,required" doc:"A Python regular expression."`
	Repl              string       `arg:"repl,required" doc:"The replacement, which may refer to groups."`
	Count             int          `arg:"count" doc:"The most matches to replace; 0 for all."`
	Flags             value.Value  `arg:"flags" default:"MULTILINE" doc:"The pattern's flags, as a number or names."`
	_                 args.Ignored `arg:"bufsize"`
	AppendIfNotFound  bool         `arg:"append_if_not_found" doc:"Add the text at the end if nothing matches."`
	PrependIfNotFound bool         `arg:"prepend_if_not_found" doc:"Add the text at the start if nothing matches."`
	NotFoundContent   *string      `arg:"not_found_content" doc:"The text to add; the replacement by default."`
	Backup            value.Value  `arg:"backup" default:".bak" doc:"The suffix of a copy of the old file, or False for none."`
	ShowChanges       bool         `arg:"show_changes,keyword" default:"true" doc:"False keeps the content out of the result."`
	IgnoreIfMissing   bool         `arg:"ignore_if_missing,keyword" doc:"Succeed if the file is missing."`
	BackslashLiteral  bool         `arg:"backslash_literal,keyword" doc:"Take backslashes in the replacement as they are."`
}

// Apply edits a file's text.
func (r *Replace) Apply(f *File) error {
	if r.AppendIfNotFound && r.PrependIfNotFound {
		return errors.New("Only one of append and prepend_if_not_found is permitted")
	}
	flags, err := pyre.ParseFlags(r.Flags)
	if err != nil {
		return err
	}
	re, err := pyre.Compile(r.Pattern, flags&^pyre.Unicode|pyre.ASCII) // Salt matches bytes
	if err != nil {
		return err
	}
	replacement := r.Repl
	if r.BackslashLiteral {
		replacement = strings.ReplaceAll(replacement, `\`, `\\`)
	}
	f.keepBackup(r.Backup)
	var replaced int
	if f.Text, replaced, err = re.Sub(replacement, f.Text, r.Count); err != nil || replaced > 0 {
		return err
	}
	switch addition := *cmp.Or(r.NotFoundContent, &r.Repl); {
	case !r.AppendIfNotFound && !r.PrependIfNotFound, hasLines(f.Text, addition, flags):
	case r.PrependIfNotFound:
		f.Prepend([]string{addition})
		if rest, unmarked := strings.CutPrefix(f.Text, addition+"\n"); unmarked {
			f.pieces = append([]string{addition + "\n"}, diff.Lines(rest)...)
		}
	default:
		f.Append([]string{addition})
		f.pieces = append(diff.Lines(strings.TrimSuffix(f.Text, addition+"\n")), addition+"\n")
	}
	return nil
}

func hasLines(text, lines string, flags pyre.Flags) bool {
	if flags&pyre.IgnoreCase != 0 {
		text, lines = strings.ToLower(text), strings.ToLower(lines)
	}
	text = "\n" + text + "\n"
	return strings.Contains(text, "\n"+lines+"\n") || strings.Contains(text, "\n"+lines+"\r\n")
}

// Comment comments lines out, or back in.
type Comment struct {
	Regex  string      `arg:"regex,required" doc:"A Python regular expression for the start of the lines, without the comment mark."`
	Char   string      `arg:"char" default:"#" doc:"The comment mark."`
	Backup value.Value `arg:"backup,keyword" default:".bak" doc:"The suffix of a copy of the old file, or False for none."`
}

// Unanchored returns the pattern without its ^ and $.
func (c *Comment) Unanchored() string {
	flags, pattern := c.split()
	return flags + strings.TrimSuffix(pattern, "$")
}

// split cuts leading flags such as (?i) off the pattern, and drops its ^.
func (c *Comment) split() (flags, pattern string) {
	if len(c.Regex) > 4 && c.Regex[:2] == "(?" && c.Regex[3] == ')' {
		flags = c.Regex[:4]
	}
	return flags, strings.TrimLeft(c.Regex[len(flags):], "^")
}

// Add puts the mark before each line that matches and lacks it.
func (c *Comment) Add(f *File) error {
	return c.edit(f, `(?!\s*`+pyre.Escape(c.Char)+`)`, func(line string) string { return c.Char + line })
}

// Remove takes the mark off each line that matches behind it.
func (c *Comment) Remove(f *File) error {
	return c.edit(f, `[ \t]*`+pyre.Escape(c.Char)+`\s*`, func(line string) string {
		marked := strings.TrimLeft(line, " \t")
		return line[:len(line)-len(marked)] + strings.TrimLeft(marked, c.Char)
	})
}

func (c *Comment) edit(f *File, prefix string, change func(line string) string) error {
	flags, pattern := c.split()
	re, err := pyre.Compile(flags+prefix+"(?:"+pattern+")", 0)
	if err != nil {
		return err
	}
	lines := diff.Lines(f.Text)
	for i, line := range lines {
		if match, err := re.Match(chomp(line) + "\n"); err != nil {
			return err
		} else if match != nil {
			lines[i] = change(line)
		}
	}
	f.Text = strings.Join(lines, "")
	f.keepBackup(c.Backup)
	return nil
}
