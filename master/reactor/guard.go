package reactor

import (
	"strconv"
	"strings"

	"natron/internal/value"
	"natron/internal/yaml"
)

// A reaction's template sees an event's data as it is, but what it prints of anything that YAML could
// misread is only a marker. The real value goes back in after the YAML is read, so data stays data.
const (
	markerStart = "\uE000"
	markerEnd   = "\uE001"
)

type guard struct{ held []held }

type held struct {
	text string
	data value.Value // what the marker means where it stands alone
}

func (g *guard) print(v value.Value, serialized, quoted bool) string {
	text := value.Str(v)
	_, isText := v.(string)
	_, isDict := v.(*value.Dict)
	_, isList := value.Items(v)
	if _, isNumber := value.Float(v); isNumber || isPlain(text) {
		return text
	}
	hold := held{text: text, data: text}
	if !quoted && (isDict || isList) {
		hold.data = value.Clone(v)
	} else if parsed, err := yaml.Load([]byte(text)); !quoted && isText && serialized && err == nil {
		hold.data = parsed
	}
	g.held = append(g.held, hold)
	return markerStart + strconv.Itoa(len(g.held)-1) + markerEnd
}

// isPlain reports whether text is one word that cannot end or begin anything in YAML.
func isPlain(text string) bool {
	return !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "..") && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_./-", r)
	})
}

// restore returns v with the markers replaced.
func (g *guard) restore(v value.Value) value.Value {
	switch v := v.(type) {
	case string:
		return g.restoreText(v)
	case *value.List:
		restored := &value.List{}
		for _, item := range v.Items {
			restored.Append(g.restore(item))
		}
		return restored
	case *value.Dict:
		restored := &value.Dict{}
		for key, item := range v.All() {
			if key = g.restore(key); !value.Hashable(key) {
				key = value.Str(key)
			}
			restored.Put(key, g.restore(item))
		}
		return restored
	}
	return v
}

func (g *guard) restoreText(text string) value.Value {
	var restored strings.Builder
	for rest := text; ; {
		before, marked, _ := strings.Cut(rest, markerStart)
		number, after, ok := strings.Cut(marked, markerEnd)
		index, err := strconv.Atoi(number)
		if !ok || err != nil || index < 0 || index >= len(g.held) {
			return restored.String() + rest
		} else if text == markerStart+number+markerEnd {
			return g.held[index].data
		}
		restored.WriteString(before + g.held[index].text)
		rest = after
	}
}
