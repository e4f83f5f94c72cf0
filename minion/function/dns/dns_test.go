package dns

import (
	"bytes"
	"net"
	"slices"
	"testing"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

// serve answers with one A record for www, a server failure for "down", and no such name otherwise.
func serve(socket net.PacketConn) {
	const headerSize, typeAndClassSize = 12, 4
	query := make([]byte, 512)
	for {
		_, client, err := socket.ReadFrom(query)
		if err != nil {
			return
		}
		question := query[headerSize : headerSize+bytes.IndexByte(query[headerSize:], 0)+1+typeAndClassSize]
		reply := slices.Concat(query[:2], []byte{0x81, 0x83, 0, 1, 0, 0, 0, 0, 0, 0}, question)
		if bytes.HasPrefix(question, []byte("\x03www")) {
			reply[3], reply[7] = 0x80, 1
			reply = append(reply, 0xc0, headerSize, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 192, 0, 2, 7)
		} else if bytes.HasPrefix(question, []byte("\x04down")) {
			reply[3] = 0x82
		}
		if _, err := socket.WriteTo(reply, client); err != nil {
			return
		}
	}
}

func TestAnOutageIsNoEmptyAnswer(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	go serve(socket)
	env := &job.Env{Functions: job.NewTable(Functions())}
	for host, want := range map[string]string{"www": "['192.0.2.7']", "absent": "[]", "down": "error"} {
		found, err := env.Call(t.Context(), "dig.A", args.Of(host+".example.test.", socket.LocalAddr().String()))
		got := value.Repr(found)
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%s: got %s (%v), want %s", host, got, err, want)
		}
	}
}
