package fileserver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"

	"natron/internal/hashcache"
	"natron/internal/job"
	"natron/transport"
)

// chunksInFlight keeps a link with some delay busy.
const chunksInFlight = 6

// download streams a file. Each chunk is a call of its own, so after a reconnect the transfer goes
// on from where it was.
type download struct {
	ctx     context.Context
	cancel  context.CancelFunc
	caller  transport.Caller
	request transport.ChunkRequest // for the next chunk to ask for
	want    job.FileInfo

	queue  []chan chunk
	buffer []byte
	digest hash.Hash
	err    error
}

type chunk struct {
	data []byte
	err  error
}

func (c *Client) download(ctx context.Context, saltenv, path string, want job.FileInfo) *download {
	ctx, cancel := context.WithCancel(ctx)
	return &download{ctx: ctx, cancel: cancel, caller: c.caller, want: want, digest: sha256.New(),
		request: transport.ChunkRequest{JID: c.jid, Saltenv: saltenv, Path: path}}
}

func (d *download) Read(into []byte) (int, error) {
	for len(d.buffer) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		d.buffer, d.err = d.next()
	}
	n := copy(into, d.buffer)
	d.buffer = d.buffer[n:]
	return n, nil
}

func (d *download) next() ([]byte, error) {
	for ; len(d.queue) < chunksInFlight && d.request.Offset < d.want.Size; d.request.Offset += transport.PartSize {
		arrival, request := make(chan chunk, 1), d.request
		d.queue = append(d.queue, arrival)
		go func() {
			var got chunk
			got.err = d.caller.Call(d.ctx, transport.OpChunk, request, &got.data)
			arrival <- got
		}()
	}
	if len(d.queue) == 0 {
		if hashcache.Sum(d.digest.Sum(nil)) != d.want.Hash {
			return nil, fmt.Errorf("salt://%s changed on the master during the job; run it again", d.request.Path)
		}
		return nil, io.EOF
	}
	got := <-d.queue[0]
	d.queue = d.queue[1:]
	d.digest.Write(got.data)
	return got.data, got.err
}

func (d *download) Close() error {
	d.cancel()
	return nil
}
