package region

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/system/process"
	"natron/internal/textedit"
)

func localeFile(env *job.Env) (*textedit.File, error) {
	if env.Grains.Text("os_family") == "Debian" {
		return textedit.LoadOrEmpty("/etc/default/locale")
	}
	return textedit.LoadOrEmpty("/etc/locale.conf")
}

// Locale returns the machine's LANG.
func Locale(env *job.Env) (name string, err error) {
	file, err := localeFile(env)
	if err != nil {
		return "", err
	}
	for _, row := range file.Rows() {
		if text, found := strings.CutPrefix(row, "LANG="); found {
			name = strings.Trim(text, `"' `)
		}
	}
	return name, nil
}

// SetLocale sets the machine's LANG.
func SetLocale(env *job.Env, name string) error {
	if strings.ContainsAny(name, "\"'`$\\\r\n") { // shells read the file
		return fmt.Errorf("%q is not the name of a locale", name)
	}
	file, err := localeFile(env)
	if err != nil {
		return err
	}
	file.PutRow(`LANG="`+name+`"`, func(row string) bool { return strings.HasPrefix(row, "LANG=") })
	return file.Save(env)
}

// Locales returns the locales that are generated.
func Locales(ctx context.Context, env *job.Env) ([]string, error) {
	return observed.Get(env, "locales", func() ([]string, error) {
		listing, err := process.Output(ctx, env, "locale", "-a")
		return strings.Fields(listing), err
	})
}

// normalize drops the character map from a name such as "en_US.UTF-8 UTF-8", and spells its code set as glibc does.
func normalize(name string) string {
	name, _, _ = strings.Cut(name, " ")
	return strings.ToLower(strings.ReplaceAll(name, "-", ""))
}

// HasLocale reports whether a locale is generated.
func HasLocale(ctx context.Context, env *job.Env, name string) (bool, error) {
	locales, err := Locales(ctx, env)
	return slices.ContainsFunc(locales, func(other string) bool { return normalize(other) == normalize(name) }), err
}

// Generate compiles a locale, and on Debian has it compiled again whenever the C library is upgraded.
func Generate(ctx context.Context, env *job.Env, name string) error {
	defer observed.Forget(env)
	if !files.Exists("/etc/locale.gen") {
		name, _, _ = strings.Cut(name, " ")
		language, charmap, _ := strings.Cut(name, ".")
		_, err := process.Output(ctx, env, "localedef", "-i", language, "-f", strings.Replace(cmp.Or(charmap, "UTF-8"), "utf8", "UTF-8", 1), "--", name)
		return err
	}
	supported, err := textedit.Load("/usr/share/i18n/SUPPORTED")
	if err != nil {
		return err
	}
	rows := supported.Rows()
	at := slices.IndexFunc(rows, func(row string) bool { return normalize(row) == normalize(name) })
	if at < 0 {
		return fmt.Errorf(`Locale "%s" is not available.`, name)
	}
	list, err := textedit.Load("/etc/locale.gen")
	if err != nil {
		return err
	}
	// This gives the file Salt's bytes, with a blank line after the locale.
	enable := textedit.Replace{Pattern: `^\s*#\s*` + pyre.Escape(rows[at]) + `\s*$`, Repl: rows[at] + "\n", Flags: "MULTILINE", AppendIfNotFound: true, Backup: true}
	if !slices.Contains(list.Rows(), rows[at]) {
		err = enable.Apply(list)
	}
	if err == nil {
		err = list.Save(env)
	}
	if err == nil {
		_, err = process.Output(ctx, env, "locale-gen", "--keep-existing")
	}
	return err
}
