package master

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"

	"github.com/fxamacker/cbor/v2"

	"natron/master/jobs"
	"natron/master/keys"
	"natron/transport"
)

const backupFormat = 1

// backupEntry is one item of a backup, which is a gzipped sequence of them in CBOR. The first has
// the format and the identity, and the last says so.
type backupEntry struct {
	Format   int           `cbor:",omitempty"`
	Identity []byte        `cbor:",omitempty"`
	Minion   string        `cbor:",omitempty"`
	Key      *keys.Record  `cbor:",omitempty"`
	Job      *jobs.Head    `cbor:",omitempty"`
	Results  []jobs.Result `cbor:",omitempty"`
	Last     bool          `cbor:",omitempty"`
}

type sendWriter func(any) error

func (send sendWriter) Write(data []byte) (int, error) { return len(data), send(data) }

func (t *Term) backup(ctx context.Context, send func(any) error) error {
	buffered := bufio.NewWriterSize(sendWriter(send), transport.PartSize)
	compressed := gzip.NewWriter(buffered)
	entries := cbor.NewEncoder(compressed)
	if err := entries.Encode(backupEntry{Format: backupFormat, Identity: t.Identity.Seed()}); err != nil {
		return err
	}
	for id, record := range t.Keys.All() {
		if err := entries.Encode(backupEntry{Minion: id, Key: &record}); err != nil {
			return err
		}
	}
	err := t.history.Heads(ctx, func(head jobs.Head) error {
		entry, joiner := backupEntry{Job: &head}, jobs.Joiner{}
		err := t.history.Reader(head).Read(ctx, func(results []jobs.Result) error {
			entry.Results = append(entry.Results, joiner.Join(results)...)
			return nil
		})
		return errors.Join(err, entries.Encode(entry))
	})
	if err != nil {
		return err
	}
	return errors.Join(entries.Encode(backupEntry{Last: true}), compressed.Close(), buffered.Flush())
}
