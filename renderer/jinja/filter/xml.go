package filter

import (
	"strings"

	"natron/internal/value"
	"natron/renderer/jinja/python"
)

// toXML writes each key as an element. Scalars in a dict are attributes, and a list repeats its key.
func toXML(c call) Value {
	var out strings.Builder
	out.WriteString("<?xml version=\"1.0\" ?>\n")
	root := c.AsDict(c.Export(c.Self))
	if keys := root.Keys(); len(keys) > 0 {
		content, _ := root.Lookup(keys[len(keys)-1])
		writeElement(&out, value.Str(keys[len(keys)-1]), content, "")
	}
	return out.String()
}

func escapeXML(v Value) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace(value.Str(v))
}

func writeElement(out *strings.Builder, tag string, content Value, indent string) {
	python.CheckTextSize(out.Len(), 1)
	switch content := content.(type) {
	case *value.List:
		for _, item := range content.Items {
			writeElement(out, tag, item, indent)
		}
	case *value.Dict:
		writeParent(out, tag, content, indent)
	default:
		if text := escapeXML(content); text != "" {
			out.WriteString(indent + "<" + tag + ">" + text + "</" + tag + ">\n")
		} else {
			out.WriteString(indent + "<" + tag + "/>\n")
		}
	}
}

func writeParent(out *strings.Builder, tag string, content *value.Dict, indent string) {
	var children strings.Builder
	out.WriteString(indent + "<" + tag)
	for name, v := range content.Named() {
		if is[*value.Dict](v) || is[*value.List](v) {
			writeElement(&children, name, v, indent+" ")
		} else {
			out.WriteString(" " + name + `="` + escapeXML(v) + `"`)
		}
	}
	if children.Len() == 0 {
		out.WriteString("/>\n")
	} else {
		out.WriteString(">\n" + children.String() + indent + "</" + tag + ">\n")
	}
}
