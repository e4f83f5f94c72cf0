package python

import (
	"natron/internal/charset"
	"natron/internal/value"
)

// Encode is str.encode(), for a call with the arguments "encoding" and "errors".
func Encode(c Call, text string) value.Bytes {
	encoding := c.TextOr("encoding", "utf-8")
	if charset.IsUTF8(encoding) {
		return value.Bytes(text) // which keeps the bytes that are not text
	}
	return value.Bytes(Must(charset.Encode(text, encoding, c.TextOr("errors", "strict"))))
}

// decode is bytes.decode().
func decode(c Call) Value {
	return Must(charset.DecodeStrictly(c.SelfText(), c.TextOr("encoding", "utf-8"), c.TextOr("errors", "strict")))
}
