package ssh

import (
	"cmp"
	_ "embed" // for the script
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"natron/internal/hashcache"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/version"
)

//go:embed start.sh
var startScript string

// shellCommand returns a line that any login shell reads as: run this script in sh.
func shellCommand(script string, arguments ...string) string {
	var lines []string
	for line := range strings.Lines(script) {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	command := "/bin/sh -c " + process.Quote(strings.Join(lines, " ")) + " sh"
	for _, argument := range arguments {
		command += " " + process.Quote(argument)
	}
	return command
}

func (v *visit) startCommand(mark string) string {
	wipe := ""
	if v.Config.Bool("ssh_wipe") {
		wipe = "wipe"
	}
	script := startScript
	if v.host.Path != "" { // it may name $PATH, as in Salt
		script = `export PATH="` + v.host.Path + "\";\n" + script
	}
	if v.host.Umask != "" {
		script = "umask " + process.Quote(v.host.Umask) + " || exit;\n" + script
	}
	command := shellCommand(script, mark, v.host.Folder, wipe)
	if !v.host.Sudo {
		return command
	}
	sudo := "sudo -H -n "
	if v.host.Password != "" {
		sudo = "sudo -H -S -p '" + mark + " password:' "
	}
	if v.host.SudoUser != "" {
		sudo += "-u " + process.Quote(v.host.SudoUser) + " "
	}
	return sudo + command
}

// start is this end of start.sh. It returns when the remote end waits for its job.
func (v *visit) start(s *session, again bool) error {
	machine, err := s.await("host")
	if err != nil {
		return err
	}
	s.stage = uploading
	program, err := v.programFor(machine)
	if err != nil {
		return err
	}
	s.stage = preparing
	order := fmt.Sprint(program.sum, " ", program.size)
	if again {
		order += " again"
	}
	if _, err := fmt.Fprintln(s, order); err != nil {
		return err
	}
	word, _, err := s.next()
	if err != nil {
		return err
	}
	if s.stage = startingKept; word == "send" {
		if err := program.upload(s); err != nil {
			return err
		}
	} else if word != "kept" {
		return io.EOF
	}
	ready, err := s.await("ready")
	if err != nil {
		return err
	}
	return checkRelease(ready)
}

// program is a natron binary. It stays open, so an upgrade meanwhile does not change it.
type program struct {
	file *os.File
	size int64
	sum  string
}

func (p program) upload(s *session) error {
	s.stage = uploading
	if _, err := io.Copy(s, io.NewSectionReader(p.file, 0, p.size)); err != nil {
		return err
	}
	if _, err := s.await("sent"); err != nil {
		return err
	}
	s.stage = startingNew
	return nil
}

// architecture turns the output of uname -sm into Go's name for the CPU, or "".
func architecture(machine string) string {
	cpu, linux := strings.CutPrefix(machine, "Linux ")
	if !linux {
		return ""
	}
	switch cpu {
	case "x86_64":
		return "amd64"
	case "aarch64", "arm64":
		return "arm64"
	case "armv6l", "armv7l", "armv8l":
		return "arm"
	case "i386", "i486", "i586", "i686":
		return "386"
	case "loongarch64":
		return "loong64"
	case "riscv64", "ppc64le", "s390x":
		return cpu
	}
	return ""
}

func (c *Client) programFor(machine string) (program, error) {
	cpu := architecture(machine)
	if cpu == "" {
		return program{}, fmt.Errorf("no build of Natron runs on '%.40s'; -r runs shell commands there", machine)
	}
	open, _ := c.programs.LoadOrStore(cpu, sync.OnceValues(func() (program, error) {
		if cpu == runtime.GOARCH {
			return c.openProgram("/proc/self/exe")
		}
		folder := expandHome(cmp.Or(c.Config.Text("ssh_binaries"), "/usr/lib/natron"))
		other, err := c.openProgram(filepath.Join(folder, "natron-linux-"+cpu))
		if err != nil {
			err = fmt.Errorf("the host needs Natron %s for linux/%s, from the folder that ssh_binaries names: %w", version.Natron(), cpu, err)
		}
		return other, err
	}))
	return open.(func() (program, error))()
}

func (c *Client) openProgram(path string) (program, error) {
	file, err := os.Open(path)
	if err != nil {
		return program{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return program{}, err
	}
	sum, err := job.Slot[hashcache.Cache](&c.process).Sum(path, info, c.Config.CachePath("sums"))
	return program{file: file, size: info.Size(), sum: fmt.Sprintf("%x", sum[:])}, err
}
