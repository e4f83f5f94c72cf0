package jobs

import (
	"bytes"
	"context"
)

// Reader reads a job's results in order, and goes on from where it stopped.
type Reader struct {
	log  *Log
	at   place
	next uint64
}

// Reader returns a reader at the start of a job's results.
func (l *Log) Reader(head Head) *Reader {
	return &Reader{log: l, at: resultsOf(head), next: head.notBefore}
}

// Read visits the results that are stored by now, a pack at a time. A large value comes in parts.
func (r *Reader) Read(ctx context.Context, visit func([]Result) error) (err error) {
	r.next, err = scan(ctx, r.log, r.at, r.next, visit)
	return err
}

// Joiner puts large values together. It holds the parts so far, by minion.
type Joiner map[string][][]byte

// Join takes the parts out of a pack, and gives each other result its whole value.
func (j Joiner) Join(pack []Result) []Result {
	whole := pack[:0]
	for _, result := range pack {
		earlier := j[result.Minion]
		earlier = earlier[:min(result.Parts, len(earlier))] // an upload may start again
		if result.Part != nil {
			j[result.Minion] = append(earlier, result.Part)
			continue
		} else if result.Parts > 0 {
			result.Outcome.Value, result.Parts = bytes.Join(append(earlier, result.Outcome.Value), nil), 0
			delete(j, result.Minion)
		}
		whole = append(whole, result)
	}
	return whole
}
