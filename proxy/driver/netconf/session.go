package netconf

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/proxy/driver"
	"natron/proxy/driver/sshconn"
)

const (
	baseNamespace = "urn:ietf:params:xml:ns:netconf:base:1.0"
	base11        = "urn:ietf:params:netconf:base:1.1"
	endOfMessage  = "]]>]]>"
)

// session exchanges messages, framed as RFC 6242 has it.
type session struct {
	*sshconn.Stream
	input        *bufio.Reader
	timeout      time.Duration
	chunked      bool
	capabilities []string
	sent         int
}

func (s *session) greet() error {
	err := s.write(`<hello xmlns="` + baseNamespace + `"><capabilities><capability>urn:ietf:params:netconf:base:1.0</capability><capability>` +
		base11 + `</capability></capabilities></hello>`)
	if err != nil {
		return err
	}
	hello, err := s.receive()
	if err != nil {
		return err
	}
	for _, capability := range hello.tree.All("capabilities", "capability") {
		if name := capability.Leaf(); strings.HasPrefix(name, "urn:ietf:params:netconf:") {
			s.capabilities = append(s.capabilities, name)
		}
	}
	s.chunked = slices.Contains(s.capabilities, base11)
	return nil
}

func (s *session) can(capability string) bool {
	return slices.ContainsFunc(s.capabilities, func(name string) bool {
		return strings.HasPrefix(name, "urn:ietf:params:netconf:capability:"+capability)
	})
}

func (s *session) write(message string) (err error) {
	if s.chunked {
		_, err = fmt.Fprintf(s, "\n#%d\n%s\n##\n", len(message), message)
	} else {
		_, err = io.WriteString(s, message+endOfMessage)
	}
	return err
}

func (s *session) receive() (*document, error) {
	read := readDelimited
	if s.chunked {
		read = readChunks
	}
	message, err := read(s.input)
	if err != nil {
		return nil, err
	}
	return parse(message)
}

func readDelimited(input *bufio.Reader) (message []byte, err error) {
	for !bytes.HasSuffix(message, []byte(endOfMessage)) {
		next, err := input.ReadByte()
		if err != nil {
			return nil, err
		} else if message = append(message, next); len(message) > driver.MaxReply {
			return nil, driver.ErrTooLong
		}
	}
	return message[:len(message)-len(endOfMessage)], nil
}

func readChunks(input *bufio.Reader) ([]byte, error) {
	var message bytes.Buffer
	for {
		line, err := input.ReadSlice('\n')
		header := strings.TrimSpace(string(line))
		if err != nil || header == "##" {
			return message.Bytes(), err
		} else if header == "" {
			continue
		}
		size, err := strconv.ParseUint(strings.TrimPrefix(header, "#"), 10, 32)
		if err != nil {
			return nil, fmt.Errorf("the device sent %.40q in place of a chunk's size", header)
		} else if int64(message.Len())+int64(size) > driver.MaxReply {
			return nil, driver.ErrTooLong
		}
		if _, err := io.CopyN(&message, input, int64(size)); err != nil {
			return nil, err
		}
	}
}

// call runs one operation, and turns the errors in its reply into one.
func (s *session) call(ctx context.Context, operation string) (reply *document, err error) {
	s.sent++
	err = s.Exchange(ctx, s.timeout, func() error {
		err := s.write(fmt.Sprintf(`<rpc message-id="%d" xmlns="%s">%s</rpc>`, s.sent, baseNamespace, operation))
		for err == nil && (reply == nil || reply.tree.Name == "notification") {
			reply, err = s.receive()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var complaints []string
	for _, fault := range reply.tree.All("rpc-error") {
		if fault.Leaf("error-severity") != "warning" {
			complaints = append(complaints, strings.Join(strings.Fields(fault.Leaf("error-tag")+": "+fault.Leaf("error-message")+" "+
				fault.Leaf("error-path")+" "+fault.Leaf("error-info", "bad-element")), " "))
		}
	}
	if complaints != nil {
		return nil, fmt.Errorf("the device rejected it: %s", strings.Join(complaints, "; "))
	}
	return reply, nil
}

func (s *session) do(ctx context.Context, operation string) error {
	_, err := s.call(ctx, operation)
	return err
}
