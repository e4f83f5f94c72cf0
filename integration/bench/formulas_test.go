package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkFormulas compiles each NAME-formula in the folder $FORMULAS with its pillar.example.
func BenchmarkFormulas(b *testing.B) {
	examples, _ := filepath.Glob(filepath.Join(os.Getenv("FORMULAS"), "*-formula", "pillar.example"))
	if examples == nil {
		b.Skip("FORMULAS names no folder of formulas")
	}
	for _, example := range examples {
		name := strings.TrimSuffix(filepath.Base(filepath.Dir(example)), "-formula")
		compare(b, func(c *contest) {
			c.masterless()
			c.Shell("cp -R '" + filepath.Dir(example) + "' salt; cp salt/pillar.example pillar/common.sls")
			compile := call("__sls__", "state.show_sls", name, "--out=json")
			if !strings.Contains(c.RunIn(compile.config, compile.words...).Stdout, compile.want) {
				c.rows = append(c.rows, row{work: "the formula " + name + " does not compile"})
				return
			}
			c.time("the formula "+name+", compiled", 5, compile)
		})
	}
}
