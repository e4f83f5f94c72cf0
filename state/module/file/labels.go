package file

import (
	"context"
	"fmt"
	"strings"

	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
)

// labels are what a file has beside its owner and mode.
type labels struct {
	Attrs   *string     `arg:"attrs" doc:"The letters that chattr sets, such as i for immutable."`
	SELinux *value.Dict `arg:"selinux" doc:"The seuser, serole, setype and serange of the file's label."`
}

func (l labels) differences(ctx context.Context, env state.Env, path string, changes *value.Dict) error {
	added, removed, err := l.attributeChanges(ctx, env, path)
	if added+removed != "" {
		changes.Set("attrs", *l.Attrs)
	}
	if err != nil || l.SELinux.Len() == 0 {
		return err
	}
	label, err := files.Label(path)
	if err != nil {
		return err
	}
	wrong := &value.Dict{}
	current := append(strings.SplitN(label, ":", 4), "", "", "")
	for i, part := range labelParts() {
		if want := l.SELinux.Text("se" + part); want != "" && want != current[i] {
			wrong.Set(part, want)
			changes.Set("selinux", wrong)
		}
	}
	return nil
}

func labelParts() []string { return []string{"user", "role", "type", "range"} }

func (l labels) attributeChanges(ctx context.Context, env state.Env, path string) (added, removed string, err error) {
	if l.Attrs == nil {
		return "", "", nil
	}
	listing, err := process.Output(ctx, env.Env, "lsattr", "-d", path)
	if err != nil {
		return "", "", fmt.Errorf("Unable to read the attributes of %s: %w", path, err)
	}
	current, _, _ := strings.Cut(listing, " ")
	for _, letter := range "aAcCdDijPsStTu" { // not e, which only the file system sets
		switch want, have := strings.ContainsRune(*l.Attrs, letter), strings.ContainsRune(current, letter); {
		case want && !have:
			added += string(letter)
		case have && !want:
			removed += string(letter)
		}
	}
	return added, removed, nil
}

func (l labels) apply(ctx context.Context, env state.Env, path string) error {
	chcon := []string{"chcon"}
	for _, part := range labelParts() {
		if want := l.SELinux.Text("se" + part); want != "" {
			chcon = append(chcon, "--"+part+"="+want)
		}
	}
	if len(chcon) > 1 {
		if _, err := process.Output(ctx, env.Env, append(chcon, path)...); err != nil {
			return err
		}
	}
	added, removed, err := l.attributeChanges(ctx, env, path)
	for _, change := range []string{"-" + removed, "+" + added} {
		if err == nil && len(change) > 1 {
			_, err = process.Output(ctx, env.Env, "chattr", change, path)
		}
	}
	return err
}
