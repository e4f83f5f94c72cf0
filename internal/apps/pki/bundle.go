package pki

import (
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/value"
)

// Encoding is the format of a file. The zero value is PEM.
type Encoding int

// The encodings, in the order of encodingNames.
const (
	AsPEM Encoding = iota
	AsDER
	AsPKCS7PEM
	AsPKCS7DER
	AsPKCS12
)

const (
	encodingNames = "pem der pkcs7_pem pkcs7_der pkcs12"
	pkcs7Block    = "PKCS7"
)

func (e Encoding) String() string { return strings.Fields(encodingNames)[e] }

// IsText reports whether a file can hold other PEM blocks beside this encoding.
func (e Encoding) IsText() bool { return e == AsPEM || e == AsPKCS7PEM }

// UnmarshalArg implements args.Unmarshaler.
func (e *Encoding) UnmarshalArg(v value.Value) error {
	at := slices.Index(strings.Fields(encodingNames), value.Str(v))
	if at < 0 {
		return fmt.Errorf("'%s' is not one of %s", value.Str(v), strings.Join(strings.Fields(encodingNames), ", "))
	}
	*e = Encoding(at)
	return nil
}

// Bundle is a certificate and the further ones that share its file. Only PKCS#12 has the other fields.
type Bundle struct {
	Encoding     Encoding
	Certificates []*x509.Certificate
	Key          crypto.Signer
	FriendlyName string
}

// ReadBundle returns at least one certificate, from any encoding. The passphrase is for PKCS#12.
func ReadBundle(textOrPath, passphrase string) (b Bundle, err error) {
	text, origin, err := load(textOrPath)
	switch {
	case err != nil:
	case isPKCS12(text):
		b, err = openPKCS12([]byte(text), passphrase)
	case isDER(text):
		b.Encoding = AsDER
		if b.Certificates, err = x509.ParseCertificates([]byte(text)); err != nil {
			b.Encoding = AsPKCS7DER
			b.Certificates, err = parsePKCS7([]byte(text))
		}
	case strings.Contains(text, "BEGIN "+pkcs7Block):
		b.Encoding = AsPKCS7PEM
		b.Certificates, err = certificatesIn(text, origin, pkcs7Block, parsePKCS7)
	default:
		b.Certificates, err = certificatesIn(text, origin, CertificateBlock, x509.ParseCertificates)
	}
	if err == nil && len(b.Certificates) == 0 {
		err = fmt.Errorf("There is no %s in %s", CertificateBlock, origin)
	}
	return b, err
}

// certificatesIn returns what it could read before a fault, too.
func certificatesIn(text, origin, kind string, parse func([]byte) ([]*x509.Certificate, error)) (all []*x509.Certificate, err error) {
	blocks, err := parseBlocks(text, origin, kind)
	for _, block := range blocks {
		certificates, err := parse(block.Bytes)
		if err != nil {
			return all, err
		}
		all = append(all, certificates...)
	}
	return all, err
}

// ReadCertificate returns the first certificate.
func ReadCertificate(textOrPath string) (*x509.Certificate, error) {
	b, err := ReadBundle(textOrPath, "")
	if len(b.Certificates) == 0 {
		return nil, err
	}
	return b.Certificates[0], nil
}

// ReadChain returns certificates to pass on, of which only Raw is sure to be set: Go does not parse
// some that old authorities have.
func ReadChain(textOrPath string) (chain []*x509.Certificate, err error) {
	blocks, err := ReadBlocks(textOrPath, CertificateBlock)
	if err != nil {
		b, err := ReadBundle(textOrPath, "")
		return b.Certificates, err
	}
	for _, block := range blocks {
		chain = append(chain, &x509.Certificate{Raw: block.Bytes})
	}
	return chain, nil
}

// Equal reports whether two bundles hold the same in the same form.
func (b Bundle) Equal(other Bundle) bool {
	sameKey := b.Key == nil && other.Key == nil || b.Key != nil && other.Key != nil && SameKey(b.Key.Public(), other.Key.Public())
	return sameKey && b.Encoding == other.Encoding && b.FriendlyName == other.FriendlyName &&
		slices.EqualFunc(b.Certificates, other.Certificates, (*x509.Certificate).Equal)
}

// Marshal returns the file's content. The lock is for PKCS#12.
func (b Bundle) Marshal(lock Lock) (string, error) {
	var text string
	var der []byte
	for _, certificate := range b.Certificates {
		text, der = text+PEM(CertificateBlock, certificate.Raw), append(der, certificate.Raw...)
	}
	switch b.Encoding {
	case AsDER:
		if len(b.Certificates) > 1 {
			return "", errors.New("A der file holds one certificate, and no further ones")
		}
		return string(der), nil
	case AsPKCS7PEM:
		return PEM(pkcs7Block, marshalPKCS7(der)), nil
	case AsPKCS7DER:
		return string(marshalPKCS7(der)), nil
	case AsPKCS12:
		der, err := lock.seal(b)
		return string(der), err
	}
	return text, nil
}

// marshalPKCS7 returns the SignedData of RFC 2315 that only carries certificates.
func marshalPKCS7(certificates []byte) []byte {
	data, _ := identifier("1.2.840.113549.1.7.1", "")
	signedData, _ := identifier("1.2.840.113549.1.7.2", "")
	version, _ := integer("1", "")
	none := compound(asn1.ClassUniversal, asn1.TagSet)
	return sequence(signedData, tagged(0, sequence(version, none, sequence(data), tagged(0, certificates), none)))
}

func parsePKCS7(der []byte) ([]*x509.Certificate, error) {
	var message struct {
		Type   oid
		Signed struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"optional,tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(der, &message); err != nil {
		return nil, errors.New("The file is neither a certificate nor PKCS#7")
	}
	return x509.ParseCertificates(message.Signed.Certificates.Bytes)
}
