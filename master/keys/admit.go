package keys

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"natron/internal/glob"
	"natron/transport"
)

// Admit implements transport.Keys.
func (s *Store) Admit(applicant transport.Applicant) bool {
	if s.IsAccepted(applicant.ID, applicant.Key) {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	defer cancel()
	err := s.importSeeded(ctx, applicant.ID)
	if err == nil {
		err = s.Update(ctx, applicant.ID, func(record Record) (Record, error) { return s.judge(applicant, record) })
	}
	if err != nil {
		s.log.Warn("a minion's key was not stored", "minion", applicant.ID, "error", err)
	}
	return s.IsAccepted(applicant.ID, applicant.Key)
}

// denialPause keeps a stranger who tries key after key from making the master write each one.
const denialPause = time.Minute

func (s *Store) judge(applicant transport.Applicant, record Record) (Record, error) {
	if record.State != "" && record.Key != applicant.Key {
		if record.Denied == "" || record.Denied != applicant.Key && time.Since(time.Unix(record.DeniedAt, 0)) > denialPause {
			record.Denied, record.DeniedAt = applicant.Key, time.Now().Unix()
		}
		return record, nil
	}
	if record.State != "" && record.State != Pending {
		return record, nil
	}
	rejected, err := s.listed("autoreject_file", applicant.ID)
	if err != nil {
		return record, err
	}
	signed, err := s.listed("autosign_file", applicant.ID)
	if err != nil {
		s.log.Warn("autosign_file is ignored", "error", err)
	}
	known := record.State != ""
	record.Key = applicant.Key
	switch {
	case rejected:
		record.State = Rejected
	case signed || s.settings.Bool("auto_accept") || s.signedByGrains(applicant.Grains):
		record.State = Accepted
		return record, nil
	default:
		record.State = Pending
	}
	if most := s.settings.Int("max_pending_keys"); !known && s.unaccepted() >= most {
		return record, fmt.Errorf("%d keys are already waiting (max_pending_keys); accept or delete some", most)
	}
	return record, nil
}

func (s *Store) unaccepted() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.pending
}

// listed reports whether a line of the file that a setting names matches the id: exactly, as a glob
// or as a regular expression.
func (s *Store) listed(setting, id string) (bool, error) {
	lines, err := trustedLines(s.path(setting))
	return slices.ContainsFunc(lines, func(line string) bool { return glob.MatchExpression(line, id) }), err
}

func (s *Store) path(setting string) string {
	path := s.settings.Text(setting)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.settings.Text("config_dir"), path)
}

func (s *Store) signedByGrains(grains map[string]string) bool {
	folder := s.path("autosign_grains_dir")
	if folder == "" {
		return false
	}
	entries, _ := os.ReadDir(folder) // no folder signs nobody
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		offered, ok := grains[entry.Name()]
		if !ok {
			return false
		}
		lines, err := trustedLines(filepath.Join(folder, entry.Name()))
		if err != nil {
			s.log.Warn("a file of autosign_grains_dir is ignored", "error", err)
		}
		return slices.Contains(lines, offered)
	})
}

// trustedLines returns a file's lines without blanks and comments, unless others can write to it.
func trustedLines(path string) ([]string, error) {
	info, err := os.Stat(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if info.Mode().Perm()&0o022 != 0 {
		return nil, fmt.Errorf("%s can be written by other users", path)
	}
	text, err := os.ReadFile(path)
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines, err
}

// importSeeded accepts a public key that was put in pki_dir/minions, and removes the file, so that
// deleting the key later is final. Salt's own keys there are left alone.
func (s *Store) importSeeded(ctx context.Context, id string) error {
	path := filepath.Join(s.settings.Text("pki_dir"), string(Accepted), id)
	text, _ := os.ReadFile(path) // most minions have none
	key, err := transport.ParsePublicKey(string(text))
	if err != nil {
		return nil // it is not ours
	}
	if err := s.Seed(ctx, id, key); err != nil {
		return err
	}
	return os.Remove(path)
}

// Seed accepts a key for an id, in place of any that the id has.
func (s *Store) Seed(ctx context.Context, id string, key transport.PublicKey) error {
	if err := transport.CheckID(id); err != nil {
		return err
	}
	return s.Update(ctx, id, func(record Record) (Record, error) {
		if record.KeyIn(Accepted) == key {
			return record, nil
		}
		return Record{State: Accepted, Key: key}, nil
	})
}
