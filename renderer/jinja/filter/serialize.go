package filter

import (
	"errors"
	"fmt"
	"strings"

	"natron/internal/jmespath"
	"natron/internal/job"
	"natron/internal/memo"
	"natron/internal/value"
	"natron/internal/yaml"
	"natron/renderer/jinja/python"
)

func serializerFilters() []*python.Func {
	return []*python.Func{
		def("json(sort_keys?, indent?)", func(c call) Value {
			return dumpJSON(c, value.JSONOptions{SortKeys: c.FlagOr("sort_keys", true)})
		}),
		def("tojson(indent?, sort_keys?, ensure_ascii?, separators?)", toJSON),
		def("yaml(flow_style?)", func(c call) Value { return dumpYAML(c, c.Self, c.ArgOr("flow_style", true)) }),
		def("dict_to_sls_yaml_params(flow_style?)", func(c call) Value {
			params := &value.List{}
			for key, v := range c.AsDict(c.Self).All() {
				params.Append(value.DictOf(key, v))
			}
			return dumpYAML(c, params, c.ArgOr("flow_style", false))
		}),
		def("yaml_dquote()", func(c call) Value { return doubleQuoted(value.Str(c.Self)) }),
		def("yaml_squote()", func(c call) Value {
			quoted := strings.ReplaceAll(value.Str(c.Self), "'", "''")
			return "'" + substitute(c, `\n+`, `\n\g<0>`, quoted) + "'"
		}),
		def("yaml_encode()", yamlEncode),
		def("python|pprint()", func(c call) Value { return value.Pretty(c.Export(c.Self)) }),
		def("xml()", toXML),
		def("load_yaml()", loadYAML),
		def("load_json()", func(c call) Value { return python.Must(value.ParseJSON([]byte(loadText(c)))) }),
		def("load_text()", func(c call) Value { return loadText(c) }),
		def("json_query(expr)", func(c call) Value { return python.Must(jmespath.Search(c.Text("expr"), c.Export(c.Self))) }),
		def("json_encode_dict|json_decode_dict|json_encode_list|json_decode_list()", func(c call) Value { return python.Encoded(c.Export(c.Self)) }),
	}
}

func dumpJSON(c call, options value.JSONOptions) string {
	if indent := c.Arg("indent"); indent != nil {
		if options.Indent, options.Multiline = indent.(string); !options.Multiline {
			options.Indent, options.Multiline = python.Repeat(" ", python.Index(indent)), true
		}
	}
	return python.Must(value.JSON(c.Export(c.Self), options))
}

func toJSON(c call) Value {
	options := value.JSONOptions{SortKeys: c.Flag("sort_keys"), ASCII: c.FlagOr("ensure_ascii", true)}
	if c.Flag("separators") {
		pair := c.Unpack(c.Arg("separators"), 2)
		options.ItemSep, options.KeySep = c.AsText(pair[0]), c.AsText(pair[1])
	}
	text := dumpJSON(c, options)
	for _, unsafe := range []string{"<", ">", "&", "'"} {
		if strings.Contains(text, unsafe) {
			text = python.Replace(text, unsafe, fmt.Sprintf(`\u%04x`, unsafe[0]), -1)
		}
	}
	return text
}

func dumpYAML(c call, v, flowStyle Value) string {
	options := yaml.DumpOptions{Flow: yaml.FlowStyle(flowStyle), SortKeys: true, KeepOrdered: true, Anchors: true}
	return strings.TrimSuffix(python.Strip(python.Must(yaml.Dump(c.Export(v), options))), "\n...")
}

func doubleQuoted(text string) string {
	return python.Strip(python.Must(yaml.Dump(text, yaml.DumpOptions{Quote: '"', Width: -1, ASCII: true})))
}

func yamlEncode(c call) Value {
	switch v := python.Plain(c.Self).(type) {
	case string:
		return doubleQuoted(v)
	case value.Bytes:
		return doubleQuoted(string(v))
	case *value.List, *value.Dict, value.Tuple, *value.Set, value.Object:
		panic(c.Mismatch("a scalar", v))
	}
	return dumpYAML(c, c.Self, true)
}

// loadText returns text, or the output of an imported template.
func loadText(c call) string {
	if is[value.Object](c.Self) {
		return value.Str(c.Self)
	}
	return c.SelfText()
}

// yamlText is the key of parsed YAML, which every SLS of a formula loads anew.
type yamlText string

func loadYAML(c call) Value {
	text := loadText(c)
	cache := job.Slot[memo.Cache[yamlText, Value]](c.Env.Process)
	parsed, err := cache.Get(yamlText(text), len(text), func() (Value, error) { return yaml.Load([]byte(text)) })
	if fault, ok := errors.AsType[*yaml.Error](err); ok {
		lines := strings.Split(text, "\n")
		panic(python.Errorf("Encountered error loading yaml: %s, on line %d of the loaded text: %.200s",
			fault.Message, fault.Line, strings.TrimSpace(lines[min(max(fault.Line, 1), len(lines))-1])))
	}
	return unshared(python.Must(parsed, err))
}

// unshared copies parsed data. As in Salt, each use of a YAML anchor becomes a copy of its own.
func unshared(v Value) Value {
	switch v := v.(type) {
	case *value.List:
		return value.ListOf(mapped(v.Items, unshared)...)
	case *value.Dict:
		copied := value.NewDict(v.Len())
		for key, item := range v.All() {
			copied.Put(key, unshared(item))
		}
		return copied
	}
	return value.Clone(v)
}
