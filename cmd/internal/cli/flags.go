package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/value"
)

// saltFlagSpellings maps Salt's other names for a flag to the one that is defined.
func saltFlagSpellings(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "output", "output-indent", "output-file", "output-file-append":
		name = "out" + name[len("output"):]
	case "no-colour", "force-colour":
		name = strings.Replace(name, "colour", "color", 1)
	case "state_output", "state_verbose":
		name = strings.Replace(name, "_", "-", 1)
	case "batch":
		name = "batch-size"
	case "eauth", "external-auth":
		name = "auth"
	case "documentation":
		name = "doc"
	}
	return pflag.NormalizedName(name)
}

// commonFlags are those of every command that reads a configuration.
type commonFlags struct {
	configDir, logLevel, logFile string
}

func (f *commonFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.configDir, "config-dir", "c", "", "the configuration `folder` (default $SALT_CONFIG_DIR or /etc/salt)")
	short := "l"
	if flags.ShorthandLookup(short) != nil {
		short = ""
	}
	flags.StringVarP(&f.logLevel, "log-level", short, "", "quiet, error, warning, info or debug")
	flags.StringVar(&f.logFile, "log-file", "", "also log to this `file`")
	flags.String("log-file-level", "", "accepted for Salt's sake; the file gets what the terminal gets")
	_ = flags.MarkHidden("log-file-level")
}

// load reads a role's configuration. Overrides may be nil.
func (f *commonFlags) load(role config.Role, program string, overrides *value.Dict) (*config.Config, error) {
	overrides = overrides.Copy()
	overrides.Set("__cli", program)
	return config.Load(role, f.configDir, overrides)
}

// checkSettings warns of likely slips, and fails on what Natron cannot honour.
func checkSettings(settings *config.Config) (err error) {
	for _, problem := range settings.Problems() {
		if problem.Refused {
			err = errors.Join(err, errors.New(problem.Message))
		} else {
			fmt.Fprintln(os.Stderr, "WARNING:", output.Clean(problem.Message))
		}
	}
	return err
}

// logger logs to standard error, and to --log-file or else to file, unless that is "".
func (f *commonFlags) logger(settings *config.Config, file string) (*slog.Logger, error) {
	options := &slog.HandlerOptions{}
	switch name := cmp.Or(f.logLevel, settings.Text("log_level")); name {
	case "quiet", "critical":
		options.Level = slog.LevelError + 4
	case "error":
		options.Level = slog.LevelError
	case "warning", "warn":
		options.Level = slog.LevelWarn
	case "info", "profile":
		options.Level = slog.LevelInfo
	case "debug", "trace", "garbage", "all":
		options.Level = slog.LevelDebug
	default:
		return nil, exitWith(output.ExitUsage, "'%s' is not a log level; choose quiet, error, warning, info or debug", name)
	}
	var to io.Writer = os.Stderr
	if file = cmp.Or(f.logFile, file); file != "" && !strings.Contains(file, "://") {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return nil, err
		}
		to = io.MultiWriter(os.Stderr, logFile(file))
	}
	if settings.Text("log_format") == "json" {
		return slog.New(slog.NewJSONHandler(to, options)), nil
	}
	return slog.New(slog.NewTextHandler(to, options)), nil
}

// logFile opens its file for each line, so that rotating it needs no signal.
type logFile string

func (path logFile) Write(line []byte) (int, error) {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(line)
}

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

// needsArgs makes too few arguments a usage error.
func needsArgs(least int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, given []string) error {
		if len(given) < least {
			return usageError(command, fmt.Errorf("expected %s", what))
		}
		return nil
	}
}
