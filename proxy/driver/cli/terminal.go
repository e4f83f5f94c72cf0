package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/scrapli/scrapligo/channel"
	"github.com/scrapli/scrapligo/logging"
	"github.com/scrapli/scrapligo/transport"
	"github.com/scrapli/scrapligo/util"

	"natron/proxy/driver"
	"natron/proxy/driver/sshconn"
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	devicePrompt = lazy(`^([\w.\-@/:]+)(\([^)]*\))?[#>] ?$`)
	// otherPause is a shell's prompt, a question, or the start of a paste.
	otherPause = lazy(`(?i)(^(\S+ ?){0,3}[$#%]|\[confirm\]|\[(no|yes|y|n|cancel)\]:?|\[yes[/,]no\](:| \(\w+\))?|password:) ?$`)
)

// settleTime is how long a line that only looks like a prompt must stay the last one.
const settleTime = 100 * time.Millisecond

// terminal types commands and reads their output through a scrapligo channel. It waits for output
// itself, as the channel's own waits poll thousands of times a second for each slow device.
type terminal struct {
	*sshconn.Stream
	channel *channel.Channel
	arrived signal
	timeout time.Duration
	host    string // the name in the prompt
	prompt  string // the line that the device last stopped at
}

// signal is the channel's log, which it writes to once output can be read.
type signal chan struct{}

func (s signal) Write(output []byte) (int, error) {
	select {
	case s <- struct{}{}:
	default:
	}
	return len(output), nil
}

// wire is a stream as a scrapligo transport.
type wire struct{ stream *sshconn.Stream }

func (w wire) Open(*transport.Args) error { return nil }
func (w wire) IsAlive() bool              { return w.stream.Alive() }

func (w wire) Close() error {
	w.stream.Close()
	return nil
}

func (w wire) Read(size int) ([]byte, error) {
	buffer := make([]byte, size)
	n, err := w.stream.Read(buffer)
	if err != nil {
		w.stream.Close()
		return nil, io.EOF // the only error that ends the channel's reader
	}
	return buffer[:n], nil
}

func (w wire) Write(input []byte) error {
	if _, err := w.stream.Write(input); err != nil {
		return driver.ErrLost
	}
	return nil
}

func newTerminal(stream *sshconn.Stream, timeout time.Duration) (*terminal, error) {
	silent := &logging.Instance{} // what is typed includes secrets
	link, err := transport.NewTransport(silent, "", "", func(target any) error {
		if arguments, ok := target.(*transport.Args); ok {
			arguments.UserImplementation = wire{stream}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	t := &terminal{Stream: stream, arrived: make(signal, 1), timeout: timeout}
	if t.channel, err = channel.NewChannel(silent, link); err != nil {
		return nil, err
	}
	t.channel.ReadDelay, t.channel.AuthBypass, t.channel.ChannelLog = 0, true, t.arrived
	return t, t.channel.Open()
}

// send types a line, and returns what the device prints before it next waits.
func (t *terminal) send(ctx context.Context, line string) (string, error) {
	if at := strings.IndexFunc(line, func(r rune) bool { return r < ' ' && r != '\n' || r == 0x7f }); at >= 0 {
		return "", fmt.Errorf("%q has a control character, which a command line would act on", line)
	}
	echo, _, _ := strings.Cut(line, "\n")
	if echo == line && !strings.Contains(t.host, "@") { // Junos, whose prompt has the user, relies on quotes
		line = strings.ReplaceAll(line, "?", "\x16?") // or it asks for help
	}
	return t.exchange(ctx, line+"\n", echo[:min(len(echo), 16)])
}

// exchange types keys as they are. If echo is not "", the output starts after the line that has it.
func (t *terminal) exchange(ctx context.Context, keys, echo string) (output string, err error) {
	err = t.Exchange(ctx, t.timeout, func() error {
		t.channel.Q.DequeueAll() // messages that came between commands
		if err := t.channel.Write([]byte(keys), true); err != nil {
			return err
		}
		output, err = t.read(echo)
		return err
	})
	return output, err
}

func (t *terminal) read(echo string) (string, error) {
	var output []byte
	for {
		output = append(output, t.channel.Q.DequeueAll()...)
		if len(output) > driver.MaxReply {
			return "", driver.ErrTooLong
		}
		for echo != "" && bytes.IndexByte(output, '\n') >= 0 {
			var line []byte
			if line, output, _ = bytes.Cut(output, []byte("\n")); util.BytesRoughlyContains([]byte(echo), line) {
				echo = ""
			}
		}
		last, certain, possible := t.pause(output)
		var settled <-chan time.Time
		if echo == "" && certain {
			return t.stopAt(output, last), nil
		} else if echo == "" && possible {
			settled = time.After(settleTime)
		}
		select {
		case <-t.arrived:
		case <-settled:
			return t.stopAt(output, last), nil
		case <-t.Done():
			return "", driver.ErrLost
		}
	}
}

// pause tells whether the output ends where the device waits for input.
func (t *terminal) pause(output []byte) (last string, certain, possible bool) {
	tail := output[max(0, len(output)-512):]
	last = string(tail[bytes.LastIndexByte(tail, '\n')+1:])
	if match := devicePrompt().FindStringSubmatch(last); match != nil {
		return last, match[1] == t.host, true
	}
	return last, false, otherPause().MatchString(last) || last == "" && bytes.HasSuffix(tail, []byte("end input]\n"))
}

func (t *terminal) stopAt(output []byte, last string) string {
	if match := devicePrompt().FindStringSubmatch(last); match != nil {
		t.host = match[1]
	}
	t.prompt = strings.TrimSpace(last)
	return strings.Trim(string(output[:len(output)-len(last)]), "\n")
}

func (t *terminal) atPrompt() bool { return devicePrompt().MatchString(t.prompt) }

// confirmKey agrees to a "[confirm]" of IOS, and answers no other question.
const confirmKey = "y"

// answering is send for a line that may ask one question. With no answer, a question ends the connection,
// which is the one sure way to say no.
func (t *terminal) answering(ctx context.Context, line, answer string) (string, error) {
	output, err := t.send(ctx, line)
	if err == nil && !t.atPrompt() && answer != "" && (answer != confirmKey || strings.HasSuffix(t.prompt, "[confirm]")) {
		output, err = t.exchange(ctx, answer, "")
	}
	if err == nil && !t.atPrompt() {
		t.Close()
		err = errors.New("the device asks a question, which cannot be answered: " + t.prompt)
	}
	return output, err
}
