package files

import (
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// Label returns a file's SELinux label.
func Label(path string) (string, error) {
	label := make([]byte, 4096)
	n, err := unix.Getxattr(path, "security.selinux", label)
	if err != nil {
		return "", &fs.PathError{Op: "read the SELinux label of", Path: path, Err: err}
	}
	return strings.TrimRight(string(label[:n]), "\x00"), nil
}
