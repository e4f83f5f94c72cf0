package ssh

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	keptLog    = 32 << 10 // of each end of a host's standard error
	maxChatter = 1 << 20  // what a shell's profile may print
	lingering  = 2 * time.Second
)

// stage is how far a session has come. Its text is what has gone wrong if the session ends there.
type stage string

const (
	connecting   stage = "the host did not run the command"
	preparing    stage = "the folder for the program cannot be used"
	uploading    stage = "the program could not be uploaded"
	startingNew  stage = "the uploaded program did not start"
	startingKept stage = "the program did not start"
	running      stage = "the remote end gave no result"
	wiping       stage = "the job ran, but the folder was not wiped"
)

// session is one run of ssh. The host's lines for us start with a random mark, which tells them from
// banners and whatever its shell prints.
type session struct {
	ctx      context.Context
	stop     context.CancelCauseFunc
	host     *Host
	sudo     bool
	command  *exec.Cmd
	input    io.WriteCloser
	output   *bufio.Reader
	errors   transcript
	mark     string
	stage    stage
	watchdog *time.Timer // ends a session that makes no progress
	chatter  transcript
}

// remote is what a session runs.
type remote struct {
	command func(mark string) string
	sudo    bool // the command starts with sudo
	keep    int  // how much of each end of its standard error
}

func (v *visit) connect(ctx context.Context, run remote) (s *session, err error) {
	s = &session{host: v.host, sudo: run.sudo, mark: "natron-" + rand.Text(), stage: connecting,
		errors: transcript{keep: run.keep}, chatter: transcript{keep: 1 << 10}}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.command = exec.CommandContext(s.ctx, "ssh", append(v.sshArguments(ctx), run.command(s.mark))...)
	s.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal to ask questions on
	s.command.Stderr, s.command.WaitDelay = &sudoPrompts{session: s}, lingering
	if s.command.Env, err = v.environment(); err != nil {
		return nil, err
	}
	if s.input, err = s.command.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := s.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.output = bufio.NewReaderSize(output, 64<<10)
	s.command.Cancel = func() error {
		return errors.Join(syscall.Kill(-s.command.Process.Pid, syscall.SIGKILL), output.Close(), s.input.Close())
	}
	if err := s.command.Start(); err != nil {
		return nil, fmt.Errorf("starting OpenSSH's client: %w", err)
	}
	s.watchdog = time.AfterFunc(v.host.timeout(), func() { s.stop(fmt.Errorf("timed out, as the host was silent for %v", v.host.timeout())) })
	return s, nil
}

// Read reads the host's standard output, and counts as progress.
func (s *session) Read(into []byte) (int, error) {
	defer s.watchdog.Reset(s.host.timeout())
	return s.output.Read(into)
}

// Write writes to the host's standard input, and counts as progress.
func (s *session) Write(data []byte) (int, error) {
	defer s.watchdog.Reset(s.host.timeout())
	return s.input.Write(data)
}

// next returns the first word and the rest of the next marked line.
func (s *session) next() (word, rest string, err error) {
	for skipped := 0; skipped < maxChatter; {
		line, err := s.output.ReadSlice('\n')
		if said, marked := strings.CutPrefix(string(line), s.mark+" "); marked && err == nil {
			s.watchdog.Reset(s.host.timeout())
			word, rest, _ = strings.Cut(strings.TrimSpace(said), " ")
			return word, rest, nil
		}
		_, _ = s.chatter.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", "", err
		}
		skipped += len(line)
	}
	return "", "", errors.New("the host's shell printed more than 1 MiB")
}

// await returns the rest of the next marked line that starts with a word.
func (s *session) await(want string) (string, error) {
	for {
		if word, rest, err := s.next(); err != nil || word == want {
			return rest, err
		}
	}
}

// end waits for ssh to go, and turns a failure into words for the operator.
func (s *session) end(failure error) error {
	s.watchdog.Stop()
	defer s.stop(nil)
	stopped := context.Cause(s.ctx)
	_ = s.input.Close() // the host may have closed it first
	defer time.AfterFunc(lingering, func() { s.stop(nil) }).Stop()
	_ = s.command.Wait() // no exit status can stand in for a result, or undo one
	if failure == nil {
		return nil
	}
	cause := fmt.Sprintf("%s: %v", s.stage, failure)
	if stopped != nil {
		cause = fmt.Sprintf("%s: %v", s.stage, stopped)
	} else if errors.Is(failure, io.EOF) || errors.Is(failure, io.ErrUnexpectedEOF) || errors.Is(failure, syscall.EPIPE) {
		cause = s.explainExit(s.command.ProcessState.ExitCode())
	}
	said := strings.NewReplacer(s.beginning(), "", s.prompt(), "", "\r", "").Replace(s.errors.String())
	return errors.New(strings.TrimSpace(cause + "\n" + strings.TrimSpace(said+s.chatter.String())))
}

func (s *session) explainExit(status int) string {
	const sshFailed, notExecutable = 255, 126
	said := s.errors.String()
	switch {
	case status == sshFailed && s.stage != connecting:
		return fmt.Sprintf("%s: the connection was cut", s.stage)
	case status == sshFailed && strings.Contains(said, "Host key verification failed"):
		return "the host key is unknown or has changed; check it and add it to known_hosts, or give -i"
	case status == sshFailed && (strings.Contains(said, "Permission denied (") || strings.Contains(said, "authentication failures")):
		return "the login was refused"
	case status == sshFailed:
		return "there is no connection"
	case status == notExecutable && s.stage == startingNew:
		return fmt.Sprintf("%s: its folder may be mounted noexec; choose another thin_dir", s.stage)
	case status != 0 && s.stage == connecting && s.sudo:
		return fmt.Sprintf("sudo failed with the exit status %d", status)
	}
	return fmt.Sprintf("%s: the session ended with the exit status %d", s.stage, status)
}

// beginning is the line on standard error that parts the login's words from the command's.
func (s *session) beginning() string { return s.mark + " begin\n" }

func (s *session) prompt() string { return s.mark + " password:" }

func (s *session) ownErrors() string {
	_, own, _ := strings.Cut(s.errors.String(), s.beginning())
	return own
}

// sudoPrompts keeps the host's standard error, and gives sudo the password once.
type sudoPrompts struct {
	*session
	answered int
}

func (p *sudoPrompts) Write(data []byte) (int, error) {
	_, _ = p.errors.Write(data)
	if !p.sudo || p.host.Password == "" {
		return len(data), nil
	}
	if asked := strings.Count(p.errors.String(), p.prompt()); asked > 1 {
		_ = p.input.Close() // sudo then gives up, and says why
	} else if asked > p.answered {
		p.answered++
		_, _ = io.WriteString(p.input, p.host.Password+"\n") // the next read fails too
	}
	return len(data), nil
}
