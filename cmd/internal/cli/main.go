// Package cli is the commands. It puts the other packages together, and holds no logic of theirs.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/version"
	"natron/master/ssh"
)

// Main runs the command that argv names, and returns its exit status.
func Main(argv []string) int {
	if answer, asked := ssh.AnswerPrompt(argv); asked {
		fmt.Println(answer)
		return output.ExitOK
	}
	command := CommandFor(filepath.Base(argv[0]))
	command.SetArgs(argv[1:])
	command.SilenceErrors, command.SilenceUsage = true, true
	command.Version = fmt.Sprintf("%s (Natron %s, commit %s)", version.Salt, version.Natron(), version.Commit())
	if command.Name() == "natron" {
		command.Version = fmt.Sprintf("%s (commit %s, as Salt %s)", version.Natron(), version.Commit(), version.Salt)
	}
	command.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	command.SetFlagErrorFunc(usageError)
	command.SetGlobalNormalizationFunc(saltFlagSpellings)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := command.ExecuteContext(ctx)
	if err == nil {
		return output.ExitOK
	}
	if message := err.Error(); message != "" {
		fmt.Fprintln(os.Stderr, output.Clean(message))
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	return output.ExitFailed
}

// CommandFor builds only the command that a link names, as start-up time counts.
func CommandFor(program string) *cobra.Command {
	for _, entry := range commands() {
		if entry.link == program {
			command := entry.build()
			command.Use = program + command.Use[len(command.Name()):]
			command.CompletionOptions.DisableDefaultCmd = true
			return command
		}
	}
	return Root()
}

// Root returns the natron command, with all the others below it.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:     "natron",
		Short:   "Salt, rebuilt in Go over NATS",
		Example: "  natron demo\n  natron salt '*' test.ping",
	}
	for _, entry := range commands() {
		root.AddCommand(entry.build())
	}
	return root
}

// exitError ends a command with a status, and with a message on standard error unless that is empty.
type exitError struct {
	status  int
	message string
}

func (e *exitError) Error() string { return e.message }

func exitWith(status int, format string, a ...any) error {
	if status == output.ExitOK {
		return nil
	}
	return &exitError{status: status, message: fmt.Sprintf(format, a...)}
}

func usageError(command *cobra.Command, err error) error {
	return exitWith(output.ExitUsage, "Usage: %s\n\n%s: error: %v", command.UseLine(), command.CommandPath(), err)
}
