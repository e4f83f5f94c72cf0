package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/value"
)

// systemPath is searched after PATH, which under cron or sudo often lacks the sbin folders.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Which returns the path of a program, or "".
func Which(env *job.Env, name string) string {
	path, _ := Getenv(env, "PATH")
	return search(name, path, "")
}

func search(name, path, root string) string {
	if strings.Contains(name, "/") {
		path = ""
	} else {
		path = strings.Trim(path+":"+systemPath, ":")
	}
	for folder := range strings.SplitSeq(path, ":") {
		candidate := name
		if folder != "" {
			candidate = filepath.Join(folder, name)
		} else if path != "" {
			continue
		}
		if info, err := os.Stat(root + candidate); err == nil && !info.IsDir() && unix.Access(root+candidate, unix.X_OK) == nil {
			return candidate
		}
	}
	return ""
}

func (c Command) prepare(ctx context.Context, env *job.Env) (*exec.Cmd, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	user, credential, err := c.identity(ctx, env)
	if err != nil {
		return nil, err
	}
	variables := c.environment(ctx, env, user)
	program := c.Argv[0]
	if !strings.Contains(program, "/") {
		if program = search(program, variables["PATH"], c.Root); program == "" {
			return nil, fmt.Errorf("Unable to run command '%s': %w", c.Argv[0], exec.ErrNotFound)
		}
	}
	cmd := &exec.Cmd{Path: program, Args: c.Argv, Dir: cmp.Or(c.Dir, "/"), Env: variables.list()}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: credential, Chroot: c.Root}
	if c.Umask != nil { // a umask belongs to the whole process, so the child has to set its own
		wrap(cmd, "/bin/sh", "-c", fmt.Sprintf(`umask %04o; exec "$@"`, *c.Umask), "sh")
	}
	if c.Survive && c.Root == "" && inSystemdService(env) {
		leaveService(cmd, Which(env, "systemd-run"), Which(env, "setpriv"))
	}
	return cmd, nil
}

func wrap(cmd *exec.Cmd, wrapper ...string) {
	cmd.Args = append(append(wrapper, cmd.Path), cmd.Args[1:]...)
	cmd.Path = wrapper[0]
}

func inSystemdService(env *job.Env) bool {
	if setting := env.Config.Get("systemd.scope"); setting != nil && !value.Truth(setting) {
		return false
	}
	_, err := os.Stat("/run/systemd/system")
	return err == nil && os.Geteuid() == 0 && os.Getenv("INVOCATION_ID") != ""
}

// leaveService moves the command out of the minion's control group, all of which systemd kills
// when it stops the minion. Only root may make a scope, so the change of user comes after that.
func leaveService(cmd *exec.Cmd, systemdRun, setpriv string) {
	credential := cmd.SysProcAttr.Credential
	if systemdRun == "" || credential != nil && setpriv == "" {
		return
	}
	if credential != nil {
		groups := strings.ReplaceAll(strings.Trim(fmt.Sprint(credential.Groups), "[]"), " ", ",")
		wrap(cmd, setpriv, fmt.Sprint("--reuid=", credential.Uid), fmt.Sprint("--regid=", credential.Gid), "--groups="+groups, "--")
		cmd.SysProcAttr.Credential = nil
	}
	wrap(cmd, systemdRun, "--scope", "--quiet", "--")
}

// identity returns whom the command runs as. The credential is nil if that is the process's own user.
func (c Command) identity(ctx context.Context, env *job.Env) (*accounts.User, *syscall.Credential, error) {
	if c.User == "" && c.Group == "" {
		return nil, nil, nil
	}
	directory := accounts.Of(env)
	user, err := directory.User(ctx, cmp.Or(c.User, strconv.Itoa(os.Geteuid())))
	if errors.Is(err, accounts.ErrUnknown) {
		err = fmt.Errorf("User '%s' %w", c.User, accounts.ErrUnknown)
	}
	gid := user.GID
	if err == nil && c.Group != "" {
		gid, err = directory.GID(ctx, c.Group)
	}
	if err != nil || user.UID == os.Geteuid() && (c.Group == "" || gid == os.Getegid()) {
		return &user, nil, err
	}
	groups, err := directory.GroupIDs(ctx, user)
	credential := &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(gid)}
	for _, id := range groups {
		credential.Groups = append(credential.Groups, uint32(id))
	}
	return &user, credential, err
}
