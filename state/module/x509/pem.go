package x509

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"natron/internal/apps/program"
	"natron/internal/system/files"
)

// readPEM returns the blocks of some PEM text, or of the file at a path. A file that is missing
// is NotReady, as an earlier state may make it.
func readPEM(textOrPath string) (blocks []*pem.Block, err error) {
	text, origin := textOrPath, "the given text"
	if !strings.Contains(text, "-----BEGIN") {
		if origin = textOrPath; !filepath.IsAbs(origin) || strings.Contains(origin, "\n") {
			return nil, errors.New("Expected PEM text or an absolute path")
		} else if text, err = files.ReadText(origin); err != nil {
			return nil, &program.NotReady{Err: err}
		}
	}
	// Templates and YAML often fold or escape the lines of PEM text.
	for _, match := range blockPattern().FindAllStringSubmatch(strings.ReplaceAll(text, `\n`, "\n"), -1) {
		if block, _ := pem.Decode([]byte(match[0])); block != nil {
			blocks = append(blocks, block)
		} else if der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(match[2]), "")); err == nil {
			blocks = append(blocks, &pem.Block{Type: match[1], Bytes: der})
		} else {
			return nil, fmt.Errorf("The %s in %s is damaged", match[1], origin)
		}
	}
	if len(blocks) == 0 {
		return nil, fmt.Errorf("There is no PEM entry in %s", origin)
	}
	return blocks, nil
}

var blockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
})

func encode(blocks ...*pem.Block) string {
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	return string(text)
}

// readFirst parses the first block whose type ends in kind.
func readFirst[T any](textOrPath, kind string, parse func([]byte) (T, error)) (none T, err error) {
	blocks, err := readPEM(textOrPath)
	for _, block := range blocks {
		if strings.HasSuffix(block.Type, kind) {
			return parse(block.Bytes)
		}
	}
	return none, cmp.Or(err, fmt.Errorf("The PEM text holds no %s", kind))
}

func readKey(textOrPath string) (crypto.Signer, error) {
	return readFirst(textOrPath, "PRIVATE KEY", func(der []byte) (crypto.Signer, error) {
		if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
			return key, nil
		} else if key, err := x509.ParseECPrivateKey(der); err == nil {
			return key, nil
		}
		key, _ := x509.ParsePKCS8PrivateKey(der)
		if signer, ok := key.(crypto.Signer); ok {
			return signer, nil
		}
		return nil, errors.New("The private key is encrypted, damaged or of an unknown kind")
	})
}

func readCertificate(textOrPath string) (*x509.Certificate, error) {
	return readFirst(textOrPath, "CERTIFICATE", x509.ParseCertificate)
}

func readRequest(textOrPath string) (*x509.CertificateRequest, error) {
	request, err := readFirst(textOrPath, "CERTIFICATE REQUEST", x509.ParseCertificateRequest)
	if err != nil {
		return nil, err
	}
	return request, request.CheckSignature()
}

// readPublicKey takes a public key, a certificate or a private key.
func readPublicKey(textOrPath string) (crypto.PublicKey, error) {
	if key, err := readFirst(textOrPath, "PUBLIC KEY", x509.ParsePKIXPublicKey); err == nil {
		return key, nil
	} else if certificate, err := readCertificate(textOrPath); err == nil {
		return certificate.PublicKey, nil
	}
	key, err := readKey(textOrPath)
	if err != nil {
		return nil, err
	}
	return key.Public(), nil
}
