package integration

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Imports run one way, from a higher layer to a lower one, and never within a layer's neighbours.
func TestImportRules(t *testing.T) {
	t.Parallel()
	layers := [][]string{{"internal"}, {"transport"}, {"fileserver", "renderer"}, {"state"}, {"master", "minion"}, {"proxy"}, {"cmd"}, {"integration"}}
	layerOf := func(top string) int {
		return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, top) })
	}
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "natron/...").Output()
	if err != nil || len(listed) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		own := strings.Split(paths[0], "/")[1]
		for _, path := range paths[1:] {
			parts := strings.Split(path, "/")
			switch {
			case layerOf(own) < 0:
				t.Errorf("%s is in no layer", paths[0])
			case parts[0] == "natron" && parts[1] != own && layerOf(parts[1]) >= layerOf(own):
				t.Errorf("%s must not import %s", paths[0], path)
			case (own == "state" || own == "renderer") && (path == "natron/transport" || strings.Contains(path, "nats-io")):
				t.Errorf("%s must know nothing of NATS, and imports %s", paths[0], path)
			}
		}
	}
}
