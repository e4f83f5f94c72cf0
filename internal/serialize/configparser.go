package serialize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"natron/internal/args"
	"natron/internal/value"
)

// configOptions are those of Python's ConfigParser. Values are never interpolated, so that they are written back as they were.
type configOptions struct {
	Defaults       *value.Dict  `arg:"defaults"`
	DefaultSection string       `arg:"default_section" default:"DEFAULT"`
	AllowNoValue   bool         `arg:"allow_no_value"`
	Delimiters     []string     `arg:"delimiters"`
	Comments       []string     `arg:"comment_prefixes"`
	InlineComments []string     `arg:"inline_comment_prefixes"`
	EmptyLines     bool         `arg:"empty_lines_in_values" default:"true"`
	_              args.Ignored `arg:"interpolation|strict"`
}

func (o configOptions) delimiters() []string {
	if len(o.Delimiters) == 0 {
		return []string{"=", ":"}
	}
	return o.Delimiters
}

func dumpConfigParser(data value.Value, o configOptions) (string, error) {
	given, err := asDict(data)
	sections := &value.Dict{}
	if o.Defaults.Len() > 0 {
		sections.Set(o.DefaultSection, o.Defaults.Clone())
	}
	value.MergeInto(sections, given.Clone(), false)
	var out strings.Builder
	for name, body := range sections.Named() {
		options, err := asDict(body)
		if err != nil {
			return "", err
		}
		out.WriteString("[" + name + "]\n")
		for key, v := range options.Named() {
			if out.WriteString(strings.ToLower(key)); v != nil || !o.AllowNoValue {
				out.WriteString(" " + o.delimiters()[0] + " " + strings.ReplaceAll(value.Str(v), "\n", "\n\t"))
			}
			out.WriteString("\n")
		}
		out.WriteString("\n")
	}
	return out.String(), err
}

func loadConfigParser(text string, o configOptions) (value.Value, error) {
	sections := &value.Dict{}
	var section *value.Dict
	key, keyIndent, breaks := "", 0, "\n"
	for i, row := range strings.Split(text, "\n") {
		line, indent := o.withoutComment(row), len(row)-len(strings.TrimLeft(row, " \t"))
		switch end := strings.LastIndex(line, "]"); {
		case line == "" && !o.EmptyLines:
			key = ""
		case line == "":
			if strings.TrimSpace(row) == "" {
				breaks += "\n"
			}
			continue
		case indent > keyIndent && key != "":
			section.Set(key, section.Text(key)+breaks+line)
		case line[0] == '[' && end > 1:
			section, key = cmp.Or(sections.Dict(line[1:end]), &value.Dict{}), ""
			sections.Set(line[1:end], section)
		default:
			var setting value.Value
			if key, setting = o.cut(line); section == nil || key == "" || setting == nil && !o.AllowNoValue {
				return nil, fmt.Errorf("line %d is not an option within a section", i+1)
			}
			section.Set(key, cmp.Or[value.Value](setting, ""))
			keyIndent = indent
		}
		breaks = "\n"
	}
	for name := range sections.Named() {
		o.addDefaults(sections.Dict(name))
	}
	return sections, nil
}

func (o configOptions) addDefaults(section *value.Dict) {
	for key, v := range o.Defaults.Named() {
		if key = strings.ToLower(key); !section.Has(key) {
			section.Set(key, value.Str(v))
		}
	}
}

func (o configOptions) withoutComment(row string) string {
	line, prefixes := strings.TrimSpace(row), o.Comments
	if prefixes == nil {
		prefixes = []string{"#", ";"}
	}
	for at := range line {
		begins := func(prefix string) bool { return strings.HasPrefix(line[at:], prefix) }
		if at == 0 && slices.ContainsFunc(prefixes, begins) || (at == 0 || unicode.IsSpace(rune(line[at-1]))) && slices.ContainsFunc(o.InlineComments, begins) {
			return strings.TrimSpace(line[:at])
		}
	}
	return line
}

// cut splits a line at its first delimiter. Without one, the setting is nil.
func (o configOptions) cut(line string) (key string, setting value.Value) {
	key = line
	for _, delimiter := range o.delimiters() {
		if before, after, found := strings.Cut(line, delimiter); found && len(before) < len(key) {
			key, setting = before, strings.TrimSpace(after)
		}
	}
	return strings.ToLower(strings.TrimSpace(key)), setting
}
