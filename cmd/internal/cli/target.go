package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"natron/master"
)

// targetFlags choose the kind of a target.
type targetFlags struct {
	chosen    map[string]*bool // by kind
	delimiter string
}

func (f *targetFlags) add(command *cobra.Command) {
	f.chosen = map[string]*bool{}
	for _, flag := range [][4]string{
		{"list", "list", "L", "the target is ids with commas between them"},
		{"pcre", "pcre", "E", "the target is a regular expression"},
		{"grain", "grain", "G", "the target is grain:glob"},
		{"grain_pcre", "grain-pcre", "P", "the target is grain:regex"},
		{"pillar", "pillar", "I", "the target is pillar-key:glob"},
		{"pillar_pcre", "pillar-pcre", "J", "the target is pillar-key:regex"},
		{"ipcidr", "ipcidr", "S", "the target is a subnet or an address"},
		{"nodegroup", "nodegroup", "N", "the target is a nodegroup"},
		{"compound", "compound", "C", "the target joins others with and, or and not"},
	} {
		f.chosen[flag[0]] = command.Flags().BoolP(flag[1], shortIfFree(command.Flags(), flag[2]), false, flag[3])
	}
	command.Flags().StringVar(&f.delimiter, "delimiter", ":", "what separates the keys in a grain or pillar target")
}

func (f *targetFlags) target(command *cobra.Command, expression string) (master.Target, error) {
	target := master.Target{Expression: expression, Kind: "glob", Delimiter: f.delimiter}
	for kind, chosen := range f.chosen {
		if *chosen && target.Kind != "glob" {
			return target, usageError(command, errors.New("choose one kind of target"))
		} else if *chosen {
			target.Kind = kind
		}
	}
	return target, nil
}
