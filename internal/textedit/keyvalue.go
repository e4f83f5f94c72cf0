package textedit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"natron/internal/diff"
	"natron/internal/value"
)

// KeyValues sets keys in a file of key and value lines.
type KeyValues struct {
	Values            *value.Dict `arg:"key_values" doc:"Several keys with their values."`
	Separator         string      `arg:"separator" default:"=" doc:"What stands between a key and its value."`
	AppendIfNotFound  bool        `arg:"append_if_not_found" doc:"Add a missing key at the end."`
	PrependIfNotFound bool        `arg:"prepend_if_not_found" doc:"Add a missing key at the start."`
	Count             int         `arg:"count" default:"1" doc:"How many lines of a key to keep; -1 for all."`
	Uncomment         *string     `arg:"uncomment" doc:"The characters to take off the start of a line, so that a commented key is found."`
	KeyIgnoreCase     bool        `arg:"key_ignore_case" doc:"Match keys in either case."`
	ValueIgnoreCase   bool        `arg:"value_ignore_case" doc:"Compare values in either case."`
}

// Apply edits a file's text. It returns Salt's own listing of the change, and the number of lines in it.
func (k *KeyValues) Apply(f *File) (report []string, changed int) {
	wanted := map[string]int{} // how many more lines each key may have
	byFolded := map[string][]string{}
	for key := range k.Values.Named() {
		wanted[key], byFolded[k.fold(key)] = k.Count, append(byFolded[k.fold(key)], key)
	}
	values := maps.Collect(k.Values.Named())
	lines := diff.Lines(f.Text)
	for i := range lines {
		lineKey, _, _ := strings.Cut(k.bare(lines[i]), k.Separator)
		for _, key := range byFolded[k.fold(lineKey)] {
			if edited, note := k.edit(lines[i], key, values[key], wanted); edited != lines[i] {
				report = append(append(report, "- "+lines[i]), note...)
				lines[i] = edited
				changed++
			}
		}
	}
	f.Text = strings.Join(lines, "")
	var missing, notes []string
	for key, v := range k.Values.Named() {
		if wanted[key] > 0 || wanted[key] == k.Count && k.Count < 0 {
			missing = append(missing, key+k.Separator+value.Str(v))
			notes = append(notes, "+ "+key+k.Separator+value.Str(v)+"\n")
		}
	}
	switch {
	case len(missing) > 0 && k.AppendIfNotFound:
		f.Append(missing)
		return slices.Concat(report, []string{"- <EOF>\n"}, notes, []string{"+ <EOF>\n"}), changed + len(missing)
	case len(missing) > 0 && k.PrependIfNotFound:
		slices.Reverse(missing)
		slices.Reverse(notes)
		f.Prepend(missing)
		return slices.Concat([]string{"  <SOF>\n"}, notes, report), changed + len(missing)
	}
	return report, changed
}

func (k *KeyValues) fold(key string) string {
	if k.KeyIgnoreCase {
		return strings.ToLower(key)
	}
	return key
}

// bare returns a line from where its key would start.
func (k *KeyValues) bare(line string) string {
	return strings.TrimLeft(line, *cmp.Or(k.Uncomment, new(spaces)))
}

func (k *KeyValues) edit(line, key string, v value.Value, wanted map[string]int) (edited string, note []string) {
	bare := k.bare(line)
	lineKey, lineValue, ok := strings.Cut(bare, k.Separator)
	if !ok {
		return line, nil
	}
	right := equal(strings.TrimSpace(lineValue), strings.TrimSpace(value.Str(v)), k.ValueIgnoreCase)
	commented, left := bare != line, wanted[key]
	if left != 0 {
		wanted[key]--
	}
	switch {
	case commented && left <= 0, !commented && left != 0 && right:
		return line, nil
	case left == 0:
		return "", nil
	}
	edited = lineKey + k.Separator + value.Str(v) + cmp.Or(ending(line), "\n")
	if _, isText := v.(string); !isText {
		return edited, []string{fmt.Sprintf("+ %s (from %s type)\n", chomp(edited), value.TypeName(v))}
	}
	return edited, []string{"+ " + edited}
}

func equal(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }
