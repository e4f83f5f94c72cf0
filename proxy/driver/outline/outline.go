// Package outline reads configurations whose indentation shows their sections, as those of IOS and FRR
// do, and works out what turns one into another.
package outline

import (
	"slices"
	"strings"

	"natron/internal/diff"
	"natron/proxy/driver"
)

// Line is one command of a text. A banner is one command of several lines.
type Line struct {
	Text   string
	Number int
	indent int
}

// Lines returns the commands of a text, without comments.
func Lines(text string) (lines []Line) {
	raw := strings.Split(text, "\n")
	for i := 0; i < len(raw); i++ {
		spaced := strings.ReplaceAll(raw[i], "\t", " ")
		line := Line{Text: strings.TrimSpace(spaced), Number: i + 1, indent: len(spaced) - len(strings.TrimLeft(spaced, " "))}
		if line.Text == "" || line.Text[0] == '!' || line.Text[0] == '#' || line.Text == "end" {
			continue
		}
		if closer := bannerCloser(line.Text); closer != "" {
			if length := slices.IndexFunc(raw[i+1:], func(next string) bool { return strings.Contains(next, closer) }) + 1; length > 0 {
				line.Text = strings.TrimSpace(line.Text + "\n" + strings.Join(raw[i+1:i+1+length], "\n"))
				i += length
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// bannerCloser returns what ends a banner that goes on past this line, or "".
func bannerCloser(line string) string {
	if !strings.HasPrefix(line, "banner ") {
		return ""
	}
	words := strings.SplitN(line, " ", 3)
	if len(words) == 2 {
		return "EOF"
	}
	closer := words[2][:1]
	if strings.HasPrefix(words[2], "^C") {
		closer = "^C"
	}
	if strings.Count(words[2], closer) > 1 || closer >= "a" && closer <= "z" { // FRR's "banner motd line ..."
		return ""
	}
	return closer
}

// Section is a command and those below it. The root has no text.
type Section struct {
	Line
	Children []*Section
	byText   map[string]*Section
}

// Parse returns the root of a configuration. A section that appears twice is joined.
func Parse(text string) *Section {
	root := &Section{}
	root.walk(text, (*Section).ensure)
	return root
}

// walk hands each command to visit with its parent. Visit returns the command's own section.
func (s *Section) walk(text string, visit func(*Section, Line) *Section) {
	sections, indents := []*Section{s}, []int{-1}
	for _, line := range Lines(text) {
		if word, _, _ := strings.Cut(line.Text, " "); word == "exit" || strings.HasPrefix(word, "exit-") {
			continue
		}
		depth, _ := slices.BinarySearch(indents, line.indent)
		sections = append(sections[:depth], visit(sections[depth-1], line))
		indents = append(indents[:depth], line.indent)
	}
}

// Child returns the section below with this text, or nil.
func (s *Section) Child(text string) *Section {
	if s == nil {
		return nil
	}
	return s.byText[text]
}

func (s *Section) ensure(line Line) *Section {
	child := s.Child(line.Text)
	if child == nil {
		child = &Section{Line: line}
		s.add(child)
	}
	return child
}

func (s *Section) add(child *Section) {
	if s.byText == nil {
		s.byText = map[string]*Section{}
	}
	s.byText[child.Text] = child
	s.Children = append(s.Children, child)
}

// drop removes the commands that start with these words, and reports whether there were any.
func (s *Section) drop(words string) bool {
	before, prefix := len(s.Children), words+" "
	s.Children = slices.DeleteFunc(s.Children, func(child *Section) bool {
		matches := child.Text == words || strings.HasPrefix(child.Text, prefix)
		if matches {
			delete(s.byText, child.Text)
		}
		return matches
	})
	return len(s.Children) < before
}

// Merge changes the configuration as a device is likely to when it is given the text.
func (s *Section) Merge(text string) {
	s.walk(text, func(parent *Section, line Line) *Section {
		if known := parent.Child(line.Text); known != nil {
			return known
		}
		// A "no" that removes nothing may turn a default off, so it counts as a new line.
		if words, negative := strings.CutPrefix(line.Text, "no "); negative && parent.drop(words) {
			return &Section{}
		} else if word, _, _ := strings.Cut(line.Text, " "); word == "description" || word == "hostname" {
			parent.drop(word)
		} else if parent.Child("no "+line.Text) != nil {
			parent.drop("no " + line.Text)
		}
		return parent.ensure(line)
	})
}

func (s *Section) String() string {
	var text strings.Builder
	s.print(&text, "")
	return text.String()
}

func (s *Section) print(text *strings.Builder, indent string) {
	for _, child := range s.Children {
		text.WriteString(indent + child.Text + "\n")
		child.print(text, indent+" ")
	}
}

// Target returns the configuration that a change asks for. A replacement keeps the top-level
// commands that start with one of kept, unless it has its own.
func Target(running string, change driver.Change, kept []string) *Section {
	if !change.Replace {
		target := Parse(running)
		for _, text := range change.Texts {
			target.Merge(text)
		}
		return target
	}
	target := Parse(change.Texts[0])
	for _, text := range change.Texts[1:] {
		target.Merge(text)
	}
	current := Parse(running)
	for _, prefix := range kept {
		starts := func(s *Section) bool { return strings.HasPrefix(strings.TrimPrefix(s.Text, "no "), prefix) }
		if i := slices.IndexFunc(current.Children, starts); i >= 0 && !change.Restore && !slices.ContainsFunc(target.Children, starts) {
			target.add(current.Children[i])
		}
	}
	return target
}

// Diff returns a unified diff, in which only the order of an access list's entries counts.
func Diff(have, want *Section) string {
	if len(Missing(have, want).Children)+len(Missing(want, have).Children) > 0 {
		return diff.Unified(have.String(), orderedLike(have, want).String())
	} else if len(Reordered(have, want)) > 0 {
		return diff.Unified(have.String(), want.String())
	}
	return ""
}

func orderedLike(model, s *Section) *Section {
	if model == nil || listName(s) != "" {
		return s
	}
	ordered := &Section{Line: s.Line}
	for _, child := range slices.Concat(model.Children, s.Children) {
		if own := s.Child(child.Text); own != nil && ordered.Child(child.Text) == nil {
			ordered.add(orderedLike(model.Child(child.Text), own))
		}
	}
	return ordered
}

// Missing returns the commands of want that have lacks, under the sections that hold them.
func Missing(have, want *Section) *Section {
	missing := &Section{Line: want.Line}
	for _, child := range want.Children {
		if own := have.Child(child.Text); own == nil {
			missing.add(child)
		} else if below := Missing(own, child); len(below.Children) > 0 {
			missing.add(below)
		}
	}
	return missing
}

// Negate returns the command that takes one back.
func Negate(command string) string {
	if positive, ok := strings.CutPrefix(command, "no "); ok {
		return positive
	}
	words := strings.Fields(command)
	if at := slices.Index(words, "description"); at == 0 || at == 2 && words[0] == "neighbor" {
		words = words[:at+1] // FRR refuses the text here
	} else if words[0] == "banner" {
		words = words[:min(2, len(words))]
	}
	return "no " + strings.Join(words, " ")
}

// listName returns the access list that a command starts or belongs to, if its entries have no numbers.
func listName(s *Section) string {
	if strings.HasPrefix(s.Text, "access-list ") && !strings.Contains(s.Text, " seq ") {
		return strings.Join(strings.Fields(s.Text)[:2], " ")
	}
	unnumbered := func(entry *Section) bool {
		return strings.HasPrefix(entry.Text, "permit ") || strings.HasPrefix(entry.Text, "deny ")
	}
	if strings.Contains(s.Text, " access-list ") && slices.ContainsFunc(s.Children, unnumbered) {
		return s.Text
	}
	return ""
}

// Reordered returns want's access lists that have has in another form. Each is a root, named for its list.
func Reordered(have, want *Section) (lists []*Section) {
	current := accessLists(have)
	for _, list := range accessLists(want).Children {
		if own := current.Child(list.Text); own != nil && own.String() != list.String() {
			lists = append(lists, list)
		}
	}
	return lists
}

func accessLists(root *Section) *Section {
	lists := &Section{}
	for _, child := range root.Children {
		if name := listName(child); name != "" {
			lists.ensure(Line{Text: name}).add(child)
		}
	}
	return lists
}
