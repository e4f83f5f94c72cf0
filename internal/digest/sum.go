package digest

import (
	"encoding/hex"
	"strings"
)

// Sum is a checksum. The zero Sum is none.
type Sum struct{ Type, Hex string }

// Parse reads hex digits, whose number tells their type, or type=digits.
func Parse(text string) (Sum, bool) {
	name, digits, named := strings.Cut(text, "=")
	if !named {
		digits = text
	}
	sum := Sum{Hex: strings.ToLower(strings.TrimSpace(digits))}
	if _, err := hex.DecodeString(sum.Hex); err != nil {
		return Sum{}, false
	}
	sum.Type = map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}[len(sum.Hex)]
	return sum, sum.Type != "" && (!named || strings.TrimSpace(name) == sum.Type)
}
