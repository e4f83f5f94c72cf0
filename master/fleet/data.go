package fleet

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"

	"natron/internal/value"
	"natron/transport"
)

// DecodeGrains reads grains that a minion sent. Its id grain is what its key says, whatever it claims.
func DecodeGrains(id string, encoded value.Encoded) (*value.Dict, error) {
	if len(encoded) > transport.PartSize {
		return nil, fmt.Errorf("the grains are larger than %d KiB", transport.PartSize>>10)
	}
	grains, err := encoded.LazyDict()
	grains.Set("id", id)
	return grains, err
}

// SetGrains replaces the grains that a minion is targeted by.
func (f *Fleet) SetGrains(id string, grains value.Encoded) error {
	if _, err := DecodeGrains(id, grains); err != nil {
		return err
	}
	packed := f.packer.pack(grains)
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.member(id); !bytes.Equal(m.grains, packed) {
		m.grains = packed
		f.grains.save(id, grains)
	}
	return nil
}

// Grains returns a new copy of a minion's last grains, which hold at least its id.
func (f *Fleet) Grains(id string) *value.Dict {
	return f.SomeGrains(id, func(string) bool { return true })
}

// SomeGrains is Grains with only the wanted top-level keys, which is quicker.
func (f *Fleet) SomeGrains(id string, wanted func(key string) bool) *value.Dict {
	f.mu.RLock()
	var packed []byte
	if m := f.members[id]; m != nil {
		packed = m.grains
	}
	f.mu.RUnlock()
	grains, _ := f.packer.unpack(packed).Pick(wanted) // checked when they were set
	grains.Set("id", id)
	return grains
}

// SetPillar replaces the pillar that a minion is targeted by. It is kept in memory only.
func (f *Fleet) SetPillar(id string, pillar value.Encoded) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.member(id).pillar = bytes.Clone(pillar) // without the encoder's spare room
}

// Pillar returns a minion's last pillar, or nil if none was compiled since the master took charge.
func (f *Fleet) Pillar(id string) value.Encoded {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if m := f.members[id]; m != nil {
		return m.pillar
	}
	return nil
}

// Run stores changed grains until ctx ends. No minion waits for that, as it sends its grains again
// with each hello; they are stored so that a minion that is down can still be targeted.
func (f *Fleet) Run(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.grains.wake:
		}
		if err := f.grains.flush(ctx); err != nil && ctx.Err() == nil {
			log.Warn("grains were not stored", "error", err)
		}
	}
}
