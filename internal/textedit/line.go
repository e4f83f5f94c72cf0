package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"natron/internal/pyre"
)

// Line inserts, replaces or deletes one line.
type Line struct {
	Content     *string `arg:"content" doc:"The line."`
	Match       string  `arg:"match" doc:"A regular expression or a text in the line to replace or delete; the content by default."`
	Mode        string  `arg:"mode" doc:"ensure, insert, replace or delete."`
	Location    string  `arg:"location" doc:"start or end: where to insert."`
	Before      string  `arg:"before" doc:"A regular expression or a text in the line that follows."`
	After       string  `arg:"after" doc:"A regular expression or a text in the line that comes first."`
	ShowChanges bool    `arg:"show_changes" default:"true" doc:"False keeps the content out of the result."`
	Backup      bool    `arg:"backup" doc:"Keep a dated copy of the old file beside it."`
	Quiet       bool    `arg:"quiet" doc:"The function returns False for a missing file, in place of failing."`
	Indent      bool    `arg:"indent" default:"true" doc:"Indent the line like its neighbour."`
}

// Apply edits a file's text.
func (l *Line) Apply(f *File) (err error) {
	mode := strings.ToLower(l.Mode)
	if mode != "delete" && mode != "" && l.Content == nil {
		return errors.New("Content can only be empty if mode is ['delete']")
	}
	var lines []string // after a final newline comes an empty line
	if f.Text != "" {
		lines = strings.SplitAfter(f.Text, "\n")
	}
	switch mode {
	case "":
		err = errors.New("Mode was not defined. How to process the file?")
	case "delete", "replace":
		lines, err = l.change(lines, mode == "delete")
	case "insert", "ensure":
		lines, err = l.add(lines, mode == "ensure")
	default:
		err = fmt.Errorf(`Unknown mode: "%s"`, mode)
	}
	if err != nil {
		return err
	}
	for i := 0; i+1 < len(lines); i++ {
		if ending(lines[i]) == "" { // a new line ends as its neighbour does
			neighbour := lines[max(i-1, 1-i)]
			lines[i] = strings.TrimRight(lines[i], spaces) + cmp.Or(ending(neighbour), "\n")
		}
	}
	f.Text, f.pieces = strings.Join(lines, ""), slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	if l.Backup {
		f.keepBackup(time.Now().Format(".2006-01-02-15-04-05"))
	}
	return nil
}

// matching returns the indexes of the first few lines that hold a pattern, or its very text.
func matching(lines []string, pattern string, most int) (indexes []int, err error) {
	if pattern == "" {
		return nil, nil
	}
	re, err := pyre.Compile(pattern, pyre.DotAll)
	if err != nil {
		return nil, err
	}
	for i, line := range lines {
		if len(indexes) == most {
			break
		}
		match, err := re.Search(line)
		if err != nil {
			return nil, err
		}
		if match != nil || strings.Contains(line, pattern) {
			indexes = append(indexes, i)
		}
	}
	return indexes, nil
}

func (l *Line) indentedLike(neighbour string) string {
	if !l.Indent {
		return *l.Content
	}
	return neighbour[:len(neighbour)-len(strings.TrimLeft(neighbour, " \t"))] + strings.TrimLeft(*l.Content, spaces+"\n")
}

// height returns how many lines the content has.
func (l *Line) height() int { return strings.Count(strings.TrimSpace(*l.Content), "\n") + 1 }

// isAt reports whether what starts at an index is already the content.
func (l *Line) isAt(lines []string, i int) bool {
	if i < 0 || i >= len(lines) || lines[i] == "" {
		return false
	}
	return strings.TrimRight(strings.Join(lines[i:min(i+l.height(), len(lines))], ""), spaces+"\n") == strings.TrimRight(l.indentedLike(lines[i]), spaces+"\n")
}

func (l *Line) change(lines []string, remove bool) ([]string, error) {
	pattern := l.Match
	if pattern == "" && l.Before == "" && l.After == "" && l.Content != nil {
		pattern = *l.Content
	}
	found, err := matching(lines, pattern, 1)
	if len(found) == 0 {
		return lines, err
	}
	if first := lines[found[0]]; remove {
		return slices.DeleteFunc(lines, func(line string) bool { return line == first }), nil
	}
	lines[found[0]] = l.indentedLike(lines[found[0]])
	return lines, nil
}

// anchor returns the index of the only line that matches, or -1 if none does.
func anchor(lines []string, pattern, name string) (int, error) {
	found, err := matching(lines, pattern, 2)
	if len(found) > 1 {
		err = fmt.Errorf(`Found more than expected occurrences in "%s" expression`, name)
	}
	return append(found, -1)[0], err
}

func (l *Line) add(lines []string, ensure bool) ([]string, error) {
	if l.Location != "" && !ensure {
		return l.addAtEdge(lines)
	}
	after, afterErr := anchor(lines, l.After, "after")
	before, beforeErr := anchor(lines, l.Before, "before")
	switch {
	case afterErr != nil || beforeErr != nil:
		return nil, cmp.Or(afterErr, beforeErr)
	case ensure && after >= 0 && before >= 0:
		return l.ensureBetween(lines, after, before)
	case before >= 0 && l.isAt(lines, before-l.height()), before < 0 && after >= 0 && l.isAt(lines, after+1):
		return lines, nil
	case before > 0 && ensure:
		return slices.Insert(lines, before, l.indentedLike(lines[before-1])), nil
	case before >= 0:
		return slices.Insert(lines, before, l.indentedLike(lines[before])), nil
	case after >= 0:
		return slices.Insert(lines, after+1, l.indentedLike(lines[after])), nil
	case ensure:
		return nil, errors.New("Wrong conditions? Unable to ensure line without knowing where to put it before and/or after.")
	case l.Before == "" && l.After == "":
		return nil, errors.New(`On insert either "location" or "before/after" conditions are required.`)
	}
	return nil, errors.New("Neither before or after was found in file")
}

func (l *Line) addAtEdge(lines []string) ([]string, error) {
	last := len(lines) - 1
	switch {
	case l.Location == "start" && l.isAt(lines, 0), l.Location == "end" && (l.isAt(lines, last+1-l.height()) || last > 0 && lines[last] == "" && l.isAt(lines, last-l.height())):
		return lines, nil
	case l.Location == "start" && last < 0:
		return []string{*l.Content + "\n"}, nil
	case l.Location == "start":
		return slices.Insert(lines, 0, chomp(*l.Content)), nil
	case l.Location != "end":
		return nil, fmt.Errorf(`Unknown location: "%s"`, l.Location)
	case last < 0:
		return []string{*l.Content}, nil
	}
	return append(lines, l.indentedLike(lines[last])), nil
}

func (l *Line) ensureBetween(lines []string, after, before int) ([]string, error) {
	switch content := l.indentedLike(lines[after]); before - after {
	case 1:
		return slices.Insert(lines, before, content), nil
	case 2:
		lines[after+1] = content
		return lines, nil
	}
	if slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(*l.Content) }) {
		return lines, nil
	}
	return nil, errors.New(`Found more than one line between boundaries "before" and "after".`)
}
