package args

import (
	"slices"
	"strings"
	"unicode"

	"natron/internal/value"
	"natron/internal/yaml"
)

// ParseWords reads a command line's arguments as Salt does: key=value is a keyword, and a word is a
// number, list or dict only if it clearly is one. The keywords in verbatim stay text.
func ParseWords(words []string, verbatim ...string) Call {
	call := Call{Keywords: &value.Dict{}}
	for _, word := range words {
		name, text, ok := splitKeyword(word)
		switch {
		case !ok:
			call.Positional = append(call.Positional, ParseWord(word))
		case slices.Contains(verbatim, name):
			call.Keywords.Set(name, text)
		default:
			call.Keywords.Set(name, ParseWord(text))
		}
	}
	return call
}

func splitKeyword(word string) (name, text string, ok bool) {
	name, text, ok = strings.Cut(word, "=")
	if !ok || name == "" || strings.HasPrefix(text, "=") || strings.Contains(strings.TrimSuffix(text, "\n"), "\n") {
		return "", "", false
	}
	for i, r := range name {
		if !unicode.IsLetter(r) && r != '_' && (i == 0 || !unicode.IsDigit(r) && r != '.' && r != '-') {
			return "", "", false
		}
	}
	return name, strings.TrimSuffix(text, "\n"), true
}

// ParseWord reads one argument.
func ParseWord(word string) value.Value {
	trimmed := strings.TrimSpace(word)
	switch {
	case word == "None":
		return nil
	case slices.Contains([]string{"", "---", "...", "|", "!"}, trimmed),
		strings.ContainsAny(word, "\t\r\n"),
		strings.Contains(word, "_") && strings.Trim(trimmed, "0123456789_") == "":
		return word
	}
	parsed, err := yaml.Load([]byte(word))
	if err != nil {
		return word
	}
	keep := true
	switch parsed.(type) {
	case *value.Dict:
		keep = word[0] == '{'
	case *value.List:
		keep = word[0] == '['
	case nil, string:
		keep = !strings.Contains(word, "#")
	case value.Bytes, value.Object, *value.Set:
		keep = false
	}
	if !keep {
		return word
	}
	return parsed
}

// keywordMark is the key by which Salt tells keywords from a last argument that is a dict.
const keywordMark = "__kwarg__"

// List returns the call in the form in which Salt shows and stores it: the positional arguments,
// then a marked dict of the keywords.
func (c Call) List() *value.List {
	list := value.ListOf(slices.Clone(c.Positional)...)
	if c.Keywords.Len() > 0 {
		keywords := value.DictOf(keywordMark, true)
		keywords.Update(c.Keywords)
		list.Append(keywords)
	}
	return list
}

// FromList is the reverse of List.
func FromList(list value.Value) Call {
	call := Call{Keywords: &value.Dict{}}
	items, _ := value.Items(list)
	for _, item := range items {
		if keywords, ok := item.(*value.Dict); ok && keywords.Get(keywordMark) == true {
			call.Keywords.Update(keywords)
			call.Keywords.Delete(keywordMark)
		} else {
			call.Positional = append(call.Positional, item)
		}
	}
	return call
}

// FromMixed reads the arguments of an API call, a reaction or a state, where text is parsed as on
// a command line and anything else stays as it is. Keywords may be nil.
func FromMixed(items []value.Value, keywords *value.Dict) Call {
	listed := FromList(value.ListOf(items...))
	call := Call{Keywords: listed.Keywords}
	for _, item := range listed.Positional {
		if word, ok := item.(string); !ok {
			call.Positional = append(call.Positional, item)
		} else if name, text, ok := splitKeyword(word); ok {
			call.Keywords.Set(name, ParseWord(text))
		} else {
			call.Positional = append(call.Positional, word)
		}
	}
	call.Keywords.Update(keywords)
	return call
}
