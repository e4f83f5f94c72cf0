package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"natron/cmd/internal/output"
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
	flags.StringVarP(&f.logLevel, "log-level", shortIfFree(flags, "l"), "", "quiet, error, warning, info or debug")
	flags.StringVar(&f.logFile, "log-file", "", "also log to this `file`")
	acceptForSalt(flags, "log-file-level=")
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

// needsArgs makes too few arguments a usage error.
func needsArgs(least int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, given []string) error {
		if len(given) < least {
			return usageError(command, fmt.Errorf("expected %s", what))
		}
		return nil
	}
}

// acceptForSalt adds hidden flags that Salt has and that mean nothing here. One that ends in = takes a
// value, and a letter after a comma is its short form.
func acceptForSalt(flags *pflag.FlagSet, spellings ...string) {
	for _, spelling := range spellings {
		names, takesValue := strings.CutSuffix(spelling, "=")
		name, short, _ := strings.Cut(names, ",")
		if takesValue {
			flags.StringP(name, short, "", "")
		} else {
			flags.BoolP(name, short, false, "")
		}
		flags.Lookup(name).Hidden = true
	}
}

// shortIfFree returns a flag's letter, unless the command has given that another meaning.
func shortIfFree(flags *pflag.FlagSet, letter string) string {
	if flags.ShorthandLookup(letter) != nil {
		return ""
	}
	return letter
}
