package value

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"runtime"
)

// Encoded is a value in the form that the wire and the stores carry. Empty means nil. The master
// passes returns on in this form without decoding them.
type Encoded []byte

// MaxEncodedSize bounds the text or bytes made from one value, as aliases can make a small value huge.
const MaxEncodedSize = 512 << 20

// ErrTooLarge reports a value whose text or bytes would exceed MaxEncodedSize.
var ErrTooLarge = fmt.Errorf("data is larger than %d MiB", MaxEncodedSize>>20)

var errDamaged = errors.New("encoded data is damaged")

// The tags are stored on disk: add new ones at the end, and never renumber.
const (
	tagNil byte = iota
	tagFalse
	tagTrue
	tagInt
	tagBigInt
	tagFloat
	tagString
	tagBytes
	tagList
	tagTuple
	tagSet
	tagDict
)

// Encode returns v's encoded form.
func Encode(v Value) (Encoded, error) { return encode(make([]byte, 0, 64), v, 0) }

func encode(out []byte, v Value, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	if len(out) > MaxEncodedSize {
		return nil, ErrTooLarge
	}
	switch v := v.(type) {
	case nil:
		return append(out, tagNil), nil
	case bool:
		if v {
			return append(out, tagTrue), nil
		}
		return append(out, tagFalse), nil
	case int:
		return binary.AppendVarint(append(out, tagInt), int64(v)), nil
	case *big.Int:
		return encodeText(out, tagBigInt, v.Text(16)), nil
	case float64:
		return binary.BigEndian.AppendUint64(append(out, tagFloat), math.Float64bits(v)), nil
	case string:
		return encodeText(out, tagString, v), nil
	case Bytes:
		return encodeText(out, tagBytes, string(v)), nil
	case *List:
		return encodeItems(out, tagList, v.Items, depth)
	case Tuple:
		return encodeItems(out, tagTuple, v, depth)
	case *Set:
		return encodeItems(out, tagSet, v.Items(), depth)
	case *Dict:
		return encodeDict(out, v, depth)
	case Object:
		return encodeText(out, tagString, v.Str()), nil
	}
	return nil, fmt.Errorf("a %T is not a value", v)
}

func encodeText(out []byte, tag byte, text string) []byte {
	out = binary.AppendUvarint(append(out, tag), uint64(len(text)))
	// A long text is copied in pieces: the garbage collector can interrupt no copy, and spins until it ends.
	const piece = 1 << 20
	if len(text) > piece && cap(out)-len(out) < len(text) {
		out = append(make([]byte, 0, 2*len(out)+len(text)), out...)
	}
	for ; len(text) > piece; text = text[piece:] {
		out = append(out, text[:piece]...)
		runtime.Gosched()
	}
	return append(out, text...)
}

func encodeItems(out []byte, tag byte, items []Value, depth int) (_ []byte, err error) {
	out = binary.AppendUvarint(append(out, tag), uint64(len(items)))
	for _, item := range items {
		if out, err = encode(out, item, depth+1); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func encodeDict(out []byte, d *Dict, depth int) (_ []byte, err error) {
	out = binary.AppendUvarint(append(out, tagDict), uint64(d.Len()))
	for key, v := range d.All() {
		if out, err = encode(out, key, depth+1); err != nil {
			return nil, err
		}
		if out, err = encode(out, v, depth+1); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// Decode returns a new value. It is safe on bytes from a peer that is not trusted.
func (e Encoded) Decode() (Value, error) {
	if len(e) == 0 {
		return nil, nil
	}
	d := decoder{rest: string(e)} // one copy, which every decoded string shares
	v := d.value(0)
	if d.err == nil && d.rest != "" {
		d.err = errDamaged
	}
	if d.err != nil {
		return nil, d.err
	}
	return v, nil
}

// Dict decodes a dict. Nil gives an empty one.
func (e Encoded) Dict() (*Dict, error) {
	v, err := e.Decode()
	if v == nil {
		return &Dict{}, err
	}
	d, ok := v.(*Dict)
	if !ok {
		return &Dict{}, fmt.Errorf("expected a dict, not a %s", TypeName(v))
	}
	return d, nil
}

// reserveLimit caps the room reserved on a peer's word alone.
const reserveLimit = 256

type decoder struct {
	rest string
	err  error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.rest = ""
}

func (d *decoder) take(n int) string {
	if n > len(d.rest) {
		d.fail(errDamaged)
		return ""
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) unsigned() uint64 {
	n, size := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		d.fail(errDamaged)
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) length() int {
	n := d.unsigned()
	if n > uint64(len(d.rest)) {
		d.fail(errDamaged)
		return 0
	}
	return int(n)
}

func (d *decoder) value(depth int) Value {
	if depth > MaxDepth {
		d.fail(ErrTooDeep)
	}
	tag := d.take(1)
	if d.err != nil {
		return nil
	}
	switch tag[0] {
	case tagNil:
		return nil
	case tagFalse, tagTrue:
		return tag[0] == tagTrue
	case tagInt:
		zigzag := d.unsigned()
		return int(zigzag>>1) ^ -int(zigzag&1)
	case tagBigInt:
		if n, ok := new(big.Int).SetString(d.take(d.length()), 16); ok {
			return Int(n)
		}
	case tagFloat:
		if bits := d.take(8); d.err == nil {
			return math.Float64frombits(binary.BigEndian.Uint64([]byte(bits)))
		}
	case tagString:
		return d.take(d.length())
	case tagBytes:
		return Bytes(d.take(d.length()))
	case tagList:
		return ListOf(d.items(depth)...)
	case tagTuple:
		return Tuple(d.items(depth))
	case tagSet:
		return SetOf(d.items(depth)...)
	case tagDict:
		return d.dict(depth)
	}
	d.fail(errDamaged)
	return nil
}

func (d *decoder) items(depth int) []Value {
	count := d.length()
	items := make([]Value, 0, min(count, reserveLimit))
	for ; count > 0 && d.err == nil; count-- {
		items = append(items, d.value(depth+1))
	}
	return items
}

func (d *decoder) dict(depth int) *Dict {
	count := d.length()
	dict := NewDict(min(count, reserveLimit))
	for ; count > 0 && d.err == nil; count-- {
		key := d.value(depth + 1)
		dict.Put(key, d.value(depth+1))
	}
	return dict
}
