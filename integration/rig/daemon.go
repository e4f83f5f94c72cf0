package rig

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// Daemon is a program that runs in a process group of its own until the test ends.
type Daemon struct {
	*Site
	Name string // its folder in the site
	// Wrapper, if set, is a command that Start runs the program through.
	Wrapper []string

	words   []string
	process *exec.Cmd
}

// Daemon starts one of the commands with the configuration in the folder name.
func (s *Site) Daemon(name string, words ...string) *Daemon {
	s.T.Helper()
	d := s.Stopped(name, words...)
	d.Start()
	return d
}

// Stopped is Daemon without the start.
func (s *Site) Stopped(name string, words ...string) *Daemon {
	d := &Daemon{Site: s, Name: name, words: words}
	s.T.Cleanup(func() {
		d.Kill()
		if log := d.Log(); s.T.Failed() && log != "" {
			s.T.Logf("%s logged:\n%s", name, log[max(0, len(log)-3000):])
		}
	})
	return d
}

// Start starts the daemon, which must not be running.
func (d *Daemon) Start() {
	d.T.Helper()
	log, err := os.OpenFile(d.Path(d.Name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	d.Check(err)
	defer log.Close()
	d.process = d.Command(context.Background(), d.Name, d.words...)
	if d.Wrapper != nil {
		d.process.Args = append(append([]string{}, d.Wrapper...), d.process.Args...)
		d.process.Path, err = exec.LookPath(d.Wrapper[0])
		d.Check(err)
	}
	d.process.Stdout, d.process.Stderr, d.process.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	d.Check(d.process.Start())
}

// Signal sends a signal to the daemon's process group.
func (d *Daemon) Signal(signal syscall.Signal) { _ = syscall.Kill(-d.process.Process.Pid, signal) }

// End sends a signal, and waits until the daemon is gone.
func (d *Daemon) End(signal syscall.Signal) {
	if d.process != nil {
		d.Signal(signal)
		_ = d.process.Wait() // the signal shows as an error
		d.process = nil
	}
}

// Kill ends the daemon as a crash would.
func (d *Daemon) Kill() { d.End(syscall.SIGKILL) }

// Log returns all that the daemon has printed.
func (d *Daemon) Log() string { return d.Read(d.Name + ".log") }

// PID returns the daemon's process id.
func (d *Daemon) PID() int { return d.process.Process.Pid }

// Run runs a command with the daemon's configuration.
func (d *Daemon) Run(words ...string) Result { return d.RunIn(d.Name, words...) }

// OK is Run for a command that must succeed. It returns the standard output.
func (d *Daemon) OK(words ...string) string {
	d.T.Helper()
	result := d.Run(words...)
	d.Expect(result, 0)
	return result.Stdout
}

// Memory returns the proportional set size of the daemon's process group, in KiB.
func (d *Daemon) Memory() (total int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if group, err := syscall.Getpgid(pid); pid == 0 || err != nil || group != d.PID() {
			continue
		}
		text, _ := os.ReadFile("/proc/" + entry.Name() + "/smaps_rollup")
		if _, rest, ok := strings.Cut(string(text), "\nPss:"); ok {
			size, _ := strconv.Atoi(strings.Fields(rest)[0])
			total += size
		}
	}
	return total
}

// CPU returns the seconds of processor time that the daemon's own process has used.
func (d *Daemon) CPU() float64 {
	tasks, _ := os.ReadDir("/proc/" + strconv.Itoa(d.PID()) + "/task")
	var nanoseconds int
	for _, task := range tasks {
		text, _ := os.ReadFile("/proc/" + strconv.Itoa(d.PID()) + "/task/" + task.Name() + "/schedstat")
		first, _, _ := strings.Cut(string(text), " ")
		used, _ := strconv.Atoi(first)
		nanoseconds += used
	}
	return float64(nanoseconds) / 1e9
}
