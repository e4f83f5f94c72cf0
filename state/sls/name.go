// Package sls names and finds the files of a state or pillar tree.
package sls

import (
	"fmt"
	"path"
	"strings"
)

// Name is the dotted name of an SLS, or a glob of such names, however it was spelt.
type Name struct{ dotted string }

// Parse returns the name that text spells, with dots or slashes.
func Parse(text string) Name {
	if !strings.Contains(text, "/") && !strings.Contains(text, "..") {
		return Name{strings.Trim(text, ".")}
	}
	return Name{strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '.' || r == '/' }), ".")}
}

// String returns the name as results and templates show it. As in Salt, that keeps a final ".init".
func (n Name) String() string { return n.dotted }

// Key returns what every spelling of the name has in common.
func (n Name) Key() string { return strings.TrimSuffix(n.dotted, ".init") }

// paths returns the files that the name may mean, the preferred one first.
func (n Name) paths() []string {
	stem := strings.ReplaceAll(n.dotted, ".", "/")
	return []string{stem + ".sls", stem + "/init.sls"}
}

// nameOf returns the name of a file, if a name can reach it.
func nameOf(file string) (Name, bool) {
	stem, ok := strings.CutSuffix(file, ".sls")
	return Parse(strings.TrimSuffix(stem, "/init")), ok && !strings.Contains(stem, ".")
}

// File is an SLS that was found. Its Env and Path identify it.
type File struct {
	Env    string
	Name   Name
	Path   string
	Source []byte
}

// Resolve returns the name that an include in the file means. Each leading dot after the first goes
// up one folder.
func (f File) Resolve(include string) (Name, error) {
	rest := strings.TrimLeft(include, ".")
	if rest == include {
		return Parse(include), nil
	}
	folder := f.Path
	for range len(include) - len(rest) {
		if folder == "." {
			return Name{}, fmt.Errorf("Attempted relative include of '%s' within SLS '%s:%s' goes beyond top level package", include, f.Env, f.Name)
		}
		folder = path.Dir(folder)
	}
	return Parse(folder + "/" + rest), nil
}
