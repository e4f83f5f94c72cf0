// Package pki makes and reads private keys, X.509 certificates, signing requests and revocation
// lists. Whatever it reads is given as PEM text, or as the path of a PEM or DER file.
package pki

import (
	"cmp"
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

// The types of PEM blocks. Those of private keys only end in KeyBlock.
const (
	CertificateBlock = "CERTIFICATE"
	RequestBlock     = "CERTIFICATE REQUEST"
	CRLBlock         = "X509 CRL"
	KeyBlock         = "PRIVATE KEY"
	publicKeyBlock   = "PUBLIC KEY"
)

// IsPEM tells PEM text from a path.
func IsPEM(textOrPath string) bool { return strings.Contains(textOrPath, "-----BEGIN") }

func isDER(content string) bool { return !IsPEM(content) && strings.HasPrefix(content, "\x30") }

// load returns the content, and a name for it in errors. A file that is missing is NotReady, as an
// earlier state may make it.
func load(textOrPath string) (text, origin string, err error) {
	if IsPEM(textOrPath) {
		return textOrPath, "the given text", nil
	} else if !filepath.IsAbs(textOrPath) || strings.Contains(textOrPath, "\n") {
		return "", "", errors.New("Expected PEM text or an absolute path")
	}
	if text, err = files.ReadText(textOrPath); err != nil {
		return "", "", &program.NotReady{Err: err}
	}
	return text, textOrPath, nil
}

// ReadBlocks returns the PEM blocks whose type ends in kind, of which there has to be one.
func ReadBlocks(textOrPath, kind string) ([]*pem.Block, error) {
	text, origin, err := load(textOrPath)
	if err != nil {
		return nil, err
	}
	return parseBlocks(text, origin, kind)
}

var blockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
})

func parseBlocks(text, origin, kind string) (blocks []*pem.Block, err error) {
	// Templates and YAML often fold or escape the lines of PEM text.
	for _, match := range blockPattern().FindAllStringSubmatch(strings.ReplaceAll(text, `\n`, "\n"), -1) {
		if !strings.HasSuffix(match[1], kind) {
			continue
		}
		if block, _ := pem.Decode([]byte(match[0])); block != nil {
			blocks = append(blocks, block)
		} else if der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(match[2]), "")); err == nil {
			blocks = append(blocks, &pem.Block{Type: match[1], Bytes: der})
		} else {
			return nil, fmt.Errorf("The %s in %s is damaged", match[1], origin)
		}
	}
	if len(blocks) == 0 {
		return nil, fmt.Errorf("There is no %s in %s", cmp.Or(kind, "PEM entry"), origin)
	}
	return blocks, nil
}

// readBlock returns the first block of a kind. A DER file is one block without a type.
func readBlock(textOrPath, kind string) (*pem.Block, error) {
	text, origin, err := load(textOrPath)
	if err != nil {
		return nil, err
	} else if isDER(text) {
		return &pem.Block{Bytes: []byte(text)}, nil
	}
	blocks, err := parseBlocks(text, origin, kind)
	if err != nil {
		return nil, err
	}
	return blocks[0], nil
}

func readParsed[T any](textOrPath, kind string, parse func([]byte) (T, error)) (none T, err error) {
	block, err := readBlock(textOrPath, kind)
	if err != nil {
		return none, err
	}
	return parse(block.Bytes)
}

// Encode returns blocks as PEM text.
func Encode(blocks ...*pem.Block) string {
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	return string(text)
}

// PEM returns one block as text.
func PEM(kind string, der []byte) string { return Encode(&pem.Block{Type: kind, Bytes: der}) }

// KeepingSecrets returns certificates as text, with the private key and the DH parameters of the
// file that they are to replace.
func KeepingSecrets(path, certificates string) string {
	keys, _ := ReadBlocks(path, KeyBlock)
	parameters, _ := ReadBlocks(path, "DH PARAMETERS")
	return Encode(keys...) + certificates + Encode(parameters...)
}

// ReadRequest returns a signing request whose own signature holds.
func ReadRequest(textOrPath string) (*x509.CertificateRequest, error) {
	request, err := readParsed(textOrPath, RequestBlock, x509.ParseCertificateRequest)
	if err != nil {
		return nil, err
	}
	return request, request.CheckSignature()
}

// ReadCRL returns a revocation list.
func ReadCRL(textOrPath string) (*x509.RevocationList, error) {
	return readParsed(textOrPath, CRLBlock, x509.ParseRevocationList)
}
