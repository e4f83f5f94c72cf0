package cli

import "github.com/spf13/cobra"

// command is a subcommand of natron, and the name of the link that also runs it.
type command struct {
	link  string
	build func() *cobra.Command
}

func commands() []command {
	return []command{
		{"salt", saltCommand},
		{"salt-call", callCommand},
		{"salt-cp", copyCommand},
		{"salt-key", keyCommand},
		{"salt-run", runCommand},
		{"salt-master", masterCommand},
		{"salt-minion", minionCommand},
		{"salt-proxy", proxyCommand},
		{"salt-api", apiCommand},
		{"salt-ssh", sshCommand},
		{"", sshGuestCommand},
		{"", jobCommand},
		{"", backupCommand},
		{"", restoreCommand},
		{"", doctorCommand},
		{"", demoCommand},
		{"", lintCommand},
	}
}

// Links returns the names of Salt's commands.
func Links() (names []string) {
	for _, entry := range commands() {
		if entry.link != "" {
			names = append(names, entry.link)
		}
	}
	return names
}
