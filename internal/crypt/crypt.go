// Package crypt hashes passwords for /etc/shadow with SHA-crypt, the schemes $5$ and $6$.
package crypt

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"hash"
	"strconv"
	"strings"

	"natron/internal/digest"
)

const (
	alphabet      = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	saltSize      = 16
	defaultRounds = 5000
	maxRounds     = 10_000_000
	maxPassword   = 512
)

// Hash returns a password's hash with "sha256" or "sha512". An empty salt means a random one, and a
// salt may start with "rounds=N$".
func Hash(algorithm, password, salt string) (string, error) {
	prefix, known := map[string]string{"sha256": "$5$", "sha512": "$6$"}[algorithm]
	sum, err := digest.New(algorithm)
	if !known || err != nil {
		return "", fmt.Errorf("the algorithm '%s' is not supported by Natron, which has sha256 and sha512", algorithm)
	} else if len(password) > maxPassword {
		return "", fmt.Errorf("the password is longer than %d bytes", maxPassword)
	}
	rounds := defaultRounds
	if rest, ok := strings.CutPrefix(salt, "rounds="); ok {
		var count string
		count, salt, _ = strings.Cut(rest, "$")
		if rounds, err = strconv.Atoi(count); err != nil || rounds < 1000 || rounds > maxRounds {
			return "", fmt.Errorf("the rounds must be from 1000 to %d", maxRounds)
		}
		prefix += "rounds=" + count + "$"
	}
	if salt, _, _ = strings.Cut(salt, "$"); salt == "" {
		salt = rand.Text()
	} else if strings.ContainsAny(salt, ":\n") {
		return "", errors.New("a salt may not hold a colon or a newline")
	}
	salt = salt[:min(len(salt), saltSize)]
	return prefix + salt + "$" + encode(hasher{sum}.stretch([]byte(password), []byte(salt), rounds)), nil
}

type hasher struct{ hash.Hash }

func (h hasher) of(parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

func fit(data []byte, size int) []byte { return bytes.Repeat(data, size/len(data)+1)[:size] }

func choose(condition bool, yes, no []byte) []byte {
	if condition {
		return yes
	}
	return no
}

// stretch follows Ulrich Drepper's "Unix crypt using SHA-256 and SHA-512".
func (h hasher) stretch(password, salt []byte, rounds int) []byte {
	alternate := h.of(password, salt, password)
	parts := [][]byte{password, salt, fit(alternate, len(password))}
	for size := len(password); size > 0; size >>= 1 {
		parts = append(parts, choose(size&1 == 1, alternate, password))
	}
	result := h.of(parts...)
	p := fit(h.of(bytes.Repeat(password, len(password))), len(password))
	s := fit(h.of(bytes.Repeat(salt, 16+int(result[0]))), len(salt))
	for i := range rounds {
		result = h.of(choose(i%2 == 1, p, result), choose(i%3 != 0, s, nil), choose(i%7 != 0, p, nil), choose(i%2 == 1, result, p))
	}
	return result
}

// encode takes a byte from each third of the sum at a time, in an order that rotates.
func encode(sum []byte) string {
	var out []byte
	emit := func(bits, characters int) {
		for ; characters > 0; characters, bits = characters-1, bits>>6 {
			out = append(out, alphabet[bits&63])
		}
	}
	third, spare := len(sum)/3, len(sum)%3
	for i := range third {
		bits := 0
		for k := range 3 {
			bits = bits<<8 | int(sum[i+(k+i*spare)%3*third])
		}
		emit(bits, 4)
	}
	bits := 0
	for k, b := range sum[3*third:] {
		bits |= int(b) << (8 * k)
	}
	emit(bits, spare+1)
	return string(out)
}
