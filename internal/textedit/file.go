// Package textedit edits text files in memory, for the states and the functions alike. Each edit is
// the struct of its own arguments.
package textedit

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/diff"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/system/files"
	"natron/internal/value"
)

// MaxSize bounds a file that is edited.
const MaxSize = 1 << 30

// File is a file's text as it was read and as it has been edited.
type File struct {
	Path         string
	Before, Text string
	Missing      bool
	Perms        files.Perms // what Save changes of the owner and mode
	backupSuffix string
	pieces       []string // if set, Text as Salt's diff has it, with an addition of several lines as one
}

type notFoundError string

func (e notFoundError) Error() string { return string(e) + ": file not found" }
func (notFoundError) Unwrap() error   { return fs.ErrNotExist }

// Load reads a text file. For a missing one it returns an empty File along with fs.ErrNotExist.
func Load(path string) (*File, error) {
	if info, _ := files.Stat(path); info.Size > MaxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB, the most that can be edited", path, MaxSize>>20)
	}
	text, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Path: path, Missing: true}, notFoundError(path)
	}
	if err == nil && !diff.IsText(text) {
		err = fmt.Errorf("Cannot perform string replacements on a binary file: %s", path)
	}
	return &File{Path: path, Before: text, Text: text}, err
}

// Changed reports whether the text differs from what was read.
func (f *File) Changed() bool { return f.Text != f.Before }

// Report returns the diff, or only whether there is one.
func (f *File) Report(show bool) value.Value {
	if show && f.pieces != nil && f.Changed() {
		return diff.OfLines(diff.Lines(f.Before), f.pieces)
	} else if show {
		return diff.Unified(f.Before, f.Text)
	}
	return f.Changed()
}

// keepBackup has Save leave the old text beside the file, unless the suffix is false.
func (f *File) keepBackup(suffix value.Value) {
	if suffix == true {
		suffix = ".bak"
	}
	if value.Truth(suffix) {
		f.backupSuffix = value.Str(suffix)
	}
}

// Save writes what has changed.
func (f *File) Save(env *job.Env) error {
	if !f.Changed() && !f.Missing {
		return files.SetPerms(f.Path, f.Perms, true)
	}
	if added, ok := strings.CutPrefix(f.Text, f.Before); ok && !f.Missing && f.backupSuffix == "" && f.Perms == (files.Perms{}) {
		return files.Append(f.Path, added)
	}
	if resolved, err := filepath.EvalSymlinks(f.Path); err == nil && f.backupSuffix != "" {
		info, _ := files.Stat(f.Path)
		beside := f.Path
		if files.IsLink(f.Path) {
			beside = resolved
		}
		if err := files.WriteOverLink(env, beside+f.backupSuffix, strings.NewReader(f.Before), info.Perms()); err != nil {
			return err
		}
	}
	return files.WriteText(env, f.Path, f.Text, f.Perms)
}

// Search reports whether a pattern matches anywhere in the text.
func (f *File) Search(pattern string, flags pyre.Flags) (bool, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return false, err
	}
	match, err := re.Search(f.Text)
	return match != nil, err
}

// Lacking returns the texts that a test does not find in the file. Of a long list, those that are
// whole lines are found without a search each.
func (f *File) Lacking(texts []string, has func(text string) bool) []string {
	const few = 16
	rows := map[string]bool{}
	if len(texts) > few {
		for _, row := range f.Rows() {
			rows[row] = row != ""
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return rows[text] || has(text) })
}

// HasSpaced reports whether some whole lines are this text, however either is spaced.
func (f *File) HasSpaced(text string) bool {
	words := strings.Fields(text)
	if len(words) == 0 {
		return text == "" || strings.Contains("\n"+f.Text, "\n\n") || strings.HasSuffix(f.Text, "\n")
	}
	if slices.ContainsFunc(words[1:], func(word string) bool { return !strings.Contains(f.Text, word) }) {
		return false // many lines may start alike
	}
	for from := 0; ; {
		at := strings.Index(f.Text[from:], words[0])
		if at < 0 {
			return false
		}
		at += from
		lead := strings.TrimRight(f.Text[:at], spaces)
		if (lead == "" || lead == byteOrderMark || strings.HasSuffix(lead, "\n")) && isWordsToLineEnd(f.Text[at:], words) {
			return true
		}
		from = at + 1
	}
}

const (
	spaces        = " \t\r\f\v"
	byteOrderMark = "\uFEFF"
)

func isWordsToLineEnd(text string, words []string) bool {
	for _, word := range words {
		var found bool
		if text, found = strings.CutPrefix(strings.TrimLeft(text, spaces+"\n"), word); !found {
			return false
		}
	}
	text = strings.TrimLeft(text, spaces)
	return text == "" || text[0] == '\n'
}

// HasExactly reports whether the text is in the file, as itself or, as Salt has it, as a pattern.
func (f *File) HasExactly(text string) bool {
	found, _ := f.Search(text, pyre.Multiline)
	return found || strings.Contains(f.Text, text)
}

// Append adds lines at the end.
func (f *File) Append(lines []string) {
	if f.Text != "" && !strings.HasSuffix(f.Text, "\n") {
		f.Text += "\n"
	}
	f.Text += Terminated(lines)
}

// Prepend adds lines at the start, behind any byte order mark.
func (f *File) Prepend(lines []string) { f.insertFirst(Terminated(lines)) }

func (f *File) insertFirst(text string) {
	rest := strings.TrimPrefix(f.Text, byteOrderMark)
	f.Text = f.Text[:len(f.Text)-len(rest)] + text + rest
}

// Terminated returns lines with a newline after each.
func Terminated(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// SplitAll returns the lines of several texts, without their endings.
func SplitAll(texts []string) (lines []string) {
	for _, text := range texts {
		for line := range strings.Lines(text) {
			lines = append(lines, chomp(line))
		}
	}
	return lines
}

func chomp(line string) string { return strings.TrimRight(line, "\r\n") }

// ending returns a line's own ending, which may be none.
func ending(line string) string {
	if strings.HasSuffix(line, "\r\n") {
		return "\r\n"
	}
	return line[len(strings.TrimSuffix(line, "\n")):]
}
