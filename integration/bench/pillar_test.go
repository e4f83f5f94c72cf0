package bench

import (
	"fmt"
	"strings"
	"testing"
)

// inventory is a kind of pillar for a number of minions, each of which gets some 400 values from 20
// files. It returns the master's settings.
type inventory func(c *contest, id func(n int) string, minions int) string

func treePillar(c *contest, _ func(int) string, _ int) string {
	top := "base:\n  '*':\n"
	for n := range 20 {
		top += fmt.Sprintf("    - part%d\n", n)
		c.Write(fmt.Sprintf("pillar/part%d.sls", n), fmt.Sprintf("shared: {part%d: true}\npart%[1]d:\n  host: {{ grains['id'] }}.marked\n"+
			"{%% for n in range(20) %%}  key{{ n }}: value {{ n }}\n{%% endfor %%}", n))
	}
	c.Write("pillar/top.sls", top)
	return ""
}

func classPillar(c *contest, id func(int) string, minions int) string {
	var classes []string
	for n := range 20 {
		class := fmt.Sprintf("pillars:\n  shared: {part%d: true}\n  part%[1]d:\n    host: ${name}.marked\n", n)
		for key := range 20 {
			class += fmt.Sprintf("    key%d: value %[1]d\n", key)
		}
		c.Write(fmt.Sprintf("inventory/classes/part%d.yml", n), class)
		classes = append(classes, fmt.Sprint("part", n))
	}
	for n := range minions {
		c.Write("inventory/nodes/"+id(n)+".yml", fmt.Sprintf("environment: base\nclasses: [%s]\npillars: {name: %s}\n", strings.Join(classes, ", "), id(n)))
	}
	return "ext_pillar: [{saltclass: [{path: $SITE/inventory}]}]\n"
}

// BenchmarkPillar runs 1,000 minions for Natron alone, as Salt's would need 80 GiB.
func BenchmarkPillar(b *testing.B) {
	items := func(minions int) run {
		return salt(".marked", 20*minions, "salt", "*", "pillar.items", "--out=json")
	}
	for _, kind := range []struct {
		name  string
		write inventory
	}{{"pillar", treePillar}, {"saltclass", classPillar}} {
		compare(b, func(c *contest) {
			grow(c.Master("master", kind.write(c, func(n int) string { return fmt.Sprintf("m%02d", n) }, 1000)), nil, 10)
			if c.isSalt && !strings.Contains(c.RunIn("master", items(10).words...).Stdout, ".marked") {
				return // later Salts have dropped saltclass
			}
			c.time(kind.name+", 10 minions", 5, items(10))
		})
		tenfold(b, kind.name+", %d minions", 100, func(c *contest, minions int) run {
			master := c.Master("master", kind.write(c, func(n int) string { return fmt.Sprintf("m%05d", n) }, minions))
			master.Crowd(minions)
			master.AwaitCrowd(minions)
			return items(minions)
		})
	}
}
