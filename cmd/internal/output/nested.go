package output

import (
	"natron/internal/value"
)

func (p *page) nested(v value.Value, indent int, prefix string, failed bool) {
	if indent > 4*value.MaxDepth {
		return
	}
	keyColor, listColor := cyan, green
	if failed {
		keyColor, listColor = red, red
	}
	if items, ok := value.Items(v); ok {
		for _, item := range items {
			if _, isDict := item.(*value.Dict); isDict {
				p.line(indent, listColor, "|_")
				p.nested(item, indent+2, "", failed)
			} else if _, isList := value.Items(item); isList {
				p.line(indent, listColor, "|_")
				p.nested(item, indent+2, "- ", failed)
			} else {
				p.nested(item, indent, "- ", failed)
			}
		}
		return
	}
	switch v := v.(type) {
	case *value.Dict:
		if indent > 0 {
			p.line(indent, keyColor, "----------")
		}
		keys := v.Keys()
		if !v.Ordered {
			keys = v.SortedKeys()
		}
		for _, key := range keys {
			p.pad(indent)
			p.paint(keyColor, prefix, value.Str(key))
			p.WriteString(":\n")
			inner, _ := v.Lookup(key)
			p.nested(inner, indent+4, "", failed)
		}
	case value.Bytes:
		p.nested(string(v), indent, prefix, failed)
	case string:
		for _, line := range splitLines(v) {
			p.line(indent, green, prefix, line)
			prefix = "  "[:len(prefix)]
		}
	default:
		p.line(indent, lightYellow, prefix, value.Str(v))
	}
}
