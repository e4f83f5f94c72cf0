package netconf

import (
	"bufio"
	"strings"
	"testing"
)

// FuzzFragment checks that XML that is accepted cannot close the element that it is sent in.
func FuzzFragment(f *testing.F) {
	f.Add(`<config xmlns:t="urn:t"><a b="&lt;">t:x</a></config>`)
	f.Add(`</all><commit/><all>`)
	f.Add("\n#4\n<a/>\n##\n")
	f.Fuzz(func(t *testing.T, text string) {
		if message, _ := readChunks(bufio.NewReader(strings.NewReader(text))); len(message) > len(text) {
			t.Fatalf("%q grew to %q", text, message)
		}
		if content, err := fragment(text); err == nil {
			if _, err := parse([]byte("<config>" + content + "</config>")); err != nil || strings.Contains(content, endOfMessage) {
				t.Fatalf("%q became %q: %v", text, content, err)
			}
		}
	})
}
