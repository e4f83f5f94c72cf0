package args

import (
	"strings"

	"natron/internal/value"
)

// CommaList is an argument that is a list, or text with commas between its items.
type CommaList []string

// UnmarshalArg implements Unmarshaler.
func (l *CommaList) UnmarshalArg(v value.Value) error {
	text, isText := v.(string)
	if !isText {
		*l = value.Strings(v)
		return nil
	}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}
