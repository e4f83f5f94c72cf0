package transport

import (
	"io"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

func decodeOptions() cbor.DecOptions {
	return cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 21, MaxMapPairs: 1 << 21, TagsMd: cbor.TagsForbidden}
}

// The options are constants, so making the modes cannot fail.
var (
	lenient = sync.OnceValue(func() cbor.DecMode {
		mode, _ := decodeOptions().DecMode()
		return mode
	})
	wary = sync.OnceValue(func() cbor.DecMode {
		options := decodeOptions()
		options.MaxArrayElements, options.MaxMapPairs = MaxBatch, MaxBatch
		mode, _ := options.DecMode()
		return mode
	})
	strict = sync.OnceValue(func() cbor.DecMode {
		options := decodeOptions()
		options.ExtraReturnErrors = cbor.ExtraDecErrorUnknownField
		mode, _ := options.DecMode()
		return mode
	})
)

// MaxBatch bounds each list in a minion's request, where one byte could stand for a large item.
const MaxBatch = 2048

// Marshal encodes a message or a stored record. It panics on a type that CBOR cannot hold, which
// only a bug can bring here.
func Marshal(message any) []byte {
	data, err := cbor.Marshal(message)
	if err != nil {
		panic(err)
	}
	return data
}

// Unmarshal decodes a message, and passes over fields that a later release added.
func Unmarshal(data []byte, message any) error { return lenient().Unmarshal(data, message) }

// NewDecoder reads a sequence of messages, as Unmarshal reads one.
func NewDecoder(from io.Reader) *cbor.Decoder { return lenient().NewDecoder(from) }
