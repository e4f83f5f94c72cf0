package repos

import (
	"slices"
	"strings"

	"natron/internal/textedit"
	"natron/internal/value"
)

// entry is one type, URI and suite of apt's sources.
type entry struct {
	kind, uri, suite string
	components       []string
	options          []string // each key=value, as in the one-line format
	comment          string
	disabled         bool
	further          []string // a stanza's lines that have no place above
}

// block is a line of a .list file or a stanza of a .sources file. It keeps its text until it is edited.
type block struct {
	text    string
	entries []entry
	edited  bool
}

// sourceFile is a file of either format.
type sourceFile struct {
	*textedit.File
	blocks []*block
}

func (f *sourceFile) isDeb822() bool { return strings.HasSuffix(f.Path, ".sources") }

func loadSources(path string) (*sourceFile, error) {
	text, err := textedit.LoadOrEmpty(path)
	if err != nil {
		return nil, err
	}
	f, rows := &sourceFile{File: text}, text.Rows()
	for len(rows) > 0 {
		b, length := &block{}, 1
		if !f.isDeb822() {
			if e, ok := parseLine(rows[0]); ok {
				b.entries = []entry{e}
			}
		} else {
			for length < len(rows) && strings.TrimSpace(rows[length-1]) != "" {
				length++
			}
			b.entries = parseStanza(slices.Clone(rows[:length]))
		}
		b.text, rows = strings.Join(rows[:length], "\n")+"\n", rows[length:]
		f.blocks = append(f.blocks, b)
	}
	return f, nil
}

func (f *sourceFile) render() {
	f.Text = ""
	for _, b := range f.blocks {
		if !b.edited {
			f.Text += b.text
			continue
		}
		for _, e := range b.entries {
			if !f.isDeb822() {
				f.Text += e.line() + "\n"
			} else if f.Text == "" || strings.HasSuffix(f.Text, "\n\n") {
				f.Text += e.stanza() + "\n"
			} else {
				f.Text += "\n" + e.stanza() + "\n"
			}
		}
	}
}

func parseLine(line string) (e entry, ok bool) {
	line, e.disabled = strings.CutPrefix(strings.TrimSpace(line), "#")
	line, e.comment, _ = strings.Cut(line, "#")
	if head, rest, found := strings.Cut(line, "["); found && len(strings.Fields(head)) == 1 {
		options, tail, _ := strings.Cut(rest, "]")
		line, e.options = head+" "+tail, strings.Fields(options)
	}
	words := strings.Fields(line)
	if len(words) < 3 || words[0] != "deb" && words[0] != "deb-src" || !strings.Contains(words[1], ":") {
		return e, false
	}
	e.kind, e.uri, e.suite, e.components, e.comment = words[0], words[1], words[2], words[3:], strings.TrimSpace(e.comment)
	return e, true
}

func (e entry) line() string {
	words := []string{e.kind}
	if e.disabled {
		words = []string{"#", e.kind}
	}
	if len(e.options) > 0 {
		words = append(words, "["+strings.Join(e.options, " ")+"]")
	}
	if words = append(append(words, e.uri, e.suite), e.components...); e.comment != "" {
		words = append(words, "#", e.comment)
	}
	return strings.Join(words, " ")
}

// optionFields pairs the options of the one-line format with their fields in a stanza.
func optionFields() [][2]string {
	return [][2]string{
		{"arch", "Architectures"}, {"signed-by", "Signed-By"}, {"trusted", "Trusted"}, {"lang", "Languages"}, {"target", "Targets"},
		{"by-hash", "By-Hash"}, {"pdiffs", "PDiffs"}, {"allow-insecure", "Allow-Insecure"}, {"check-valid-until", "Check-Valid-Until"},
	}
}

func parseStanza(rows []string) (entries []entry) {
	var common entry
	fields := map[string][]string{}
	for i, row := range rows {
		key, text, _ := strings.Cut(row, ":")
		key = strings.ToLower(key)
		continued := i+1 < len(rows) && strings.HasPrefix(rows[i+1], " ") // as by a key that is written out
		option := slices.IndexFunc(optionFields(), func(pair [2]string) bool { return strings.EqualFold(pair[1], key) })
		switch {
		case slices.Contains([]string{"types", "uris", "suites", "components", "enabled"}, key):
			for _, more := range rows[i+1:] {
				if !strings.HasPrefix(more, " ") {
					break
				}
				text, rows[slices.Index(rows, more)] = text+more, ""
			}
			fields[key] = strings.Fields(text)
		case option >= 0 && !continued:
			common.options = append(common.options, optionFields()[option][0]+"="+strings.Join(strings.Fields(text), ","))
		case strings.TrimSpace(row) != "":
			common.further = append(common.further, row)
		}
	}
	common.components, common.disabled = fields["components"], slices.Contains(fields["enabled"], "no")
	for _, common.kind = range fields["types"] {
		for _, common.uri = range fields["uris"] {
			for _, common.suite = range fields["suites"] {
				entries = append(entries, common)
			}
		}
	}
	return entries
}

func (e entry) stanza() string {
	lines := []string{"Types: " + e.kind, "URIs: " + e.uri, "Suites: " + e.suite}
	if len(e.components) > 0 {
		lines = append(lines, "Components: "+strings.Join(e.components, " "))
	}
	for _, pair := range optionFields() {
		if text := e.option(pair[0]); text != "" {
			lines = append(lines, pair[1]+": "+strings.ReplaceAll(text, ",", " "))
		}
	}
	if e.disabled {
		lines = append(lines, "Enabled: no")
	}
	return strings.Join(append(lines, e.further...), "\n") + "\n"
}

func (e entry) option(key string) string {
	for _, option := range e.options {
		if text, found := strings.CutPrefix(option, key+"="); found {
			return text
		}
	}
	return ""
}

func (e *entry) setOption(key, text string) {
	if text != "" && text != e.option(key) {
		e.options = append(slices.DeleteFunc(slices.Clone(e.options), func(option string) bool { return strings.HasPrefix(option, key+"=") }), key+"="+text)
	}
}

// overlaps reports whether two entries name some of the same indexes.
func (e entry) overlaps(other entry) bool {
	return e.kind == other.kind && strings.TrimRight(e.uri, "/") == strings.TrimRight(other.uri, "/") && e.suite == other.suite &&
		(len(other.components) == 0 || slices.ContainsFunc(other.components, func(c string) bool { return slices.Contains(e.components, c) }))
}

func (e entry) describe(path string) *value.Dict {
	return value.DictOf("file", path, "comps", value.ListFrom(e.components), "disabled", e.disabled, "dist", e.suite, "type", e.kind, "uri", e.uri,
		"line", e.line(), "architectures", value.ListFrom(commaList(e.option("arch"))), "signedby", e.option("signed-by"))
}

func commaList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func sameWords(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
