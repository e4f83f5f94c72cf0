package charset

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWhatEncodesComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"utf-8", "ascii", "Latin_1", "iso-8859-1", "cp1252", "utf-16", "UTF-16BE"}).Draw(t, "encoding")
		text := rapid.StringOf(rapid.RuneFrom([]rune("aé€\x00\uFFFD😀"))).Draw(t, "text")
		data, err := Encode(text, name, "strict")
		if err != nil {
			text, data = "?"+strings.Repeat("a", len(text)), mustEncode(t, "😀"+strings.Repeat("a", len(text)), name)
		}
		if back, err := DecodeStrictly(data, name, "strict"); err != nil || back != text {
			t.Fatalf("%q came back from %s as %q, %v", text, name, back, err)
		}
	})
}

func mustEncode(t *rapid.T, text, name string) string {
	data, err := Encode(text, name, "replace")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestPoliciesForBadBytes(t *testing.T) {
	for _, row := range [][4]string{
		{"a\xffé", "utf8", "ignore", "aé"}, {"a\xff\xffé", "utf8", "replace", "a\uFFFD\uFFFDé"}, {"aé", "ascii", "replace", "a\uFFFD\uFFFD"},
		{"a\xff", "utf8", "strict", ""}, {"é", "ascii", "strict", ""},
	} {
		if text, err := DecodeStrictly(row[0], row[1], row[2]); text != row[3] || (err != nil) != (row[3] == "") {
			t.Errorf("%q gave %q, %v", row, text, err)
		}
	}
}
