// Command manuals writes the man pages and shell completions into a folder laid out like /usr/share.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"natron/cmd/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manuals FOLDER")
	}
	for _, name := range append(cli.Links(), "natron") {
		// The salt* names belong to a package of their own.
		folder := filepath.Join(os.Args[1], map[bool]string{true: "natron", false: "salt"}[name == "natron"])
		if err := write(cli.CommandFor(name), folder); err != nil {
			log.Fatal(err)
		}
	}
}

func write(command *cobra.Command, share string) (err error) {
	in := func(folder, name string) string {
		err = errors.Join(err, os.MkdirAll(filepath.Join(share, folder), 0o755))
		return filepath.Join(share, folder, name)
	}
	command.DisableAutoGenTag = true
	name := command.Name()
	return errors.Join(
		doc.GenManTree(command, &doc.GenManHeader{Section: "1", Source: "Natron"}, in("man/man1", "")),
		command.GenBashCompletionFileV2(in("bash-completion/completions", name), true),
		command.GenZshCompletionFile(in("zsh/site-functions", "_"+name)),
		command.GenFishCompletionFile(in("fish/vendor_completions.d", name+".fish"), true),
		err,
	)
}
