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

// compare runs work with Natron's commands and then with Salt's, and prints the rows that it measures.
func compare(b *testing.B, work func(c *contest)) {
	b.Helper()
	ours := side(b, rig.Bin(), work)
	var theirs []row
	if bin := os.Getenv("SALT_BIN"); bin != "" {
		theirs = side(b, bin, work)
	}
	report(ours, "Salt", theirs)
}

// side runs work in a new site with the commands in bin, and ends its daemons.
func side(b *testing.B, bin string, work func(c *contest)) []row {
	own := &scope{TB: b}
	defer own.end()
	c := &contest{Site: rig.NewSite(own), isSalt: bin == os.Getenv("SALT_BIN")}
	c.Bin = bin
	work(c)
	return c.rows
}

func report(ours []row, peer string, theirs []row) {
	for i, row := range ours {
		line := fmt.Sprintf("%-62s %9.1f %-3s", row.work, row.figure, row.unit)
		if i < len(theirs) && theirs[i].figure > 0 {
			ratio := theirs[i].figure / row.figure
			line += fmt.Sprintf("  %s %9.1f %-3s %7.1fx  target %2.0fx%s", peer, theirs[i].figure, row.unit, ratio, row.target, missed(ratio < row.target))
		}
		fmt.Println(line)
	}
}

// reportAtMost prints a figure that may be some times a floor.
func reportAtMost(work string, figure float64, unit, floorName string, floor, most float64) {
	fmt.Printf("%-62s %9.1f %-3s  %s %.1f %s: %.1fx  at most %.0fx%s\n", work, figure, unit, floorName, floor, unit, figure/floor, most, missed(figure > most*floor))
}

func missed(is bool) string {
	if is {
		return "  MISSED"
	}
	return ""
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

// time adds a row for a command, whose output it checks.
func (c *contest) time(work string, target float64, r run) {
	c.T.Helper()
	var results []rig.Result
	check := func() {
		for _, result := range results {
			c.Expect(result, 0, r.want)
			if found := strings.Count(result.Stdout, r.want); r.count > 0 && found != r.count {
				c.T.Fatalf("%s: %q is in the output %d times, not %d", work, r.want, found, r.count)
			}
		}
		if results = nil; r.before != nil {
			r.before()
		}
	}
	c.measure(work, target, check, func() { results = append(results, c.RunIn(r.config, r.words...)) })
	r.before = nil
	check()
}

// measure adds a row with the median time of several runs, after one to warm up. Before, which may be
// nil, comes before each and is not timed.
func (c *contest) measure(work string, target float64, before, run func()) {
	var times []float64
	for start := time.Now(); len(times) < 4 || len(times) < 22 && time.Since(start) < 2*time.Second; {
		if before != nil {
			before()
		}
		began := time.Now()
		run()
		times = append(times, time.Since(began).Seconds()*1000)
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
