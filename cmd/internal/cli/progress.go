package cli

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"natron/cmd/internal/output"
	"natron/master/jobs"
)

// progressLine is the one line on a terminal's standard error that says how far a long job is.
type progressLine struct {
	enabled, visible bool
	slowest          []jobs.Progress // nil until the master first reports, so that a short job shows nothing
}

func newProgressLine() *progressLine {
	return &progressLine{enabled: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb"}
}

func (p *progressLine) show(done, total int, slowest []jobs.Progress) {
	if slowest != nil {
		p.slowest = slowest
	}
	if !p.enabled || p.slowest == nil || done == total {
		return
	}
	line := fmt.Sprintf("%d of %d done", done, total)
	for _, minion := range p.slowest {
		line += " | " + strings.TrimSuffix(minion.Minion+": "+minion.State, ": ")
	}
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	fmt.Fprintf(os.Stderr, "\r\x1b[K%.*s", width-1, strings.Join(strings.Fields(output.Clean(line)), " "))
	p.visible = true
}

func (p *progressLine) clear() {
	if p.visible {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.visible = false
	}
}
