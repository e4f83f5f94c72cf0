package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"

	"natron/internal/args"
)

// KeyOptions describes a private key.
type KeyOptions struct {
	Bits       int          `arg:"bits|keysize" doc:"The key's size: by default 2048 for rsa and 256 for ec."`
	Passphrase string       `arg:"passphrase" doc:"Encrypt the key with this."`
	Cipher     string       `arg:"cipher" default:"aes_256_cbc" doc:"The cipher: aes_128_cbc, aes_192_cbc, aes_256_cbc or des_ede3_cbc."`
	_          args.Ignored `arg:"verbose"`
	Algorithm  string       `arg:"algo,keyword" doc:"rsa (the default), ec or ed25519."`
}

const (
	maxRSABits = 16384
	// passphraseRounds is paid on every reading of a key. OpenSSL's own figure is 2,048.
	passphraseRounds = 20_000
)

// Generate makes a new key.
func (o KeyOptions) Generate() (crypto.Signer, error) {
	algorithm := cmp.Or(o.Algorithm, "rsa")
	curve := map[int]elliptic.Curve{0: elliptic.P256(), 256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[o.Bits]
	switch {
	case algorithm == "rsa" && o.Bits <= maxRSABits:
		return rsa.GenerateKey(rand.Reader, cmp.Or(o.Bits, 2048))
	case algorithm == "ec" && curve != nil:
		return ecdsa.GenerateKey(curve, rand.Reader)
	case algorithm == "ed25519":
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return key, err
	}
	return nil, fmt.Errorf("There is no %s key of %d bits", algorithm, o.Bits)
}

// Fits reports whether a key is of the kind and size that are asked for, where they are.
func (o KeyOptions) Fits(key crypto.PublicKey) bool {
	algorithm, bits := Measure(key)
	return cmp.Or(o.Algorithm, algorithm) == algorithm && (algorithm == "ed25519" || cmp.Or(o.Bits, bits) == bits)
}

// Measure returns a key's kind and size.
func Measure(key crypto.PublicKey) (algorithm string, bits int) {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return "rsa", key.N.BitLen()
	case *ecdsa.PublicKey:
		return "ec", key.Params().BitSize
	}
	return "ed25519", 256
}

// Marshal returns a key as it is stored.
func (o KeyOptions) Marshal(key crypto.Signer) (*pem.Block, error) {
	if rsaKey, ok := key.(*rsa.PrivateKey); ok && o.Passphrase == "" {
		return &pem.Block{Type: "RSA " + KeyBlock, Bytes: x509.MarshalPKCS1PrivateKey(rsaKey)}, nil
	} else if o.Passphrase == "" {
		der, err := x509.MarshalPKCS8PrivateKey(key)
		return &pem.Block{Type: KeyBlock, Bytes: der}, err
	}
	cipher, known := map[string]pkcs8.Cipher{
		"aes_128_cbc": pkcs8.AES128CBC, "aes_192_cbc": pkcs8.AES192CBC, "aes_256_cbc": pkcs8.AES256CBC, "des_ede3_cbc": pkcs8.TripleDESCBC,
	}[o.Cipher]
	if !known {
		return nil, fmt.Errorf("Unknown cipher: %s", o.Cipher)
	}
	derivation := pkcs8.PBKDF2Opts{SaltSize: 16, IterationCount: passphraseRounds, HMACHash: crypto.SHA256}
	der, err := pkcs8.MarshalPrivateKey(key, []byte(o.Passphrase), &pkcs8.Opts{Cipher: cipher, KDFOpts: derivation})
	return &pem.Block{Type: "ENCRYPTED " + KeyBlock, Bytes: der}, err
}

// ReadKey returns a private key. The passphrase is used only if the key is encrypted.
func ReadKey(textOrPath, passphrase string) (crypto.Signer, error) {
	block, err := readBlock(textOrPath, KeyBlock)
	if err != nil {
		return nil, err
	}
	der := block.Bytes
	if isPKCS12(string(der)) {
		if bundle, err := openPKCS12(der, passphrase); err == nil && bundle.Key != nil {
			return bundle.Key, nil
		}
		_, _, lone := keyBag(der)
		der = lone.Content.Bytes
	}
	if block.Headers["DEK-Info"] != "" {
		der, _ = x509.DecryptPEMBlock(block, []byte(passphrase)) //nolint:staticcheck // Salt and OpenSSL 1 write this format.
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	} else if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	key, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil && passphrase != "" {
		key, _, _ = pkcs8.ParsePrivateKey(der, []byte(passphrase))
	}
	if signer, ok := key.(crypto.Signer); ok {
		return signer, nil
	} else if passphrase != "" {
		return nil, errors.New("The provided passphrase cannot decrypt the private key")
	}
	return nil, errors.New("The private key is encrypted, damaged or of an unknown kind")
}

// ReadPublicKey takes a public key, a certificate, a signing request or a private key.
func ReadPublicKey(textOrPath, passphrase string) (crypto.PublicKey, error) {
	if key, err := readParsed(textOrPath, publicKeyBlock, x509.ParsePKIXPublicKey); err == nil {
		return key, nil
	} else if certificate, err := ReadCertificate(textOrPath); err == nil {
		return certificate.PublicKey, nil
	} else if request, err := ReadRequest(textOrPath); err == nil {
		return request.PublicKey, nil
	}
	key, err := ReadKey(textOrPath, passphrase)
	if err != nil {
		return nil, err
	}
	return key.Public(), nil
}

// PublicPEM returns a public key as text, or "" for a kind that has no such form.
func PublicPEM(key crypto.PublicKey) string {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return ""
	}
	return PEM(publicKeyBlock, der)
}

// SameKey reports whether two public keys are one.
func SameKey(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

// keyID is the identifier of RFC 5280, section 4.2.1.2.
func keyID(key crypto.PublicKey) []byte {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	der, _ := x509.MarshalPKIXPublicKey(key) // Signing refuses a key that has no such form.
	_, _ = asn1.Unmarshal(der, &info)
	sum := sha1.Sum(info.Key.Bytes)
	return sum[:]
}

func signatureAlgorithm(key crypto.Signer, digest string) (x509.SignatureAlgorithm, error) {
	strength := x509.SignatureAlgorithm(slices.Index([]string{"sha256", "sha384", "sha512"}, strings.ToLower(cmp.Or(digest, "sha256"))))
	if strength < 0 {
		return 0, fmt.Errorf("The hash %s is not sha256, sha384 or sha512", digest)
	}
	switch key.(type) {
	case *rsa.PrivateKey:
		return x509.SHA256WithRSA + strength, nil
	case *ecdsa.PrivateKey:
		return x509.ECDSAWithSHA256 + strength, nil
	}
	return x509.PureEd25519, nil
}

// SignedBy reports whether a key made a certificate's signature.
func SignedBy(c *x509.Certificate, key crypto.PublicKey) bool {
	return (&x509.Certificate{PublicKey: key}).CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) == nil
}
