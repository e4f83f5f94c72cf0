// Package serialize writes and reads data in the formats of file.serialize, giving Salt's bytes.
package serialize

import (
	"cmp"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/ini"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/internal/yaml"
)

// Dump returns data in a format, without a final newline. The options are the Python library's.
func Dump(format string, data value.Value, options *value.Dict) (string, error) {
	switch format {
	case "yaml", "yamlex":
		return with(options, data, dumpYAML)
	case "json":
		return with(options, data, dumpJSON)
	case "toml":
		return with(options, data, dumpTOML)
	case "python":
		return with(options, data, dumpPython)
	case "configparser":
		return with(options, data, dumpConfigParser)
	case "keyvalue":
		return with(options, data, dumpKeyValue)
	}
	return "", fmt.Errorf("The %s serializer is not supported by Natron, which has yaml, json, toml, python, configparser and keyvalue.", format)
}

// Load reads text in a format.
func Load(format, text string) (value.Value, error) { return LoadWith(format, text, nil) }

// LoadWith is Load with the Python library's options, which only configparser has.
func LoadWith(format, text string, options *value.Dict) (value.Value, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	if strings.TrimSpace(text) == "" {
		return nil, nil
	} else if format == "configparser" {
		return with(options, text, loadConfigParser)
	} else if options.Len() > 0 {
		return nil, fmt.Errorf("the deserializer option '%s' is not supported by Natron", value.Str(options.Keys()[0]))
	}
	switch format {
	case "yaml", "yamlex":
		return yaml.Load([]byte(text))
	case "json":
		return value.ParseJSON([]byte(text))
	case "toml":
		return loadTOML(text)
	case "keyvalue":
		return ini.Parse(text, "=").Dict(), nil
	}
	return nil, fmt.Errorf("merge_if_exists is not supported for the %s serializer", format)
}

func with[T, In, Out any](options *value.Dict, input In, convert func(In, T) (Out, error)) (none Out, err error) {
	var decoded T
	unknown, err := args.SpecOf[T]()().Decode(args.Call{Keywords: options}, &decoded)
	if len(unknown) > 0 {
		err = fmt.Errorf("the serializer option '%s' is not supported by Natron", unknown[0])
	}
	if err != nil {
		return none, err
	}
	return convert(input, decoded)
}

type yamlOptions struct {
	Flow          args.Optional `arg:"default_flow_style"`
	Style         string        `arg:"default_style"`
	Indent        int           `arg:"indent"`
	Width         int           `arg:"width"`
	SortKeys      bool          `arg:"sort_keys" default:"true"`
	AllowUnicode  bool          `arg:"allow_unicode"`
	ExplicitStart bool          `arg:"explicit_start"`
	ExplicitEnd   bool          `arg:"explicit_end"`
}

func dumpYAML(data value.Value, o yamlOptions) (string, error) {
	options := yaml.DumpOptions{
		Indent: o.Indent, Width: o.Width, SortKeys: o.SortKeys, ASCII: !o.AllowUnicode, Anchors: true,
		ExplicitStart: o.ExplicitStart, ExplicitEnd: o.ExplicitEnd, Quote: (o.Style + "\x00")[0],
	}
	options.Flow = yaml.FlowStyle(o.Flow.Or(false))
	text, err := yaml.Dump(data, options)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n..."), err
}

type jsonOptions struct {
	Indent      args.Optional `arg:"indent"`
	Separators  []string      `arg:"separators"`
	SortKeys    bool          `arg:"sort_keys" default:"true"`
	EnsureASCII bool          `arg:"ensure_ascii"`
}

func dumpJSON(data value.Value, o jsonOptions) (string, error) {
	options := value.JSONOptions{SortKeys: o.SortKeys, ASCII: o.EnsureASCII, ItemSep: ",", KeySep: ": "}
	switch indent := o.Indent.Or(2).(type) {
	case int:
		options.Multiline, options.Indent = true, strings.Repeat(" ", min(max(indent, 0), 100))
	case string:
		options.Multiline, options.Indent = true, indent
	}
	if len(o.Separators) == 2 {
		options.ItemSep, options.KeySep = o.Separators[0], o.Separators[1]
	}
	return value.JSON(data, options)
}

func asDict(data value.Value) (*value.Dict, error) {
	if d, ok := data.(*value.Dict); ok {
		return d, nil
	}
	return nil, fmt.Errorf("this format can only hold a dict, not a %s", value.TypeName(data))
}

type keyValueOptions struct {
	LineEnding string `arg:"line_ending"`
	Separator  string `arg:"separator" default:"="`
	Quoting    bool   `arg:"quoting"`
}

func dumpKeyValue(data value.Value, o keyValueOptions) (string, error) {
	pairs, err := asDict(data)
	var lines []string
	for key, v := range pairs.Named() {
		text := value.Str(v)
		if o.Quoting {
			text = process.Quote(text)
		}
		lines = append(lines, key+o.Separator+text)
	}
	return strings.Join(lines, cmp.Or(o.LineEnding, "\n")), err
}

type pythonOptions struct {
	Width int `arg:"width" default:"80"`
}

// dumpPython lays data out as pprint does, except that a long string stays on one line.
func dumpPython(data value.Value, o pythonOptions) (string, error) {
	text, err := value.JSON(data, value.JSONOptions{SortKeys: true})
	if err != nil {
		return "", err
	}
	sorted, err := value.ParseJSON([]byte(text))
	return pretty(sorted, 0, o.Width, 0), err
}

func pretty(v value.Value, indent, width, trailing int) string {
	flat := value.Repr(v)
	items, isList := value.Items(v)
	d, isDict := v.(*value.Dict)
	if len([]rune(flat)) <= width-indent-trailing || !isList && !isDict {
		return flat
	}
	var prefixes []string
	for key, item := range d.All() {
		prefixes, items = append(prefixes, value.Repr(key)+": "), append(items, item)
	}
	lines := make([]string, len(items))
	for i, item := range items {
		after := 1
		if i == len(items)-1 {
			after += trailing
		}
		if isDict {
			lines[i] = prefixes[i]
		}
		lines[i] += pretty(item, indent+1+len([]rune(lines[i])), width, after)
	}
	return flat[:1] + strings.Join(lines, ",\n"+strings.Repeat(" ", indent+1)) + flat[len(flat)-1:]
}
