package sls

import (
	"io/fs"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEverySpellingNamesOneSLS(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.StringMatching(`[a-cé_-]{1,3}`), 2, 5).Draw(t, "parts")
		last := len(parts) - 1
		want, folder := strings.Join(parts, "."), strings.Join(parts[:last], "/")
		names := []Name{Parse(want), Parse(strings.Join(parts, "/")), Parse(want + ".init"), Parse("/" + folder + "//" + parts[last] + "/")}
		for path, include := range map[string]string{"/init.sls": ".", "/sibling.sls": ".", "/deep/er.sls": ".."} {
			name, err := File{Path: folder + path}.Resolve(include + parts[last])
			if names = append(names, name); err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range names {
			if name.Key() != want {
				t.Fatalf("%q is not %q", name, want)
			}
		}
	})
}

func TestNoNameLeadsOutOfTheTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, err := File{Path: "a/b.sls"}.Resolve(rapid.StringMatching(`[a./]{0,8}a`).Draw(t, "include"))
		for _, path := range name.paths() {
			if err == nil && !fs.ValidPath(path) {
				t.Fatalf("%q may be the file %q", name, path)
			}
		}
	})
}
