package contract

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"natron/state/module"
)

// withoutRow says why a family or a function is not held to the contract.
func withoutRow() map[string]string {
	return map[string]string{
		"test":              "steers the run",
		"module":            "runs any function",
		"saltutil":          "manages the minion",
		"event":             "manages the minion",
		"schedule":          "manages the minion",
		"beacon":            "manages the minion",
		"stateconf":         "only feeds the renderer",
		"file.accumulated":  "only feeds another state",
		"virtualenv.manage": "another name of virtualenv.managed",
	}
}

func TestEveryStateHasARow(t *testing.T) {
	named, excused := namedInRows(t), withoutRow()
	for _, name := range slices.Sorted(maps.Keys(module.Builtin())) {
		family, _, _ := strings.Cut(name, ".")
		if !named[name] && excused[name]+excused[family] == "" {
			t.Errorf("%s has no contract row", name)
		} else if named[name] && excused[name] != "" {
			t.Errorf("%s has a row, and needs no excuse", name)
		}
	}
}

// namedInRows reads the tests' source, as their rows are spread over packages that run apart.
func namedInRows(t *testing.T) map[string]bool {
	paths, _ := filepath.Glob("../*/*_test.go")
	named, row := map[string]bool{}, regexp.MustCompile(`\bFunction: +"([\w.]+)"`)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range row.FindAllStringSubmatch(string(text), -1) {
			named[match[1]] = true
		}
	}
	return named
}
