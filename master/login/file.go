package login

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"natron/internal/crypt"
	"natron/internal/digest"
	"natron/internal/value"
)

// checkFile reads a text, htpasswd or htdigest file.
func checkFile(settings *value.Dict, name, password string) error {
	text, err := os.ReadFile(settings.Text("^filename"))
	if err != nil {
		return err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), cmp.Or(settings.Text("^field_separator"), ":"))
		field := func(setting string, standard int) string {
			if number, ok := settings.Get(setting).(int); ok {
				standard = number
			}
			if standard < 1 || standard > len(fields) {
				return ""
			}
			return strings.TrimSpace(fields[standard-1])
		}
		kind, stored := cmp.Or(settings.Text("^filetype"), "text"), field("^password_field", 2)
		if field("^username_field", 1) != name || kind == "htdigest" && stored != settings.Text("^realm") {
			continue
		}
		given := password
		switch hash := settings.Text("^hashtype"); {
		case kind == "htpasswd" && strings.HasPrefix(stored, "$2"):
			return bcrypt.CompareHashAndPassword([]byte(stored), []byte(password))
		case kind == "htpasswd":
			given, err = hashLike(stored, password)
		case kind == "htdigest":
			given, stored = fmt.Sprintf("%x", md5.Sum([]byte(name+":"+stored+":"+password))), field("", 3)
		case kind != "text":
			err = fmt.Errorf("^filetype '%s' is not text, htpasswd or htdigest", kind)
		case hash != "" && hash != "plaintext":
			given, err = digest.OfText(hash, password)
		}
		if err == nil && subtle.ConstantTimeCompare([]byte(given), []byte(stored)) != 1 {
			err = errors.New("wrong password")
		}
		return err
	}
	return errors.New("no such user")
}

// hashLike hashes a password with the scheme and salt of an htpasswd entry.
func hashLike(stored, password string) (string, error) {
	parts := strings.Split(stored, "$")
	switch {
	case strings.HasPrefix(stored, "{SHA}"):
		sum := sha1.Sum([]byte(password))
		return "{SHA}" + base64.StdEncoding.EncodeToString(sum[:]), nil
	case len(parts) == 4 && parts[1] == "apr1":
		return apacheMD5(password, parts[2]), nil
	case len(parts) >= 4 && (parts[1] == "5" || parts[1] == "6"):
		return crypt.Hash(map[string]string{"5": "sha256", "6": "sha512"}[parts[1]], password, strings.Join(parts[2:len(parts)-1], "$"))
	}
	return "", errors.New("the password's hash is not bcrypt, apr1, SHA-1, SHA-256 or SHA-512")
}

// apacheMD5 is the scheme that htpasswd uses unless told otherwise.
func apacheMD5(password, salt string) string {
	const magic, alphabet = "$apr1$", "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	sum := md5.Sum([]byte(password + salt + password))
	start := password + magic + salt + strings.Repeat(string(sum[:]), len(password)/16+1)[:len(password)]
	for length := len(password); length > 0; length >>= 1 {
		start += [2]string{password[:1], "\x00"}[length&1]
	}
	sum = md5.Sum([]byte(start))
	for round := range 1000 {
		ends := [2]string{string(sum[:]), password}
		sum = md5.Sum([]byte(ends[round&1] + strings.Repeat(salt, min(round%3, 1)) + strings.Repeat(password, min(round%7, 1)) + ends[1-round&1]))
	}
	encoded := []byte(magic + salt + "$")
	for _, places := range [][]int{{0, 6, 12}, {1, 7, 13}, {2, 8, 14}, {3, 9, 15}, {4, 10, 5}, {11}} {
		bits := 0
		for _, place := range places {
			bits = bits<<8 | int(sum[place])
		}
		for range len(places) + 1 {
			encoded, bits = append(encoded, alphabet[bits&63]), bits>>6
		}
	}
	return string(encoded)
}
