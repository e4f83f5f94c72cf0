// Package pyrandom gives the numbers that Python's random module gives for a seed, so that a value
// derived from a minion's id stays the same. They are not fit for secrets.
package pyrandom

import (
	"crypto/sha512"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
)

const stateSize = 624

// Random is the Mersenne Twister, MT19937.
type Random struct {
	state [stateSize]uint32
	next  int
}

// Unseeded returns a generator whose numbers differ each time.
func Unseeded() *Random { return FromInt(new(big.Int).SetUint64(rand.Uint64())) }

// FromText is Random(text).
func FromText(seed string) *Random {
	sum := sha512.Sum512([]byte(seed))
	return FromInt(new(big.Int).SetBytes(append([]byte(seed), sum[:]...)))
}

// FromInt is Random(number).
func FromInt(seed *big.Int) *Random {
	key := make([]uint32, max(1, (seed.BitLen()+31)/32))
	for i, b := range slices.Backward(seed.Bytes()) {
		place := (seed.BitLen()+7)/8 - 1 - i
		key[place/4] |= uint32(b) << (8 * (place % 4))
	}
	r := &Random{next: stateSize}
	s := &r.state
	s[0] = 19650218
	for i := uint32(1); i < stateSize; i++ {
		s[i] = 1812433253*(s[i-1]^s[i-1]>>30) + i
	}
	i := uint32(1)
	mix := func(factor, addend uint32) {
		s[i] = (s[i] ^ (s[i-1]^s[i-1]>>30)*factor) + addend
		if i++; i == stateSize {
			s[0], i = s[stateSize-1], 1
		}
	}
	for k := range max(stateSize, len(key)) {
		mix(1664525, key[k%len(key)]+uint32(k%len(key)))
	}
	for range stateSize - 1 {
		mix(1566083941, -i)
	}
	s[0] = 1 << 31
	return r
}

func (r *Random) word() uint32 {
	if s := &r.state; r.next == stateSize {
		for i := range s {
			y := s[i]&(1<<31) | s[(i+1)%stateSize]&(1<<31-1)
			s[i] = s[(i+397)%stateSize] ^ y>>1 ^ (y&1)*0x9908b0df
		}
		r.next = 0
	}
	y := r.state[r.next]
	r.next++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below is randrange(limit), for a limit above 0.
func (r *Random) Below(limit int) int {
	for size := bits.Len(uint(limit)); ; {
		number := int(r.word() >> max(32-size, 0))
		if size > 32 {
			number |= int(r.word()>>(64-size)) << 32
		}
		if number < limit {
			return number
		}
	}
}

// Sample is sample(items, count), for a count from 0 to the number of items.
func Sample[T any](r *Random, items []T, count int) []T {
	// Python draws from a pool or by rejection, whichever takes less memory.
	poolLimit := 21
	if count > 5 {
		poolLimit += 1 << (2 * int(math.Ceil(math.Log(float64(count*3))/math.Log(4))))
	}
	chosen, pool, taken := make([]T, 0, count), slices.Clone(items), map[int]bool{}
	for len(chosen) < count {
		i := r.Below(len(pool))
		if !taken[i] {
			chosen = append(chosen, pool[i])
		}
		if len(items) <= poolLimit {
			pool[i], pool = pool[len(pool)-1], pool[:len(pool)-1]
		} else {
			taken[i] = true
		}
	}
	return chosen
}
