// Package bench times whole commands with default settings, checks their results, and compares them
// with the Salt whose commands are in $SALT_BIN.
package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"natron/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// contest is one side of a comparison: a site with Natron's commands or Salt's.
type contest struct {
	*rig.Site
	isSalt bool
	rows   []row
}

type row struct {
	work   string
	figure float64
	unit   string
	target float64
}

// compare runs work once with each side's commands, and prints a line for each row that it measures.
func compare(b *testing.B, work func(c *contest)) {
	b.Helper()
	var sides [][]row
	for _, bin := range []string{rig.Bin(), os.Getenv("SALT_BIN")} {
		if bin != "" {
			side := &scope{TB: b}
			c := &contest{Site: rig.NewSite(side), isSalt: bin != rig.Bin()}
			c.Bin = bin
			func() {
				defer side.end()
				work(c)
			}()
			sides = append(sides, c.rows)
		}
	}
	for i, ours := range sides[0] {
		line := fmt.Sprintf("%-62s %9.1f %-3s", ours.work, ours.figure, ours.unit)
		if len(sides) > 1 && sides[1][i].figure > 0 {
			ratio := sides[1][i].figure / ours.figure
			line += fmt.Sprintf("  Salt %9.1f %-3s %7.1fx  target %2.0fx", sides[1][i].figure, ours.unit, ratio, ours.target)
			if ratio < ours.target {
				line += "  MISSED"
			}
		}
		fmt.Println(line)
	}
}

// scope ends one side's daemons before the other side starts.
type scope struct {
	testing.TB
	cleanups []func()
}

func (s *scope) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *scope) end() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// run is one command to time.
type run struct {
	config string
	words  []string
	before func() // undoes the last run, for timing a first one
	want   string // must be in the output
	count  int    // this many times, unless 0
}

// time adds a row with the median of several runs, after one to warm up.
func (c *contest) time(work string, target float64, r run) {
	c.T.Helper()
	var times []float64
	for start := time.Now(); len(times) < 4 || len(times) < 22 && time.Since(start) < 2*time.Second; {
		if r.before != nil {
			r.before()
		}
		began := time.Now()
		result := c.RunIn(r.config, r.words...)
		times = append(times, time.Since(began).Seconds()*1000)
		c.Expect(result, 0, r.want)
		if found := strings.Count(result.Stdout, r.want); r.count > 0 && found != r.count {
			c.T.Fatalf("%s: %q is in the output %d times, not %d", work, r.want, found, r.count)
		}
	}
	c.rows = append(c.rows, row{work: work, figure: median(times[1:]), unit: "ms", target: target})
}

func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }

// masterless configures salt-call in the folder "local".
func (c *contest) masterless() {
	c.Write("local/minion", "id: web1\nfile_client: local\nmaster: 127.0.0.1\nroot_dir: $SITE/local\n"+rig.Roots)
	c.Write("pillar/top.sls", "base: {'*': [common]}\n")
	c.Write("pillar/common.sls", "port: 8080\nusers: [ana, ben, cy]\n")
}

func call(want string, words ...string) run {
	return run{config: "local", words: append([]string{"salt-call", "--local"}, words...), want: want}
}

// remove returns a function that deletes some of the site's files.
func (c *contest) remove(names ...string) func() {
	return func() {
		for _, name := range names {
			c.Check(os.RemoveAll(c.Path(name)))
		}
		syscall.Sync() // so that the next run does not pay for this
	}
}

// firstAndUnchanged times a run from nothing, and then one that has nothing to do.
func (c *contest) firstAndUnchanged(work string, first, unchanged float64, r run, undo func()) {
	c.T.Helper()
	settled := r.want
	r.before, r.want = undo, "changed="
	c.time(work+": first run", first, r)
	r.before, r.want = nil, settled
	c.time(work+": no change", unchanged, r)
}
