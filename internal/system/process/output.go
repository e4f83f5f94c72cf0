package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// MaxOutput bounds what is kept of each of a command's streams.
const MaxOutput = 256 << 20

// lingering is how long the children of a finished command may still add to its output.
const lingering = 250 * time.Millisecond

// capture receives one stream: through a pipe, or in a file if the command must outlive its reader.
type capture struct {
	child, reader *os.File // reader is nil for a file
	pieces        []string // joined once, as a buffer that doubles touches twice the memory
	done          chan error
}

type streams struct{ stdout, stderr *capture }

func attach(cmd *exec.Cmd, c Command) (s streams, err error) {
	cmd.Stdin, cmd.WaitDelay = c.Stdin, lingering
	if s.stdout, err = newCapture(c.Survive); err != nil {
		return s, err
	}
	cmd.Stdout, cmd.Stderr = s.stdout.child, s.stdout.child
	if c.MergeOutput {
		return s, nil
	}
	if s.stderr, err = newCapture(c.Survive); err != nil {
		_, _, _ = s.collect()
		return s, err
	}
	cmd.Stderr = s.stderr.child
	return s, nil
}

func (s streams) collect() (stdout, stderr string, err error) {
	deadline := time.Now().Add(lingering)
	stdout, err = s.stdout.finish(deadline)
	if s.stderr == nil {
		return stdout, "", err
	}
	stderr, stderrErr := s.stderr.finish(deadline)
	return stdout, stderr, errors.Join(err, stderrErr)
}

// abandon lets go of the files of a command that is still running.
func (s streams) abandon() {
	for _, c := range []*capture{s.stdout, s.stderr} {
		if c != nil {
			_ = c.child.Close()
		}
	}
}

func newCapture(inFile bool) (*capture, error) {
	if inFile {
		file, err := os.CreateTemp("", "natron-output-")
		if err != nil {
			return nil, err
		}
		return &capture{child: file}, os.Remove(file.Name())
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{child: writer, reader: reader, done: make(chan error, 1)}
	go func() { c.done <- c.read(reader) }()
	return c, nil
}

func (c *capture) read(from io.Reader) error {
	const pieceSize = 1 << 20
	var piece bytes.Buffer
	for range MaxOutput / pieceSize {
		piece.Reset()
		size, err := piece.ReadFrom(io.LimitReader(from, pieceSize))
		if c.pieces = append(c.pieces, piece.String()); err != nil || size < pieceSize {
			return err
		}
	}
	dropped, err := io.Copy(io.Discard, from)
	if dropped > 0 {
		c.pieces = append(c.pieces, fmt.Sprintf("\n[%d more bytes were dropped]", dropped))
	}
	return err
}

func (c *capture) finish(deadline time.Time) (string, error) {
	if c.reader == nil {
		defer c.child.Close()
		err := c.read(io.NewSectionReader(c.child, 0, 1<<62))
		return c.text(), err
	}
	defer c.reader.Close()
	err := errors.Join(c.child.Close(), c.reader.SetReadDeadline(deadline))
	if readErr := <-c.done; errors.Is(readErr, os.ErrDeadlineExceeded) {
		c.readBuffered()
		drainElsewhere(c.reader)
	} else {
		err = errors.Join(err, readErr)
	}
	return c.text(), err
}

// text yields between the pieces, or the garbage collector spins until the last is copied.
func (c *capture) text() string {
	size := 0
	for _, piece := range c.pieces {
		size += len(piece)
	}
	var whole strings.Builder
	whole.Grow(size)
	for _, piece := range c.pieces {
		whole.WriteString(piece)
		runtime.Gosched()
	}
	return whole.String()
}

// readBuffered takes what the pipe already holds, which a busy machine may not have got to in time.
func (c *capture) readBuffered() {
	raw, err := c.reader.SyscallConn()
	if err != nil {
		return
	}
	buffer := make([]byte, 1<<20)
	_ = raw.Control(func(fd uintptr) {
		n, _ := syscall.Read(int(fd), buffer)
		c.pieces = append(c.pieces, string(buffer[:max(n, 0)]))
	})
}

// drainElsewhere hands a pipe that a daemon still holds to cat, which ends when the daemon does.
// Closing the pipe would kill the daemon at its next write.
func drainElsewhere(pipe *os.File) {
	cat := exec.Command("cat")
	cat.Stdin, cat.Dir, cat.SysProcAttr = pipe, "/", &syscall.SysProcAttr{Setsid: true}
	if syscall.SetNonblock(int(pipe.Fd()), false) == nil && cat.Start() == nil {
		go func() { _ = cat.Wait() }()
	}
}
