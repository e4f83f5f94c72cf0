// Package charset converts text to and from the encodings that Python names.
package charset

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func canonical(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "", "windows", "cp", "ibmcodepage", "cp").Replace(strings.ToLower(name))
}

func lookup(name string) (encoding.Encoding, error) {
	switch canonical(name) {
	case "utf8", "ascii", "usascii":
		return unicode.UTF8, nil
	case "utf8sig":
		return unicode.UTF8BOM, nil
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), nil
	case "latin1", "latin", "l1":
		return charmap.ISO8859_1, nil
	}
	for _, candidate := range charmap.All {
		if canonical(canonical(fmt.Sprint(candidate))) == canonical(name) {
			return candidate, nil
		}
	}
	return nil, fmt.Errorf("the encoding '%s' is not supported by Natron", name)
}

// Decode returns data as UTF-8, with a replacement mark for each byte that makes no sense.
func Decode(data, name string) (string, error) {
	if name == "" && utf8.ValidString(data) { // many times quicker to check
		return data, nil
	} else if name == "" {
		return strings.ToValidUTF8(data, "\uFFFD"), nil
	}
	found, err := lookup(name)
	if err != nil {
		return "", err
	}
	return found.NewDecoder().String(data)
}

// DecodeStrictly is Decode with Python's policy for a byte that is not UTF-8 or ASCII, where the
// encoding is one of those: strict, ignore or replace.
func DecodeStrictly(data, name, policy string) (string, error) {
	if !IsUTF8(name) && !isASCII(name) {
		return Decode(data, name)
	}
	var text strings.Builder
	for ascii := isASCII(name); data != ""; {
		r, size := utf8.DecodeRuneInString(data)
		switch {
		case r < utf8.RuneSelf || !ascii && size > 1:
			text.WriteRune(r)
		case policy == "replace":
			size = 1
			text.WriteRune(utf8.RuneError)
		case policy == "ignore":
			size = 1
		default:
			return "", fmt.Errorf("the text does not fit the encoding '%s'", name)
		}
		data = data[size:]
	}
	return text.String(), nil
}

// IsUTF8 reports whether a name is a spelling of UTF-8.
func IsUTF8(name string) bool { return name == "utf-8" || canonical(name) == "utf8" }

func isASCII(name string) bool { return strings.HasSuffix(canonical(name), "ascii") }

// Encode returns text in an encoding. The policy for a character that the encoding lacks is one of
// Python's: strict, ignore, replace, xmlcharrefreplace or backslashreplace.
func Encode(text, name, policy string) (string, error) {
	found, err := lookup(name)
	if err != nil {
		return "", err
	}
	table, _ := found.(*charmap.Charmap)
	ascii := isASCII(name)
	var encodable strings.Builder
	for _, r := range text {
		fits := !ascii || r < utf8.RuneSelf
		if table != nil {
			_, fits = table.EncodeRune(r)
		}
		if fits {
			encodable.WriteRune(r)
		} else if standIn, ok := substitute(r, policy); ok {
			encodable.WriteString(standIn)
		} else {
			return "", fmt.Errorf("the encoding '%s' lacks the character %U", name, r)
		}
	}
	return found.NewEncoder().String(encodable.String())
}

func substitute(r rune, policy string) (string, bool) {
	switch {
	case policy == "replace":
		return "?", true
	case policy == "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", r), true
	case policy == "backslashreplace" && r < 0x100:
		return fmt.Sprintf(`\x%02x`, r), true
	case policy == "backslashreplace":
		return strings.Trim(fmt.Sprintf("%+q", r), "'"), true
	}
	return "", policy == "ignore"
}
