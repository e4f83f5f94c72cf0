package guest

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"natron/internal/system/process"
)

const (
	basePackages = "systemd-sysv udev dbus kmod procps tzdata locales iproute2 iptables e2fsprogs"
	slowPackages = "busybox-static docker.io firewalld selinux-policy-default policycoreutils-python-utils"
)

func canBoot() bool {
	_, noQemu := exec.LookPath("qemu-system-x86_64")
	_, noInstaller := exec.LookPath("mmdebstrap")
	return os.Geteuid() == 0 && runtime.GOARCH == "amd64" && noQemu == nil && noInstaller == nil
}

func run(words ...string) error {
	if output, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", words[0], err, output)
	}
	return nil
}

// image returns the folder of the guest's kernel and disk, which are made once for each recipe.
func image() (string, error) {
	packages := basePackages
	if full {
		packages += " " + slowPackages
	}
	recipe, unread := os.ReadFile("make-image")
	cache, err := os.UserCacheDir()
	cache = filepath.Join(cache, "natron-ci")
	if err = errors.Join(unread, err, os.MkdirAll(cache, 0o755)); err != nil {
		return "", err
	}
	folder := fmt.Sprintf("%s/guest-%.6x", cache, sha256.Sum256(append(recipe, packages...)))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	return folder, run("./make-image", folder, packages)
}

// startScript runs the tests. If one of them reboots the guest, it alone runs again afterwards.
const startScript = `trap : TERM
cd /payload
if [ -e /var/rebooting ]; then
  ./tests %[1]s -test.run TestReboot 2>&1 || touch /var/failed
else
  ./tests %[1]s 2>&1 || touch /var/failed
  [ -e /var/rebooting ] && sleep 60 2>/dev/null
  [ "$(systemctl is-system-running)" = stopping ] && exit
fi
[ -e /var/failed ] || echo %[2]s
poweroff -f 2>/dev/null
`

const passedMark = "the-guest-passed"

// pack fills the guest's second disk with this program, the packages and the script that starts it.
func pack(work string) error {
	var flags []string
	flag.Parse()
	for _, name := range []string{"test.run", "test.skip", "test.v", "test.failfast"} {
		flags = append(flags, process.Quote("-"+name+"="+flag.Lookup(name).Value.String()))
	}
	script := fmt.Sprintf(startScript, strings.Join(flags, " "), passedMark)
	program, err := os.Executable()
	if err = errors.Join(err, os.WriteFile(work+"/start", []byte(script), 0o644)); err != nil {
		return err
	}
	return run("./make-payload", work, program)
}

func runInGuest() error {
	work, err := os.MkdirTemp("", "natron-guest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	packed := make(chan error)
	go func() { packed <- pack(work) }()
	folder, err := image()
	if err = errors.Join(err, <-packed); err != nil {
		return err
	}
	return boot(folder, work)
}

// boot runs the guest to its end, and prints what the tests print. The processor is emulated: inside
// another virtual machine, KVM may accept a guest and then never run it.
func boot(image, work string) error {
	limit, options := 15*time.Minute, "root=/dev/nvme0n1 rw console=ttyS0 quiet panic=1 mitigations=off audit=0 apparmor=0 "+guestMark
	if full {
		limit, options = time.Hour, options+" security=selinux"
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	qemu := exec.CommandContext(ctx, "qemu-system-x86_64", "-accel", "tcg", "-m", "1536", "-nodefaults", "-display", "none",
		"-kernel", image+"/kernel", "-append", options, "-serial", "file:"+work+"/console", "-serial", "stdio",
		"-drive", "if=none,id=root,format=raw,snapshot=on,file="+image+"/disk",
		"-drive", "if=none,id=payload,format=raw,snapshot=on,file="+work+"/payload.tar",
		"-device", "nvme,serial=guest", "-device", "nvme-ns,drive=root", "-device", "nvme-ns,drive=payload")
	qemu.Stderr, qemu.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := qemu.StdoutPipe()
	if err != nil {
		return err
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	if err := qemu.Start(); err != nil {
		return err
	}
	passed := false
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if lines.Text() == passedMark {
			passed = true
		} else {
			fmt.Println(lines.Text())
		}
	}
	if err := qemu.Wait(); err != nil || !passed {
		console, _ := os.ReadFile(work + "/console")
		return errors.Join(err, fmt.Errorf("the guest's tests did not pass; its console ends with:\n%s", console[max(0, len(console)-1000):]))
	}
	return nil
}
