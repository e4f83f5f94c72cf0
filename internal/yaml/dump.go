package yaml

import (
	"encoding/base64"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"natron/internal/value"
)

// Flow is PyYAML's default_flow_style.
type Flow int

// The values False, True and None of default_flow_style.
const (
	FlowNever  Flow = iota
	FlowAlways      // everything in brackets
	FlowLeaves      // brackets for collections that hold only scalars
)

// DumpOptions are the arguments of PyYAML's dump. The zero value is block style in insertion order.
type DumpOptions struct {
	Flow          Flow
	Indent        int // default 2
	Width         int // default 80; negative for no limit
	SortKeys      bool
	KeepOrdered   bool // SortKeys passes over a dict that is marked Ordered
	ASCII         bool // escape everything outside ASCII: allow_unicode=False
	Quote         byte // default_style: one of ' " | >, or 0
	ExplicitStart bool
	ExplicitEnd   bool
	IndentLists   bool // indent a list below its key
	Anchors       bool // write a collection that occurs twice as an anchor and aliases, as PyYAML does
}

// Dump returns the text that PyYAML, with libyaml, gives for v.
func Dump(v value.Value, options DumpOptions) (string, error) {
	r := representer{options: options, seen: map[value.Value]*node{}}
	root, err := r.represent(v, 0)
	if err != nil {
		return "", err
	}
	return emit(root, options), nil
}

// Unknown is a value that YAML has no form for. Salt writes it as NULL.
type Unknown interface{ UnknownToYAML() }

type kind int

const (
	scalarKind kind = iota
	sequenceKind
	mappingKind
	aliasKind
)

// node is a value as it will be written.
type node struct {
	kind     kind
	text     string
	tag      string // written unless the text implies it
	implicit bool   // the text, unquoted, reads back as the same type
	style    byte
	flow     bool
	items    []*node // of a mapping, keys and values in turn
	anchor   string
}

type representer struct {
	options DumpOptions
	seen    map[value.Value]*node
	anchors int
}

func (r *representer) represent(v value.Value, depth int) (*node, error) {
	if depth > value.MaxDepth {
		return nil, value.ErrTooDeep
	}
	switch v := v.(type) {
	case *value.Dict:
		return r.collection(v, &node{kind: mappingKind}, r.entries(v, r.options.SortKeys && (!v.Ordered || !r.options.KeepOrdered)), depth)
	case *value.List:
		return r.collection(v, &node{kind: sequenceKind}, v.Items, depth)
	case value.Tuple:
		return r.collection(nil, &node{kind: sequenceKind}, v, depth)
	case *value.Set:
		members := value.NewDict(v.Len())
		for _, item := range v.Items() {
			members.Put(item, nil)
		}
		return r.collection(v, &node{kind: mappingKind, tag: "!!set"}, r.entries(members, true), depth)
	}
	return r.scalar(v), nil
}

func (r *representer) entries(d *value.Dict, sorted bool) []value.Value {
	keys := d.Keys()
	if sorted {
		comparable := true
		slices.SortStableFunc(keys, func(a, b value.Value) int {
			order, err := value.Compare(a, b)
			comparable = comparable && err == nil
			return order
		})
		if !comparable {
			keys = d.Keys()
		}
	}
	entries := make([]value.Value, 0, 2*len(keys))
	for _, key := range keys {
		v, _ := d.Lookup(key)
		entries = append(entries, key, v)
	}
	return entries
}

func (r *representer) collection(identity value.Value, n *node, items []value.Value, depth int) (*node, error) {
	if r.options.Anchors && identity != nil {
		if first, ok := r.seen[identity]; ok {
			return r.alias(first), nil
		}
		r.seen[identity] = n
	}
	leaf := true
	n.items = make([]*node, len(items))
	for i, item := range items {
		child, err := r.represent(item, depth+1)
		if err != nil {
			return nil, err
		}
		n.items[i], leaf = child, leaf && child.kind == scalarKind && child.style == 0
	}
	n.flow = r.options.Flow == FlowAlways || r.options.Flow == FlowLeaves && leaf
	return n, nil
}

func (r *representer) alias(first *node) *node {
	if first.anchor == "" {
		r.anchors++
		number := strconv.Itoa(r.anchors)
		first.anchor = "id" + "000"[min(len(number), 3):] + number
	}
	return &node{kind: aliasKind, anchor: first.anchor}
}

func (r *representer) scalar(v value.Value) *node {
	n := &node{implicit: true, style: r.options.Quote}
	switch v := v.(type) {
	case nil:
		n.text, n.tag = "null", "!!null"
	case Unknown:
		n.text, n.tag = "NULL", "!!null"
	case bool:
		n.text, n.tag = strconv.FormatBool(v), "!!bool"
	case int, *big.Int:
		n.text, n.tag = value.Str(v), "!!int"
	case float64:
		n.text, n.tag = formatFloat(v), "!!float"
	case value.Bytes:
		n.text, n.tag, n.style, n.implicit = formatBinary(v), "!!binary", '|', false
	default:
		n.text = value.Str(v)
		n.implicit = readsAsText(n.text)
	}
	return n
}

func formatFloat(f float64) string {
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 0):
		return strings.Replace(value.FormatFloat(f), "inf", ".inf", 1)
	}
	text := value.FormatFloat(f)
	if !strings.Contains(text, ".") {
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}

func formatBinary(raw value.Bytes) string {
	var text strings.Builder
	for line := range slices.Chunk([]byte(raw), 57) {
		text.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return text.String()
}

var timestampForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$`)
})

func readsAsText(text string) bool {
	if _, ok := resolve(text).(string); !ok || text == "=" || text == "<<" {
		return false
	}
	return len(text) < 10 || text[4] != '-' || !timestampForm().MatchString(text)
}

// FlowStyle returns the Flow that a value of default_flow_style means.
func FlowStyle(v value.Value) Flow {
	if v == nil {
		return FlowLeaves
	} else if value.Truth(v) {
		return FlowAlways
	}
	return FlowNever
}
