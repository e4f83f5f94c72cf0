package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/value"
)

// outputFlags are those of every command that prints results.
type outputFlags struct {
	flags                                      *pflag.FlagSet
	format, file, stateOutput, stateVerbose    string
	indent                                     int
	appendToFile, noColor, forceColor, diffing bool
}

func (f *outputFlags) add(command *cobra.Command) {
	flags := command.Flags()
	f.flags = flags
	flags.StringVar(&f.format, "out", "", "the `outputter`: "+strings.Join(output.Names(), ", "))
	flags.IntVar(&f.indent, "out-indent", 4, "the indent of json and yaml; negative for one line")
	flags.StringVar(&f.file, "out-file", "", "write the output to this `file`")
	flags.BoolVar(&f.appendToFile, "out-file-append", false, "add to --out-file instead of replacing it")
	flags.BoolVar(&f.noColor, "no-color", false, "print no colours")
	flags.BoolVar(&f.forceColor, "force-color", false, "print colours even to a pipe")
	flags.StringVar(&f.stateOutput, "state-output", "", "full, terse, mixed, changes or filter, each also with _id")
	flags.StringVar(&f.stateVerbose, "state-verbose", "", "False leaves out the states that changed nothing")
	flags.BoolVar(&f.diffing, "output-diff", false, "show only the states that changed or failed")
}

// printer returns the printer that the flags and settings ask for.
func (f *outputFlags) printer(settings *config.Config) (*output.Printer, error) {
	overrides := &value.Dict{}
	if f.stateOutput != "" {
		overrides.Set("state_output", f.stateOutput)
	}
	if f.stateVerbose != "" {
		overrides.Set("state_verbose", value.Truth(args.ParseWord(f.stateVerbose)))
	}
	if f.diffing {
		overrides.Set("state_output_diff", true)
	}
	printer := &output.Printer{To: os.Stdout, Format: cmp.Or(f.format, settings.Text("output")), Settings: settings.With(overrides)}
	if f.flags.Changed("out-indent") {
		printer.Indent = &f.indent
	} else if indent, ok := settings.Get("output_indent").(int); ok {
		printer.Indent = &indent
	}
	if err := printer.Check(); err != nil {
		return nil, exitWith(output.ExitUsage, "%v", err)
	}
	if f.file != "" {
		mode := os.O_TRUNC
		if f.appendToFile {
			mode = os.O_APPEND
		}
		file, err := os.OpenFile(f.file, os.O_WRONLY|os.O_CREATE|mode, 0o666)
		if err != nil {
			return nil, fmt.Errorf("--out-file: %w", err)
		}
		printer.To = file // unbuffered, and open until the command ends
	}
	printer.Terminal = f.file == "" && isTerminal(os.Stdout)
	printer.Color = f.forceColor || printer.Terminal && !f.noColor && settings.Bool("color") && os.Getenv("NO_COLOR") == ""
	return printer, nil
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func addChangesFlag(command *cobra.Command, tally *output.Tally) {
	command.Flags().BoolVar(&tally.OnChanges, "exit-on-changes", false, "exit with 3 if nothing failed and a state changed or would change")
}
