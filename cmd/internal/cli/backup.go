package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"natron/internal/system/files"
	"natron/master"
	"natron/transport"
)

func backupCommand() *cobra.Command {
	var flags operatorFlags
	command := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Save the running master's identity, keys and jobs",
		Example: "  natron backup /root/natron.backup",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, words []string) error {
			s, err := flags.open("natron")
			if err != nil {
				return err
			}
			reader, writer := io.Pipe()
			defer reader.Close()
			go func() {
				writer.CloseWithError(transport.Send(command.Context(), s.operator, master.CommandBackup, nil, func(data []byte) error {
					_, err := writer.Write(data)
					return err
				}))
			}()
			return files.WriteAtomicFrom(words[0], reader, 0o600)
		},
	}
	flags.add(command)
	return command
}

func restoreCommand() *cobra.Command {
	var flags operatorFlags
	command := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Give a master the identity of a backup, and add its keys and jobs",
		Example: "  natron restore /root/natron.backup",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, words []string) error {
			ctx := command.Context()
			s, err := flags.open("natron")
			if err != nil {
				return err
			}
			restored, err := master.StageBackup(s.settings, words[0])
			if err != nil {
				return err
			}
			const later = "The backup is whole, and this master takes it in when it next starts."
			if len(s.settings.Strings("cluster_peers")) > 0 {
				fmt.Println(later)
				return nil
			}
			err = s.client().Tell(ctx, master.CommandRestart)
			if errors.Is(err, transport.ErrNoMaster) {
				fmt.Println(later)
				return nil
			} else if err != nil && !isPassing(err) {
				return err
			}
			for !restored() {
				if err := transport.Sleep(ctx, 100*time.Millisecond); err != nil {
					return err
				} else if !files.IsFolderLocked(s.settings.DataPath()) {
					return errors.New("the master stopped while it took in the backup; its log says why")
				}
			}
			fmt.Println("Restored.")
			return nil
		},
	}
	flags.add(command)
	return command
}
