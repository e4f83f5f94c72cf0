package python

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"natron/internal/value"
)

// codec returns the call's argument "encoding" in one spelling.
func codec(c Call) string {
	switch name := strings.NewReplacer("-", "", "_", "").Replace(Lower(c.TextOr("encoding", "utf8"))); name {
	case "utf8", "ascii", "latin1", "utf16le", "utf16be":
		return name
	case "iso88591":
		return "latin1"
	}
	panic(Errorf("the encoding '%s' is not supported", c.Text("encoding")))
}

// substitute returns what the call's argument "errors" puts in place of a bad character.
func substitute(c Call, replacement string) string {
	switch c.TextOr("errors", "strict") {
	case "ignore":
		return ""
	case "replace":
		return replacement
	}
	panic(Errorf("the text does not fit the encoding '%s'", c.TextOr("encoding", "utf-8")))
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func orderOf(codec string) byteOrder {
	if codec == "utf16be" {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Encode is str.encode(), for a call with the arguments "encoding" and "errors".
func Encode(c Call, text string) value.Bytes {
	var out []byte
	switch name := codec(c); name {
	case "utf8":
		return value.Bytes(text)
	case "ascii", "latin1":
		for _, r := range text {
			if r <= unicode.MaxASCII || (name == "latin1" && r <= unicode.MaxLatin1) {
				out = append(out, byte(r))
			} else {
				out = append(out, substitute(c, "?")...)
			}
		}
	default:
		for _, unit := range utf16.Encode([]rune(text)) {
			out = orderOf(name).AppendUint16(out, unit)
		}
	}
	return value.Bytes(out)
}

func decode(c Call) Value {
	data, name := c.SelfText(), codec(c)
	var out strings.Builder
	switch name {
	case "utf8":
		if utf8.ValidString(data) {
			return data
		}
		return strings.ToValidUTF8(data, substitute(c, "\uFFFD"))
	case "ascii", "latin1":
		for _, b := range []byte(data) {
			if b <= unicode.MaxASCII || name == "latin1" {
				out.WriteRune(rune(b))
			} else {
				out.WriteString(substitute(c, "\uFFFD"))
			}
		}
		return out.String()
	}
	units := make([]uint16, len(data)/2)
	Must(binary.Decode([]byte(data), orderOf(name), units))
	return string(utf16.Decode(units))
}
