// Package python runs a site's own Python. A job has at most one helper process, which starts at
// the first call. The two sides take turns: whoever waits for an answer serves the other's calls.
package python

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// library is the helper and its salt package. The helper asks for each file as it imports it, so
// both sides of the protocol always come from one build.
//
//go:embed lib/*.py lib/salt/*.py lib/salt/*/*.py lib/salt/*/*/*.py
var library embed.FS

// helper is one python3 process.
type helper struct {
	cmd      *exec.Cmd
	to, from *os.File
	reader   *bufio.Reader
	output   printed
	exited   chan struct{}
	sent     map[string]value.Encoded // the grains, pillar and opts that it has
	settings *config.Config           // of the last request
	edition  int
}

func start(ctx context.Context, env *job.Env) (*helper, error) {
	program := cmp.Or(env.Config.Text("python_executable"), "python3")
	path := process.Which(env, program)
	if path == "" {
		return nil, fmt.Errorf("the site's Python needs %s, which is not installed", program)
	}
	cmd, err := process.Command{Argv: []string{path, "-B", "-u", "-"}, KeepLocale: true}.Cmd(ctx, env)
	if err != nil {
		return nil, err
	}
	theirInput, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	from, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, to.Close())
	}
	defer theirOutput.Close()
	h := &helper{cmd: cmd, to: to, from: from, reader: bufio.NewReader(from), exited: make(chan struct{}), sent: map[string]value.Encoded{}}
	h.output.log = env.Log
	boot, _ := library.ReadFile("lib/natron_wire.py") // it is embedded
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(boot), &h.output, &h.output
	cmd.ExtraFiles, cmd.WaitDelay = []*os.File{theirInput, theirOutput}, 100*time.Millisecond
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", path, err), to.Close(), from.Close())
	}
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		close(h.exited)
		_ = from.SetReadDeadline(time.Now()) // a forked child may hold the pipe open
	}()
	return h, nil
}

// editionOf numbers the settings, which never change in place, so that the helper need not ask
// whether its opts are still good.
func (h *helper) editionOf(settings *config.Config) int {
	if settings != h.settings {
		h.settings, h.edition = settings, h.edition+1
	}
	return h.edition
}

func (h *helper) hasExited() bool {
	select {
	case <-h.exited:
		return true
	default:
		return false
	}
}

// kill ends the helper and the commands that it runs.
func (h *helper) kill() {
	if !h.hasExited() {
		_ = syscall.Kill(-h.cmd.Process.Pid, syscall.SIGKILL)
	}
}

// stop lets the helper flush its files and end. It may be called again.
func (h *helper) stop() {
	_ = h.to.Close()
	impatience := time.AfterFunc(2*time.Second, h.kill)
	<-h.exited
	impatience.Stop()
	_ = h.from.Close()
}

// lost explains a broken pipe.
func (h *helper) lost() error {
	h.stop()
	message := fmt.Sprintf("the Python helper ended early (%s)", h.cmd.ProcessState)
	if last := h.output.last.Load(); last != nil {
		message += ": " + *last
	}
	return errors.New(message)
}

func (h *helper) send(message ...value.Value) error {
	encoded, err := value.Encode(value.Tuple(message))
	if err != nil {
		return err
	}
	if _, err := h.to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(encoded))), encoded...)); err != nil {
		return h.lost()
	}
	return nil
}

// receive returns the next message: a word and its details.
func (h *helper) receive() (string, *value.Dict, error) {
	var size uint32
	if err := binary.Read(h.reader, binary.BigEndian, &size); err != nil {
		return "", nil, h.lost()
	} else if size > value.MaxEncodedSize {
		h.kill()
		return "", nil, errors.Join(value.ErrTooLarge, h.lost())
	}
	encoded := make(value.Encoded, size)
	if _, err := io.ReadFull(h.reader, encoded); err != nil {
		return "", nil, h.lost()
	}
	message, err := encoded.Dict()
	if err != nil {
		h.kill()
		return "", nil, errors.Join(err, h.lost())
	}
	return message.Text("op"), message, nil
}

// printed logs what Python prints.
type printed struct {
	log  *slog.Logger
	last atomic.Pointer[string]
}

func (p *printed) Write(data []byte) (int, error) {
	if text := strings.TrimSpace(string(data)); text != "" {
		p.log.Info("Python printed", "text", text)
		p.last.Store(new(text[max(0, len(text)-1000):]))
	}
	return len(data), nil
}
