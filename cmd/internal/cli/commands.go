package cli

import "github.com/spf13/cobra"

// command is a subcommand of natron, and the name of the link that also runs it.
type command struct {
	link  string
	build func() *cobra.Command
}

func commands() []command {
	return []command{
		{"salt-call", callCommand},
		{"", lintCommand},
	}
}
