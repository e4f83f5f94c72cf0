package output

import (
	"fmt"
	"io"
	"strings"

	"natron/internal/job"
)

// PrintGroup writes one result that several minions share. For a state run, it is what Changes gave.
func (p *Printer) PrintGroup(minions []string, outcome job.Outcome) error {
	const named = 10
	page := &page{color: p.Color, terminal: p.Terminal}
	title := strings.Join(minions[:min(named, len(minions))], ", ")
	if len(minions) > named {
		title += fmt.Sprintf(" and %d more", len(minions)-named)
	}
	page.line(0, lightYellow, fmt.Sprintf("%d of them (%s):", len(minions), title))
	states, isRun := statesOf(outcome.Value)
	switch {
	case !isRun || outcome.Outputter != "highstate":
		page.nested(outcome.Value, 4, "", outcome.Status != job.Succeeded)
	case len(states) == 0:
		page.line(4, green, "No changes")
	}
	for _, s := range states {
		newHighstate(page, p.Settings).state(s)
	}
	_, err := io.WriteString(p.To, page.String()+"\n")
	return err
}
