package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/job"
)

// BackupPrefix returns what the path of each backup of a file starts with. It is where Salt keeps
// them, so that a site's older backups can still be restored.
func BackupPrefix(env *job.Env, path string) string {
	return filepath.Join(env.Config.Text("cachedir"), "file_backup", filepath.Clean("/"+path)) + "_"
}

// Backup keeps a dated copy of a file in the minion's cache.
func Backup(env *job.Env, path string) error {
	now := time.Now()
	stamp := fmt.Sprintf("%s_%06d_%d", strings.ReplaceAll(now.Format("Mon Jan 02 15:04:05"), " ", "_"), now.Nanosecond()/1000, now.Year())
	copyPath := BackupPrefix(env, path) + stamp
	if err := os.MkdirAll(filepath.Dir(copyPath), 0o700); err != nil {
		return err
	}
	info, _ := Stat(path)
	if err := Copy(env, path, copyPath, info.Perms()); err != nil {
		return err
	}
	return syncPath(copyPath, unix.Fsync)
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
