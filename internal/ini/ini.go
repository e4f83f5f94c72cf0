// Package ini edits INI files, keeping their comments and writing them in Salt's layout.
package ini

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// File is an INI file. The options before any heading are the section "".
type File struct {
	sections  []*section
	byName    map[string]*section
	separator string
	newline   string
	mark      string // a byte order mark, if the file had one
}

type section struct {
	name    string
	entries []entry
	lookups int
	index   map[string]int // the last entry of each key; made only once there have been many lookups
}

// find returns the place of a key's last entry, which is the one that counts, or -1.
func (s *section) find(key string) int {
	const many = 16
	if s.lookups++; s.lookups > many && s.index == nil {
		s.index = map[string]int{}
		for i, e := range s.entries {
			s.index[e.key] = i
		}
	}
	if at, found := s.index[key]; found {
		return at
	}
	for i := len(s.entries) - 1; i >= 0 && s.index == nil; i-- {
		if s.entries[i].key == key {
			return i
		}
	}
	return -1
}

// entry is an option, or without a key any other line.
type entry struct{ key, text string }

// Load reads a file. A missing one is empty.
func Load(path, separator string) (*File, error) {
	text, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return Parse(text, separator), err
}

// Parse reads INI text, in which anything is allowed.
func Parse(text, separator string) *File {
	f := &File{byName: map[string]*section{}, separator: separator, newline: "\n"}
	if rest, marked := strings.CutPrefix(text, "\uFEFF"); marked {
		text, f.mark = rest, "\uFEFF"
	}
	if strings.Contains(text, "\r\n") {
		f.newline = "\r\n"
	}
	current, indent := f.section("", true), 0
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		bare, last := strings.TrimSpace(line), len(current.entries)-1
		depth := len(line) - len(strings.TrimLeft(line, " \t"))
		key, rest, isOption := strings.Cut(line[depth:], separator)
		switch {
		case len(bare) > 2 && bare[0] == '[' && bare[len(bare)-1] == ']':
			current, indent = f.section(bare[1:len(bare)-1], true), 0
		case bare == "" || bare[0] == '#' || bare[0] == ';':
			current.entries = append(current.entries, entry{text: line})
		case depth > indent && last >= 0 && current.entries[last].key != "":
			current.entries[last].text += "\n" + line
		case isOption && strings.TrimSpace(key) != "":
			current.entries, indent = append(current.entries, entry{strings.TrimSpace(key), strings.TrimLeft(rest, " \t")}), depth
		default:
			current.entries = append(current.entries, entry{text: line})
		}
	}
	for _, s := range f.sections {
		s.trimBlankLines()
	}
	return f
}

func (s *section) trimBlankLines() {
	blank := func(e entry) bool { return e.key == "" && strings.TrimSpace(e.text) == "" }
	for len(s.entries) > 0 && blank(s.entries[0]) {
		s.entries = s.entries[1:]
	}
	for len(s.entries) > 0 && blank(s.entries[len(s.entries)-1]) {
		s.entries = s.entries[:len(s.entries)-1]
	}
}

func (f *File) section(name string, create bool) *section {
	if known := f.byName[name]; known != nil {
		return known
	}
	added := &section{name: name}
	if create {
		f.sections, f.byName[name] = append(f.sections, added), added
	}
	return added
}

// Has reports whether there is a section of this name.
func (f *File) Has(name string) bool { return f.byName[name] != nil }

// Section returns a section's options.
func (f *File) Section(name string) *value.Dict {
	options := &value.Dict{}
	for _, e := range f.section(name, false).entries {
		if e.key != "" {
			options.Set(e.key, e.text)
		}
	}
	return options
}

// Option returns an option's text, or nil.
func (f *File) Option(name, key string) value.Value {
	s := f.section(name, false)
	if at := s.find(key); at >= 0 && key != "" {
		return s.entries[at].text
	}
	return nil
}

// Dict returns the options outside any section, and a dict for each section.
func (f *File) Dict() *value.Dict {
	all := f.Section("")
	for _, s := range f.sections[1:] {
		all.Set(s.name, f.Section(s.name))
	}
	return all
}

// Update sets options, given as Dict returns them, and returns what changed.
func (f *File) Update(wanted *value.Dict) *value.Dict {
	changes := &value.Dict{}
	for name, v := range wanted.Named() {
		options, isSection := v.(*value.Dict)
		if !isSection {
			f.set(f.sections[0], name, v, changes)
			continue
		}
		isNew, inner := !f.Has(name), &value.Dict{}
		s := f.section(name, true)
		for key, option := range options.Named() {
			f.set(s, key, option, inner)
		}
		if isNew {
			changes.Set(name, Change(nil, f.Section(name)))
		} else if inner.Len() > 0 {
			changes.Set(name, inner)
		}
	}
	return changes
}

// Change is how the change of an option or section is reported.
func Change(before, after value.Value) *value.Dict {
	return value.DictOf("before", before, "after", after)
}

func (f *File) set(s *section, key string, v value.Value, changes *value.Dict) {
	wanted, at := entry{key, value.Str(v)}, s.find(key)
	if at >= 0 {
		if old := s.entries[at]; old != wanted {
			changes.Set(key, Change(old.text, wanted.text))
		}
		s.entries[at] = wanted
		return
	}
	changes.Set(key, Change(nil, wanted.text))
	if at = f.commentedOut(s, key); at < 0 {
		at, s.entries = len(s.entries), append(s.entries, entry{})
	}
	if s.entries[at] = wanted; s.index != nil {
		s.index[key] = at
	}
}

// commentedOut returns the place of a comment that would set a key, or -1.
func (f *File) commentedOut(s *section, key string) int {
	return slices.IndexFunc(s.entries[:s.find("")+1], func(e entry) bool {
		if e.key != "" {
			return false
		}
		name, _, ok := strings.Cut(strings.TrimLeft(e.text, "#"), f.separator)
		return ok && strings.TrimSpace(name) == key
	})
}

// RemoveOption returns the value that the option had, or nil.
func (f *File) RemoveOption(name, key string) value.Value {
	old, s := f.Option(name, key), f.section(name, false)
	s.entries = slices.DeleteFunc(s.entries, func(e entry) bool { return e.key == key && key != "" })
	s.trimBlankLines()
	s.index, s.lookups = nil, 0
	return old
}

// RemoveSection returns the options that the section had, or nil if there was none.
func (f *File) RemoveSection(name string) *value.Dict {
	if name == "" || !f.Has(name) {
		return nil
	}
	old := f.Section(name)
	delete(f.byName, name)
	f.sections = slices.DeleteFunc(f.sections, func(s *section) bool { return s.name == name })
	return old
}

// String returns the file's text.
func (f *File) String() string {
	separator := " " + f.separator + " "
	if f.separator == " " {
		separator = " "
	}
	var out strings.Builder
	for _, s := range f.sections {
		if s.name != "" {
			out.WriteString("\n[" + s.name + "]\n")
		}
		for _, e := range s.entries {
			if e.key != "" {
				out.WriteString(e.key + separator)
			}
			out.WriteString(e.text + "\n")
		}
	}
	return f.mark + strings.ReplaceAll(strings.TrimPrefix(out.String(), "\n"), "\n", f.newline)
}

// Save writes the file.
func (f *File) Save(env *job.Env, path string) error {
	return files.WriteText(env, path, f.String(), files.Perms{})
}
