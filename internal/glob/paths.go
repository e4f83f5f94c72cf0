package glob

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// Paths returns the files that each pattern names, sorted, as Python's glob does: only a part that
// starts with a dot matches a hidden name.
func Paths(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		paths = append(paths, pathsOf(pattern)...)
	}
	return paths
}

func pathsOf(pattern string) []string {
	paths := []string{""}
	for _, part := range strings.SplitAfter(pattern, "/") {
		var longer []string
		for _, path := range paths {
			longer = append(longer, extend(path, part)...)
		}
		paths = longer
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
}

// extend returns a folder with each name that a part stands for. The part may end in a slash.
func extend(folder, part string) (paths []string) {
	if !IsPattern(part) {
		return []string{folder + part}
	}
	pattern := strings.TrimSuffix(part, "/")
	entries, _ := os.ReadDir(cmp.Or(folder, ".")) // what cannot be listed holds no match
	for _, entry := range entries {
		if name := entry.Name(); Match(pattern, name) && (name[0] != '.' || pattern[0] == '.') {
			paths = append(paths, folder+name+part[len(pattern):])
		}
	}
	return paths
}
