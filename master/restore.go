package master

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/master/keys"
	"natron/transport"
)

// readBackup visits a backup's entries, and fails unless the backup is whole.
func readBackup(path string, visit func(backupEntry) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := gzip.NewReader(bufio.NewReader(file))
	if err != nil {
		return fmt.Errorf("%s is not a Natron backup: %w", path, err)
	}
	entries := transport.NewDecoder(text)
	for first := true; ; first = false {
		var entry backupEntry
		if err := entries.Decode(&entry); err != nil {
			return fmt.Errorf("%s is damaged or cut short: %w", path, err)
		} else if first && entry.Format != backupFormat {
			return fmt.Errorf("%s is a backup of format %d, and this release reads format %d", path, entry.Format, backupFormat)
		} else if entry.Job != nil {
			if _, err := job.TimeOfJID(entry.Job.Job.JID); err != nil {
				return fmt.Errorf("%s is damaged: %w", path, err)
			}
		} else if entry.Last {
			_, err := io.Copy(io.Discard, text) // reaches the checksum
			return err
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
}

func stagedBackup(settings *config.Config) string { return settings.DataPath("restoring") }

// StageBackup checks a backup, and leaves it where the master takes it in when it next starts.
// Restored reports whether that has happened.
func StageBackup(settings *config.Config, path string) (restored func() bool, err error) {
	if err := readBackup(path, func(backupEntry) error { return nil }); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(settings.DataPath(), 0o700); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	staged := stagedBackup(settings)
	return func() bool { return !files.Exists(staged) }, files.WriteAtomicFrom(staged, file, 0o600)
}

// restoreIdentity gives the master the key of a staged backup, and keeps the key that it replaces.
func restoreIdentity(settings *config.Config) error {
	found := errors.New("found")
	var seed []byte
	err := readBackup(stagedBackup(settings), func(first backupEntry) error {
		seed = first.Identity
		return found
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if !errors.Is(err, found) {
		return err
	}
	path := IdentityPath(settings)
	if old, err := os.ReadFile(path); err == nil && string(old) != string(seed) {
		if err := files.WriteAtomic(path+time.Now().Format(".replaced-20060102150405"), old, 0o600); err != nil {
			return err
		}
	}
	return files.WriteAtomic(path, seed, 0o600)
}

// restoreData adds the keys and jobs of a staged backup. What the master has already stays, except
// that a key that is only pending gives way.
func (m *Master) restoreData(ctx context.Context) error {
	staged := stagedBackup(m.Config)
	if !files.Exists(staged) {
		return nil
	}
	err := readBackup(staged, func(entry backupEntry) error {
		if entry.Job != nil {
			return m.history.Import(ctx, *entry.Job, entry.Results)
		} else if entry.Key == nil {
			return nil
		}
		return m.Keys.Update(ctx, entry.Minion, func(current keys.Record) (keys.Record, error) {
			if current.State == "" || current.State == keys.Pending {
				return *entry.Key, nil
			}
			return current, nil
		})
	})
	if err != nil {
		return fmt.Errorf("restoring the backup: %w", err)
	}
	return os.Remove(staged)
}
