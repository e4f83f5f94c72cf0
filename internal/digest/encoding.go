package digest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"natron/internal/value"
)

// HMAC returns the SHA-256 signature of a message.
func HMAC(message, secret string) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(message))
	return mac.Sum(nil)
}

// SignatureMatches reports whether a signature in base64 is that of a message.
func SignatureMatches(message, secret, signature string) bool {
	return hmac.Equal([]byte(base64.StdEncoding.EncodeToString(HMAC(message, secret))), []byte(signature))
}

// DecodeBase64 returns text if the result is UTF-8, or else bytes. White space is passed over.
func DecodeBase64(encoded string) (value.Value, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(encoded), ""), "="))
	if err != nil {
		return nil, fmt.Errorf("invalid base64: %w", err)
	}
	if utf8.Valid(data) {
		return string(data), nil
	}
	return value.Bytes(data), nil
}
