package files

import (
	"fmt"
	"io/fs"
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
	now := time.Now()
	stamp := fmt.Sprintf("%s_%06d_%d", strings.ReplaceAll(now.Format("Mon Jan 02 15:04:05"), " ", "_"), now.Nanosecond()/1000, now.Year())
	copyPath := backupPrefix(env, path) + stamp
	if err := os.MkdirAll(filepath.Dir(copyPath), 0o700); err != nil {
		return err
	}
	info, _ := Stat(path)
	if err := Copy(env, path, copyPath, info.Perms()); err != nil {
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

// Label returns a file's SELinux label.
func Label(path string) (string, error) {
	label := make([]byte, 4096)
	n, err := unix.Getxattr(path, "security.selinux", label)
	if err != nil {
		return "", &fs.PathError{Op: "read the SELinux label of", Path: path, Err: err}
	}
	return strings.TrimRight(string(label[:n]), "\x00"), nil
}
