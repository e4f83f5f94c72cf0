package textedit

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"natron/internal/diff"
	"natron/internal/pyre"
	"natron/internal/value"
)

// Block keeps the text between two marker lines.
type Block struct {
	MarkerStart       string      `arg:"marker_start" default:"#-- start managed zone --" doc:"Text in the line that opens the block."`
	MarkerEnd         string      `arg:"marker_end" default:"#-- end managed zone --" doc:"Text in the line that closes the block."`
	Content           string      `arg:"content" doc:"The text of the block."`
	AppendIfNotFound  bool        `arg:"append_if_not_found" doc:"Add a missing block at the end."`
	PrependIfNotFound bool        `arg:"prepend_if_not_found" doc:"Add a missing block at the start."`
	Backup            value.Value `arg:"backup" default:".bak" doc:"The suffix of a copy of the old file, or False for none."`
	ShowChanges       bool        `arg:"show_changes,keyword" default:"true" doc:"False keeps the content out of the result."`
	AppendNewline     *bool       `arg:"append_newline,keyword" doc:"Whether a newline is added to the content; by default only if it lacks one."`
	InsertBeforeMatch string      `arg:"insert_before_match,keyword" doc:"Add a missing block before the first line that this matches."`
	InsertAfterMatch  string      `arg:"insert_after_match,keyword" doc:"Add a missing block after the first line that this matches."`
}

var errNoMarkers = errors.New("Cannot edit marked block. Markers were not found in file.")

// Apply edits a file's text.
func (b *Block) Apply(f *File) error {
	places := []bool{b.AppendIfNotFound, b.PrependIfNotFound, b.InsertBeforeMatch != "", b.InsertAfterMatch != ""}
	if len(slices.DeleteFunc(places, func(chosen bool) bool { return !chosen })) > 1 {
		return errors.New("Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and insert_after_match is permitted")
	}
	lines := diff.Lines(f.Text)
	newline := cmp.Or(ending(append(lines, "")[0]), "\n")
	body := strings.NewReplacer("\r\n", newline, "\n", newline).Replace(b.Content)
	if *cmp.Or(b.AppendNewline, new(!strings.HasSuffix(b.Content, "\n"))) {
		body += newline
	}
	f.keepBackup(b.Backup)
	text, found, err := b.refill(lines, body, newline)
	if found || err != nil {
		f.Text = cmp.Or(text, f.Text)
		return err
	}
	return b.insert(f, lines, b.MarkerStart+newline+body+chomp(b.MarkerEnd)+newline, newline)
}

func (b *Block) refill(lines []string, body, newline string) (text string, found bool, err error) {
	var out strings.Builder
	inside := false
	for _, line := range lines {
		end := strings.Index(line, b.MarkerEnd)
		opens := strings.Contains(line, b.MarkerStart)
		switch {
		case inside && end >= 0 && (!opens || len(b.MarkerEnd) >= len(b.MarkerStart)):
			out.WriteString(body + chomp(line[end:]) + newline)
			inside, found = false, true
		case opens || !inside:
			out.WriteString(line)
			inside = opens
		}
	}
	if inside {
		return "", false, errors.New("Unterminated marked block. End of file reached before marker_end.")
	}
	return out.String(), found, nil
}

func (b *Block) insert(f *File, lines []string, block, newline string) error {
	at, err := len(lines), error(nil)
	switch {
	case b.PrependIfNotFound:
		f.insertFirst(block)
		return nil
	case b.InsertBeforeMatch != "":
		at, err = firstMatch(lines, b.InsertBeforeMatch)
	case b.InsertAfterMatch != "":
		at, err = firstMatch(lines, b.InsertAfterMatch)
		at++
	case !b.AppendIfNotFound:
		err = errNoMarkers
	}
	if err != nil {
		return err
	}
	if at > 0 && ending(lines[at-1]) == "" {
		block = newline + block
	}
	f.Text = strings.Join(slices.Insert(lines, at, block), "")
	return nil
}

func firstMatch(lines []string, pattern string) (int, error) {
	re, err := pyre.Compile(pattern, 0)
	for i := 0; err == nil && i < len(lines); i++ {
		var match *pyre.Match
		if match, err = re.Search(lines[i]); match != nil {
			return i, nil
		}
	}
	return 0, cmp.Or(err, errNoMarkers)
}
