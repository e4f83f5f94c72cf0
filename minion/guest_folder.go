package minion

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// settle checks the folder and a new upload, and goes back to where the session began.
func (g Guest) settle() (folder string, err error) {
	if folder, err = syscall.Getwd(); err != nil {
		return "", err
	}
	if err := checkParents(folder); err != nil {
		return "", err
	}
	if g.Install != "" {
		if err := install(g.Install); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll("etc", 0o700); err != nil {
		return "", err
	}
	if os.Chdir(os.Getenv("OLDPWD")) != nil { // sudo_user may be shut out of the login's home
		err = os.Chdir("/")
	}
	return folder, errors.Join(err, os.Unsetenv("OLDPWD"), os.Unsetenv("PWD"))
}

// checkParents refuses a folder that anyone but root and the login could swap for another.
func checkParents(folder string) error {
	users := []string{"0", strconv.Itoa(os.Geteuid()), os.Getenv("SUDO_UID")}
	groups := []string{"0", strconv.Itoa(os.Getegid()), os.Getenv("SUDO_GID")}
	for parent := filepath.Dir(folder); parent != "/"; parent = filepath.Dir(parent) {
		var about syscall.Stat_t
		if err := syscall.Stat(parent, &about); err != nil {
			return fmt.Errorf("%s: %w", parent, err)
		}
		shared := about.Mode&0o002 != 0 || about.Mode&0o020 != 0 && !slices.Contains(groups, fmt.Sprint(about.Gid))
		if !slices.Contains(users, fmt.Sprint(about.Uid)) || shared && about.Mode&syscall.S_ISVTX == 0 {
			return fmt.Errorf("another user can write to %s; choose another thin_dir", parent)
		}
	}
	return nil
}

// install gives the upload the name by which later sessions find it, once it is whole and on disk.
func install(want string) error {
	self, err := os.Open(os.Args[0])
	if err != nil {
		return err
	}
	defer self.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, self); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("the uploaded program has the SHA-256 %s, not %s", got, want)
	}
	if err := self.Sync(); err != nil {
		return err
	}
	older, _ := filepath.Glob("natron-*") // the pattern is valid
	for _, name := range older {
		// A recent one may be another operator's release, or an upload that is under way.
		if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(name) // it only takes room
		}
	}
	return os.Rename(self.Name(), "natron-"+want)
}
