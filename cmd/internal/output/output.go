// Package output prints results as Salt's outputters do, and turns outcomes into exit statuses.
package output

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"natron/internal/config"
	"natron/internal/value"
	"natron/internal/yaml"
)

// Names lists the outputters.
func Names() []string {
	return []string{"highstate", "json", "key", "nested", "newline_values_only", "pprint", "quiet", "raw", "table", "txt", "yaml"}
}

// Printer writes results in one format.
type Printer struct {
	To       io.Writer
	Format   string // the operator's choice; "" leaves it to each function
	Indent   *int   // --out-indent
	Color    bool
	Terminal bool           // To is a terminal, which no control character in a result may reach
	Settings *config.Config // state_output and its kin
}

// Check refuses a format that does not exist, so that a job need not run first.
func (p *Printer) Check() error {
	if !slices.Contains(append(Names(), "", "text", "grains", "no_return"), p.Format) {
		return fmt.Errorf("there is no outputter '%s'; choose from %s", p.Format, strings.Join(Names(), ", "))
	}
	return nil
}

// Print writes data, which is usually a dict by minion. Preferred is the function's own outputter.
func (p *Printer) Print(data value.Value, preferred string, failed bool) error {
	text, err := p.Text(data, preferred, failed)
	if err != nil || text == "" {
		return err
	}
	const large = 64 << 10
	if len(text) > large { // worth a write of its own, to spare a copy
		if _, err := io.WriteString(p.To, text); err != nil {
			return err
		}
		text = ""
	}
	_, err = io.WriteString(p.To, text+"\n")
	return err
}

// Text returns what Print would write, without the last newline.
func (p *Printer) Text(data value.Value, preferred string, failed bool) (text string, err error) {
	format := p.Format
	if format == "" || format == "highstate" {
		format = cmp.Or(preferred, format)
	}
	page := &page{color: p.Color, terminal: p.Terminal}
	switch format {
	case "quiet":
	case "json":
		text, err = p.json(data)
	case "yaml":
		text, err = yaml.Dump(data, p.yamlOptions())
	case "raw":
		text = page.cleanForTerminal(value.Str(data))
	case "pprint":
		text = page.cleanForTerminal(value.Pretty(data))
	case "newline_values_only":
		text = page.cleanForTerminal(valuesOnly(data))
	default:
		p.paint(page, format, data, failed)
		text = page.String()
	}
	return strings.TrimRight(text, " \t\r\n"), err
}

func (p *Printer) paint(page *page, format string, data value.Value, failed bool) {
	byName, isDict := data.(*value.Dict)
	switch {
	case format == "txt" || format == "text":
		page.txt(data)
	case format == "highstate" && isDict:
		newHighstate(page, p.Settings).hosts(byName)
	case format == "key" && isDict:
		page.keys(byName)
	case format == "no_return" && isDict:
		page.noReturn(byName)
	case format == "table":
		page.table(data, 0)
	default:
		page.nested(data, 0, "", failed)
	}
}

func (p *Printer) json(data value.Value) (string, error) {
	options := value.JSONOptions{Multiline: true, Indent: "    "}
	if p.Indent != nil {
		options = value.JSONOptions{Multiline: *p.Indent >= 0, Indent: strings.Repeat(" ", max(*p.Indent, 0))}
	}
	text, err := value.JSON(data, options)
	if p.Terminal && strings.ContainsFunc(text, func(r rune) bool { return r >= 0x7f && r <= 0x9f }) {
		options.ASCII = true
		return value.JSON(data, options)
	}
	return text, err
}

func (p *Printer) yamlOptions() yaml.DumpOptions {
	options := yaml.DumpOptions{SortKeys: true, KeepOrdered: true}
	if p.Indent != nil && *p.Indent < 0 {
		options.Flow = yaml.FlowAlways
	} else if p.Indent != nil {
		options.Indent = *p.Indent
	}
	return options
}

func valuesOnly(data value.Value) string {
	byName, ok := data.(*value.Dict)
	if !ok {
		return strings.Join(value.Strings(data), "\n")
	}
	var lines []string
	for _, result := range byName.All() {
		if result == nil {
			result = "None"
		}
		lines = append(lines, value.Strings(result)...)
	}
	return strings.Join(lines, "\n")
}
