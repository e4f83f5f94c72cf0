package minion

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/transport"
)

const journalFormat = 1

// journal is a folder with a file for each job that the master has not acknowledged. The file is
// empty from before the job starts, and holds the outcome once there is one.
type journal string

func (j journal) path(jid string) string { return filepath.Join(string(j), jid) }

// begin fails if the job was begun before.
func (j journal) begin(jid string) error {
	file, err := os.OpenFile(j.path(jid), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), files.SyncDir(string(j)))
}

// end writes in place: there is nothing older to keep, and half an outcome does not decode.
func (j journal) end(jid string, outcome transport.Outcome) error {
	begun := files.Exists(j.path(jid))
	file, err := os.OpenFile(j.path(jid), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(append([]byte{journalFormat}, outcome.BeforeValue()...)); err == nil {
		_, err = file.Write(outcome.Value)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil || begun {
		return err
	}
	return files.SyncDir(string(j))
}

// forget needs no sync: a return that is sent twice counts once.
func (j journal) forget(jid string) { _ = os.Remove(j.path(jid)) }

// open returns the outcomes that an earlier daemon left undelivered.
func (j journal) open() (map[string]transport.Outcome, error) {
	if err := os.MkdirAll(string(j), 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(string(j))
	outcomes := map[string]transport.Outcome{}
	for _, entry := range entries {
		jid := entry.Name()
		if _, err := job.TimeOfJID(jid); err != nil {
			continue
		}
		data, err := os.ReadFile(j.path(jid))
		outcome := transport.Unanswered(job.Lost, "The minion stopped during the job")
		if len(data) > 0 && data[0] > journalFormat {
			err = errors.New("a later release of Natron wrote it")
		} else if len(data) > 0 {
			outcome = transport.Outcome{}
			err = transport.Unmarshal(data[1:], &outcome)
		}
		if err != nil {
			outcome = transport.Unanswered(job.Lost, fmt.Sprintf("Its stored result cannot be read: %v", err))
		}
		outcomes[jid] = outcome
	}
	return outcomes, err
}
