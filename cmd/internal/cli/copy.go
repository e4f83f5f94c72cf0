package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
)

// maxCopy bounds what salt-cp sends, as it all travels in one job.
const maxCopy = 32 << 20

func copyCommand() *cobra.Command {
	var flags operatorFlags
	var targets targetFlags
	var timeout float64
	command := &cobra.Command{
		Use:     "cp [flags] TARGET SOURCE... DESTINATION",
		Short:   "Copy files and folders to minions",
		Example: "  salt-cp 'web*' motd /etc/motd",
		Args:    needsArgs(3, "a target, a source and a destination"),
		RunE: func(command *cobra.Command, words []string) error {
			target, err := targets.target(command, words[0])
			if err != nil {
				return err
			}
			contents, err := readSources(words[1 : len(words)-1])
			if err != nil {
				return err
			}
			s, err := flags.open("salt-cp")
			if err != nil {
				return err
			}
			call := args.Call{}.With("files", contents, "dest", words[len(words)-1])
			order, err := master.NewOrder(target, job.Step{Function: "cp.recv", Call: call})
			if err != nil {
				return err
			}
			order.Timeout = clock.Seconds(timeout)
			return s.publish(command.Context(), order, false, &showOptions{static: true})
		},
	}
	command.Flags().Float64VarP(&timeout, "timeout", "t", 0, "the `seconds` that a minion may be out of reach")
	acceptForSalt(command.Flags(), "chunked,C", "no-compression,n")
	targets.add(command)
	flags.add(command)
	return command
}

// readSources returns the files' contents by their paths below each source's own folder.
func readSources(sources []string) (*value.Dict, error) {
	contents, total := &value.Dict{}, int64(0)
	for _, source := range sources {
		real, err := filepath.EvalSymlinks(source)
		if err != nil {
			return nil, err
		}
		err = filepath.WalkDir(real, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() {
				return fmt.Errorf("%s is not a file", path)
			} else if total += info.Size(); total > maxCopy {
				return fmt.Errorf("salt-cp sends at most %d MiB; put larger files in file_roots, and use cp.get_file", maxCopy>>20)
			}
			data, err := os.ReadFile(path)
			contents.Set(filepath.Join(filepath.Base(source), path[len(real):]), value.Bytes(data))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return contents, nil
}
