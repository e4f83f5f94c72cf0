package output

import "natron/internal/value"

func (p *page) txt(data value.Value) {
	byName, ok := data.(*value.Dict)
	if text, isText := data.(string); isText {
		p.WriteString(clean(text, p.terminal))
	} else if !ok {
		p.WriteString(value.Pretty(data))
	}
	for name, result := range byName.Named() {
		for _, line := range splitLines(value.Str(result)) {
			p.WriteString(clean(name+": "+line+"\n", p.terminal))
		}
	}
}

func (p *page) noReturn(byName *value.Dict) {
	for name, reason := range byName.Named() {
		p.paint(cyan, name)
		p.WriteString(":\n")
		for _, line := range splitLines(value.Str(reason)) {
			p.line(4, red, line)
		}
	}
}

func (p *page) keys(byState *value.Dict) {
	for _, state := range value.Strings(value.ListOf(byState.SortedKeys()...)) {
		title, titleColor, keyColor := "Local Keys:", lightMagenta, magenta
		switch state {
		case "minions":
			title, titleColor, keyColor = "Accepted Keys:", lightGreen, green
		case "minions_pre":
			title, titleColor, keyColor = "Unaccepted Keys:", lightRed, red
		case "minions_denied":
			title = "Denied Keys:"
		case "minions_rejected":
			title, titleColor, keyColor = "Rejected Keys:", lightBlue, blue
		}
		p.line(0, titleColor, title)
		if details := byState.Dict(state); details != nil {
			for _, id := range details.SortedKeys() {
				p.line(0, keyColor, value.Str(id), ":  ", details.Text(value.Str(id)))
			}
			continue
		}
		for _, id := range value.Strings(byState.Get(state)) {
			p.line(0, keyColor, id)
		}
	}
}
