// Package digest finds hash algorithms by the names that Python gives them.
package digest

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"math/big"
	"os"
	"strings"
)

// New returns a hash such as "sha256".
func New(algorithm string) (hash.Hash, error) {
	switch algorithm {
	case "md5":
		return md5.New(), nil
	case "sha1":
		return sha1.New(), nil
	case "sha224":
		return sha256.New224(), nil
	case "sha256":
		return sha256.New(), nil
	case "sha384":
		return sha512.New384(), nil
	case "sha512":
		return sha512.New(), nil
	case "sha3_224":
		return sha3.New224(), nil
	case "sha3_256":
		return sha3.New256(), nil
	case "sha3_384":
		return sha3.New384(), nil
	case "sha3_512":
		return sha3.New512(), nil
	}
	return nil, fmt.Errorf("Invalid hash type: %s", algorithm)
}

// OfText returns the hash of text in hexadecimal.
func OfText(algorithm, text string) (string, error) { return of(algorithm, strings.NewReader(text)) }

// OfFile returns the hash of a file in hexadecimal.
func OfFile(algorithm, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return of(algorithm, file)
}

func of(algorithm string, content io.Reader) (string, error) {
	sum, err := New(algorithm)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// OfRandom returns the hash of a random number from 0 to largest.
func OfRandom(algorithm string, largest int) (string, error) {
	limit := big.NewInt(int64(max(largest, 0)))
	number, err := rand.Int(rand.Reader, limit.Add(limit, big.NewInt(1)))
	if err != nil {
		return "", err
	}
	return OfText(algorithm, number.String())
}
