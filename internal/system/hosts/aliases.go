package hosts

import (
	"cmp"
	"context"
	"strings"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/textedit"
	"natron/internal/value"
)

// Aliases is the table of mail aliases.
type Aliases struct{ *textedit.File }

// LoadAliases reads the file that the setting aliases.file names, or /etc/aliases.
func LoadAliases(env *job.Env) (Aliases, error) {
	file, err := textedit.LoadOrEmpty(cmp.Or(env.Config.Text("aliases.file"), "/etc/aliases"))
	return Aliases{file}, err
}

// aliasReader returns a function that, given the rows in order, says which alias each belongs to.
// An indented row continues the one before.
func aliasReader() func(row string) (alias, target string) {
	current := ""
	return func(row string) (string, string) {
		text := strings.TrimSpace(row)
		if text == "" || text[0] == '#' {
			return "", ""
		}
		if row[0] != ' ' && row[0] != '\t' {
			current, text, _ = strings.Cut(text, ":")
		}
		text, _, _ = strings.Cut(text, " #")
		return strings.TrimSpace(current), strings.TrimSpace(text)
	}
}

// Targets returns the target of each alias.
func (a Aliases) Targets() *value.Dict {
	targets, read := value.NewDict(0), aliasReader()
	for _, row := range a.Rows() {
		if alias, target := read(row); alias != "" {
			targets.Set(alias, strings.TrimSpace(targets.Text(alias)+" "+target))
		}
	}
	return targets
}

// Target returns an alias's target, and whether there is such an alias.
func (a Aliases) Target(alias string) (string, bool) {
	part := a.File
	if !strings.Contains(a.Text, "\n ") && !strings.Contains(a.Text, "\n\t") { // no row is continued
		part = &textedit.File{Text: strings.Join(a.RowsWith(alias), "\n")}
	}
	targets := Aliases{part}.Targets()
	return targets.Text(alias), targets.Has(alias)
}

// Set sets an alias, or removes it if the target is empty.
func (a Aliases) Set(alias, target string) error {
	row, read := "", aliasReader()
	if target != "" {
		row = alias + ": " + target
	}
	a.PutRow(row, func(old string) bool {
		owner, _ := read(old)
		return owner == alias && alias != ""
	})
	return textedit.OneLine(row)
}

// Commit writes the file, and has the mail server index it if there is one.
func (a Aliases) Commit(ctx context.Context, env *job.Env) error {
	changed := a.Changed()
	err := a.Save(env)
	if err == nil && changed && process.Which(env, "newaliases") != "" {
		if _, err := process.Output(ctx, env, "newaliases"); err != nil {
			env.Log.Warn("the mail server did not take the new aliases", "cause", err)
		}
	}
	return err
}
