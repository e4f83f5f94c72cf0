package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/sys/unix"
)

// Local commands talk to the master over a Unix socket, where the kernel says who is calling. A
// connection carries one command, and then frames until the last.

const operatorVersion = 2

// maxCommandSize bounds a command, which may carry a job's files.
const maxCommandSize = 64 << 20

// Command is one request of an operator.
type Command struct {
	Version int
	Name    string
	Body    cbor.RawMessage
	User    string            // who the caller says it is; believed only of the master's own user and root
	Login   map[string]string `cbor:",omitempty"` // for external_auth
	UID     int               `cbor:"-"`          // who the kernel says it is
}

type frame struct {
	Data   cbor.RawMessage `cbor:",omitempty"`
	Last   bool            `cbor:",omitempty"`
	Failed string          `cbor:",omitempty"`
	Later  bool            `cbor:",omitempty"`
}

// CommandHandler answers a command by sending any number of messages. Its context ends when the
// operator goes away.
type CommandHandler func(ctx context.Context, command Command, send func(message any) error) error

// ServeCommand answers the one command of a connection, and closes it.
func ServeCommand(ctx context.Context, conn io.ReadWriteCloser, uid int, handle CommandHandler) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var command Command
	err := NewDecoder(io.LimitReader(conn, maxCommandSize)).Decode(&command)
	if err == nil && command.Version != operatorVersion {
		err = errors.New("the command and the running master are of different releases; restart the master")
	}
	frames := cbor.NewEncoder(conn)
	if err == nil {
		go func() {
			_, _ = io.Copy(io.Discard, conn) // it returns when the operator hangs up
			cancel()
		}()
		command.UID = uid
		err = handle(ctx, command, func(message any) error { return frames.Encode(struct{ Data any }{message}) })
	}
	last := frame{Last: true}
	if err != nil {
		last.Failed, last.Later = err.Error(), errors.Is(err, ErrTryLater)
	}
	_ = frames.Encode(last) // nobody is left to tell
}

// Operator is a local command's way to the master.
type Operator struct {
	Socket string
	User   string
	Login  map[string]string
}

// ErrNoMaster reports that a command certainly did not reach a master.
var ErrNoMaster = errors.New("the master is not running")

// ErrMasterLost reports a master that went away after it was sent a command.
var ErrMasterLost = errors.New("the connection to the master was lost")

// Send runs a command, and gives each message of the answer to receive.
func Send[Message any](ctx context.Context, o Operator, name string, body any, receive func(Message) error) error {
	conn, err := atSocket(o.Socket, func(path string) (net.Conn, error) { return net.Dial("unix", path) })
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("permission denied at %s: run the command as the master's user, or see publisher_acl", o.Socket)
	} else if err != nil {
		return fmt.Errorf("%w: nothing answers at %s", ErrNoMaster, o.Socket)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	command := Marshal(Command{Version: operatorVersion, Name: name, Body: Marshal(body), User: o.User, Login: o.Login})
	if len(command) > maxCommandSize {
		return fmt.Errorf("the command is larger than %d MiB", maxCommandSize>>20)
	}
	_, _ = conn.Write(command) // a master that refuses early has still sent its reason
	var next frame
	for frames := NewDecoder(conn); ; {
		next = frame{Data: next.Data[:0]} // fresh memory is most of what a large result costs a command
		var message Message
		switch err := frames.Decode(&next); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return ErrMasterLost
		case next.Later:
			return &laterError{next.Failed}
		case next.Failed != "":
			return &RemoteError{Message: next.Failed}
		case next.Last:
			return nil
		}
		if err := Unmarshal(next.Data, &message); err != nil {
			return err
		}
		if err := receive(message); err != nil {
			return err
		}
	}
}

type laterError struct{ message string }

func (e *laterError) Error() string { return e.message }
func (e *laterError) Unwrap() error { return ErrTryLater }

// ListenForOperators replaces the socket at path. The caller holds the master's lock.
func ListenForOperators(path string, mode os.FileMode) (*net.UnixListener, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	_ = os.Remove(path) // if it stays, listening says why
	listener, err := atSocket(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short, Net: "unix"})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(path, mode)
}

// atSocket gives use a name for the socket that fits the kernel's limit of 107 bytes.
func atSocket[T any](path string, use func(string) (T, error)) (T, error) {
	if len(path) < len(unix.RawSockaddrUnix{}.Path) {
		return use(path)
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		var none T
		return none, err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(path)))
}

// PeerUID returns the user at the other end of a connection.
func PeerUID(conn *net.UnixConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *unix.Ucred
	var failure error
	err = raw.Control(func(fd uintptr) { peer, failure = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err = errors.Join(err, failure); err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}
