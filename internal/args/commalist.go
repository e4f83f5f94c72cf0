package args

import (
	"natron/internal/value"
)

// CommaList is an argument that is a list, or text with commas between its items.
type CommaList []string

// UnmarshalArg implements Unmarshaler.
func (l *CommaList) UnmarshalArg(v value.Value) error {
	*l = value.CommaList(v)
	return nil
}
