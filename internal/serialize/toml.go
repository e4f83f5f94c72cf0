package serialize

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"natron/internal/value"
)

// dumpTOML keeps the order of keys and the layout of Python's toml package, which Go's encoders do not.
func dumpTOML(data value.Value, _ struct{}) (string, error) {
	root, err := asDict(data)
	if err == nil {
		_, err = value.JSON(root, value.JSONOptions{}) // refuses data that contains itself
	}
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(tomlTables("", root), "\n"), nil
}

// tomlTables writes a table's own keys, and then the tables below it one level at a time.
func tomlTables(path string, root *value.Dict) string {
	type table struct {
		path string
		body *value.Dict
	}
	var out strings.Builder
	for queue := []table{{path, root}}; len(queue) > 0; queue = queue[1:] {
		var keys, arrays string
		current, nested := queue[0], false
		for key, v := range current.body.Named() {
			name := strings.TrimPrefix(current.path+"."+tomlKey(key), ".")
			items, _ := value.Items(v)
			if inner, ok := v.(*value.Dict); ok {
				queue, nested = append(queue, table{name, inner}), true
			} else if len(items) > 0 && !slices.ContainsFunc(items, isNotDict) {
				for _, item := range items {
					inner, _ := item.(*value.Dict)
					arrays += "[[" + name + "]]\n" + tomlTables(name, inner) + "\n"
				}
			} else if v != nil {
				keys += tomlKey(key) + " = " + tomlValue(v) + "\n"
			}
		}
		if current.body != root && (keys+arrays != "" || !nested) {
			if !strings.HasSuffix(out.String(), "\n\n") {
				out.WriteString("\n")
			}
			out.WriteString("[" + current.path + "]\n")
		}
		out.WriteString(keys + arrays)
	}
	return out.String()
}

func isNotDict(v value.Value) bool { _, ok := v.(*value.Dict); return !ok }

func tomlKey(key string) string {
	if key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == "" {
		return key
	}
	return tomlValue(key)
}

func tomlValue(v value.Value) string {
	if items, ok := value.Items(v); ok {
		text := "["
		for _, item := range items {
			text += " " + tomlValue(item) + ","
		}
		return text + "]"
	}
	if d, ok := v.(*value.Dict); ok {
		var pairs []string
		for key, item := range d.Named() {
			pairs = append(pairs, tomlKey(key)+" = "+tomlValue(item))
		}
		return "{ " + strings.Join(pairs, ", ") + " }"
	}
	if number, ok := v.(float64); ok {
		return value.FormatFloat(number)
	}
	text, _ := value.JSON(v, value.JSONOptions{}) // a scalar always has a form
	return text
}

func loadTOML(text string) (value.Value, error) {
	var data map[string]any
	meta, err := toml.Decode(text, &data)
	position := map[string]int{}
	for i, key := range slices.Backward(meta.Keys()) {
		for n := range key {
			position[strings.Join(key[:n+1], "\x00")+"\x00"] = i
		}
	}
	return fromTOML(data, "", position), err
}

func fromTOML(v any, path string, position map[string]int) value.Value {
	list := value.ListOf()
	switch v := v.(type) {
	case map[string]any:
		d := &value.Dict{}
		for _, key := range slices.SortedFunc(maps.Keys(v), func(a, b string) int { return position[path+a+"\x00"] - position[path+b+"\x00"] }) {
			d.Set(key, fromTOML(v[key], path+key+"\x00", position))
		}
		return d
	case []map[string]any:
		for _, item := range v {
			list.Append(fromTOML(item, path, position))
		}
	case []any:
		for _, item := range v {
			list.Append(fromTOML(item, path, position))
		}
	case int64:
		return int(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	default:
		return v
	}
	return list
}
