package files

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/job"
)

// backupPrefix returns what the path of each backup of a file starts with. It is where Salt keeps
// them, so that a site's older backups can still be restored.
func backupPrefix(env *job.Env, path string) string {
	return filepath.Join(env.Config.Text("cachedir"), "file_backup", filepath.Clean("/"+path)) + "_"
}

// Backup keeps a dated copy of a file in the minion's cache.
func Backup(env *job.Env, path string) error {
	original, err := Open(path)
	if err != nil {
		return err
	}
	defer original.Close()
	info, _ := Stat(path)
	return BackupAs(env, path, original, info.Perms())
}

// BackupAs keeps content as a dated copy of a path.
func BackupAs(env *job.Env, path string, content io.Reader, perms Perms) error {
	now := time.Now()
	stamp := fmt.Sprintf("%s_%06d_%d", strings.ReplaceAll(now.Format("Mon Jan 02 15:04:05"), " ", "_"), now.Nanosecond()/1000, now.Year())
	copyPath := backupPrefix(env, path) + stamp
	if err := os.MkdirAll(filepath.Dir(copyPath), 0o700); err != nil {
		return err
	}
	if err := Write(env, copyPath, content, perms); err != nil {
		return err
	}
	return syncPath(copyPath, unix.Fsync)
}

// OldCopy is one backup of a file.
type OldCopy struct {
	Path string
	Time time.Time
}

// Backups returns a file's backups, newest first.
func Backups(env *job.Env, path string) (copies []OldCopy) {
	folder, prefix := filepath.Split(backupPrefix(env, path))
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		stamp, ok := strings.CutPrefix(entry.Name(), prefix)
		if parts := strings.Split(stamp, "_"); ok && len(parts) == 6 {
			if when, err := time.Parse("Jan 02 15:04:05 2006", parts[1]+" "+parts[2]+" "+parts[3]+"."+parts[4]+" "+parts[5]); err == nil {
				copies = append(copies, OldCopy{folder + entry.Name(), when})
			}
		}
	}
	slices.SortFunc(copies, func(a, b OldCopy) int { return b.Time.Compare(a.Time) })
	return copies
}
