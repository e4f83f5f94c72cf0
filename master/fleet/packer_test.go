package fleet

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPackedGrainsComeBackWhole(t *testing.T) {
	phrase := rapid.SampledFrom([]string{"", "a", "os_family: Debian", strings.Repeat("sse4_2 avx ", 700), "\x00\x00\x00\x00\x00\x00\x00\x00"})
	rapid.Check(t, func(t *rapid.T) {
		var p packer
		for range 4 {
			grains := []byte(strings.Join(rapid.SliceOf(rapid.OneOf(phrase, rapid.String())).Draw(t, "grains"), ""))
			if !bytes.Equal(p.unpack(p.pack(grains)), grains) {
				t.Fatal("the grains changed")
			}
		}
	})
}
