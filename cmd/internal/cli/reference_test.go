package cli

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"natron/internal/args"
	"natron/internal/job"
	"natron/proxy"
)

var update = flag.Bool("update", false, "rewrite docs/reference from the code")

type documented struct {
	doc  string
	spec *args.Spec
}

func ofFunctions(tables ...job.Table) map[string]documented {
	all := map[string]documented{}
	for _, table := range tables {
		for name, function := range table {
			all[name] = documented{function.Doc, function.Spec()}
		}
	}
	return all
}

// TestReferenceIsFresh fails when docs/reference differs from what the code says. make reference mends that.
func TestReferenceIsFresh(t *testing.T) {
	states := map[string]documented{}
	for name, function := range everyState() {
		states[name] = documented{function.Doc, function.Spec()}
	}
	for name, page := range map[string]string{
		"states":    referencePage("State functions", states),
		"functions": referencePage("Execution functions", ofFunctions(job.NewTable(proxy.Functions()), masterFunctions())),
		"runners":   referencePage("Runner functions", ofFunctions(runners())),
	} {
		path := "../../../docs/reference/" + name + ".md"
		if *update {
			if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if old, _ := os.ReadFile(path); string(old) != page {
			t.Errorf("docs/reference/%s.md is stale; run make reference", name)
		}
	}
}

func referencePage(title string, all map[string]documented) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n\nGenerated from the code by `make reference`.\n", title)
	lastFamily := ""
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if family, _, _ := strings.Cut(name, "."); family != lastFamily {
			lastFamily = family
			fmt.Fprintf(&page, "\n## %s\n", family)
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s\n%s", name, all[name].doc, argumentList(all[name].spec))
	}
	return page.String()
}

func argumentList(spec *args.Spec) string {
	var lines, missing []string
	for _, param := range spec.Params {
		names, notes := "`"+strings.Join(param.Names, "`, `")+"`", param.Type
		if param.Required {
			notes += ", required"
		} else if param.Default != "" {
			notes += ", default `" + param.Default + "`"
		}
		if param.Unsupported {
			missing = append(missing, names)
		} else if !param.Ignored {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("- %s (%s): %s", names, notes, param.Doc), ": "))
		}
	}
	if missing != nil {
		lines = append(lines, "- Not supported: "+strings.Join(missing, ", "))
	}
	if lines == nil {
		return ""
	}
	return "\n" + strings.Join(lines, "\n") + "\n"
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range Root().Commands() {
		if command.Example == "" || command.Short == "" {
			t.Errorf("%s lacks a description or an example", command.Name())
		}
	}
}
