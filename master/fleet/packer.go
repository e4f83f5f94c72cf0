package fleet

import (
	"bytes"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"natron/internal/value"
)

// packer keeps grains small in memory. A fleet's machines are much alike, so it compresses each one's
// against the first that it was given. The zero packer is ready.
type packer struct {
	once  sync.Once
	model *s2.Dict
}

func (p *packer) pack(grains value.Encoded) []byte {
	p.once.Do(func() { p.model = s2.MakeDict(slices.Concat(make([]byte, s2.MinDictSize), grains), nil) })
	return bytes.Clone(p.model.Encode(nil, grains)) // without the encoder's spare room
}

func (p *packer) unpack(packed []byte) value.Encoded {
	if packed == nil {
		return nil
	}
	grains, _ := p.model.Decode(nil, packed) // pack made it
	return grains
}
