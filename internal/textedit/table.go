package textedit

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// LoadOrEmpty is Load for a file that need not exist yet.
func LoadOrEmpty(path string) (*File, error) {
	file, err := Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	return file, err
}

// Rows returns the lines of a system table, without their ends or a byte order mark.
func (f *File) Rows() (rows []string) {
	for line := range strings.Lines(strings.TrimPrefix(f.Text, byteOrderMark)) {
		rows = append(rows, strings.TrimRight(line, "\r\n"))
	}
	return rows
}

// RowsWith returns the rows that hold some text. It is far quicker than Rows, which matters when
// each of many states looks for its own row in one file.
func (f *File) RowsWith(text string) (rows []string) {
	for rest := strings.TrimPrefix(f.Text, byteOrderMark); rest != ""; {
		at := strings.Index(rest, text)
		if at < 0 {
			break
		}
		var row string
		row, rest, _ = strings.Cut(rest[strings.LastIndexByte(rest[:at], '\n')+1:], "\n")
		rows = append(rows, chomp(row))
	}
	return rows
}

// SetRows replaces the text.
func (f *File) SetRows(rows []string) {
	if f.Text = strings.Join(rows, "\n"); len(rows) > 0 {
		f.Text += "\n"
	}
}

// PutRow replaces the first row that matches and drops the other matches, or else adds the row at
// the end. An empty row only drops. It reports whether any row matched.
func (f *File) PutRow(row string, matches func(row string) bool) (found bool) {
	var rows []string
	for _, old := range f.Rows() {
		if !matches(old) {
			rows = append(rows, old)
			continue
		}
		if !found && row != "" {
			rows = append(rows, row)
		}
		found = true
	}
	if !found && row != "" {
		rows = append(rows, row)
	}
	if found || row != "" {
		f.SetRows(rows)
	}
	return found
}

// OneLine refuses text that would add a row of its own to a table.
func OneLine(texts ...string) error {
	for _, text := range texts {
		if strings.ContainsAny(text, "\r\n\x00") {
			return fmt.Errorf("%q has to be a single line", text)
		}
	}
	return nil
}
