package pki

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/hmac"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf16"

	"software.sslmate.com/src/go-pkcs12"
)

// The library encrypts and decrypts. It can neither name a key nor store one without a certificate,
// so this file edits the part of its output that is not encrypted, after RFC 7292.

// Lock is how a PKCS#12 file is protected.
type Lock struct {
	Passphrase string
	Compatible bool // Triple DES and SHA-1, in place of AES and SHA-256
}

type pfx struct {
	Version int
	Safe    struct {
		Type  oid
		Parts []byte `asn1:"explicit,tag:0"`
	}
	Seal pfxSeal `asn1:"optional"`
}

type pfxSeal struct {
	MAC struct {
		Algorithm pkix.AlgorithmIdentifier
		Sum       []byte
	}
	Salt   []byte
	Rounds int `asn1:"optional,default:1"`
}

// plainPart is a list of bags that is not encrypted as a whole.
type plainPart struct {
	Type oid
	Bags []byte `asn1:"explicit,tag:0"`
}

type bag struct {
	Type       oid
	Content    asn1.RawValue  `asn1:"explicit,tag:0"`
	Attributes []bagAttribute `asn1:"set,optional"`
}

type bagAttribute struct {
	Type   oid
	Values []asn1.RawValue `asn1:"set"`
}

func friendlyNameID() oid { return oid{1, 2, 840, 113549, 1, 9, 20} }

func isPKCS12(content string) bool {
	_, err := asn1.Unmarshal([]byte(content), &pfx{})
	return err == nil
}

// keyBag takes a file apart as far as the bag of its key, which it may lack.
func keyBag(der []byte) (file pfx, parts []asn1.RawValue, key bag) {
	// What does not parse holds no key.
	_, _ = asn1.Unmarshal(der, &file)
	_, _ = asn1.Unmarshal(file.Safe.Parts, &parts)
	for _, raw := range parts {
		var part plainPart
		var bags []bag
		_, _ = asn1.Unmarshal(raw.FullBytes, &part)
		_, _ = asn1.Unmarshal(part.Bags, &bags)
		for _, b := range bags {
			if b.Type.Equal(oid{1, 2, 840, 113549, 1, 12, 10, 1, 1}) || b.Type.Equal(oid{1, 2, 840, 113549, 1, 12, 10, 1, 2}) {
				key = b
			}
		}
	}
	return file, parts, key
}

func openPKCS12(der []byte, passphrase string) (Bundle, error) {
	key, certificate, others, err := pkcs12.DecodeChain(der, passphrase)
	if err != nil {
		return Bundle{}, err
	}
	b := Bundle{Encoding: AsPKCS12, Certificates: append([]*x509.Certificate{certificate}, others...)}
	b.Key, _ = key.(crypto.Signer)
	_, _, held := keyBag(der)
	for _, attribute := range held.Attributes {
		if attribute.Type.Equal(friendlyNameID()) && len(attribute.Values) == 1 {
			_, err = asn1.Unmarshal(attribute.Values[0].FullBytes, &b.FriendlyName)
		}
	}
	return b, err
}

func (l Lock) encoder() (*pkcs12.Encoder, crypto.Hash) {
	switch {
	case l.Passphrase == "":
		return pkcs12.Passwordless, 0
	case l.Compatible:
		return pkcs12.LegacyDES.WithIterations(passphraseRounds), crypto.SHA1
	}
	return pkcs12.Modern2023.WithIterations(passphraseRounds), crypto.SHA256
}

func (l Lock) seal(b Bundle) ([]byte, error) {
	encoder, hash := l.encoder()
	chain := b.Certificates
	if chain == nil {
		chain = []*x509.Certificate{{}} // its part is dropped below
	}
	der, err := encoder.Encode(b.Key, chain[0], chain[1:], l.Passphrase)
	if err != nil || b.FriendlyName == "" && b.Certificates != nil {
		return der, err
	}
	file, parts, key := keyBag(der)
	if len(parts) != 2 || key.Type == nil {
		return nil, errors.New("The PKCS#12 file has not the expected two parts")
	}
	certificates := parts[0].FullBytes
	if b.Certificates == nil {
		certificates, key.Attributes = nil, nil
	} else {
		name := asn1.RawValue{Tag: asn1.TagBMPString, Bytes: wideText(b.FriendlyName)}
		key.Attributes = append(key.Attributes, bagAttribute{friendlyNameID(), []asn1.RawValue{name}})
	}
	bags, bagErr := asn1.Marshal([]bag{key})
	keyPart, partErr := asn1.Marshal(plainPart{file.Safe.Type, bags})
	if file.Safe.Parts = sequence(certificates, keyPart); l.Passphrase != "" {
		file.Seal.MAC.Sum = file.Seal.sum(hash, l.Passphrase, file.Safe.Parts)
	}
	der, err = asn1.Marshal(file)
	return der, cmp.Or(bagErr, partErr, err)
}

// sum returns the MAC of appendix B, whose key is one block of the derivation there.
func (s pfxSeal) sum(hash crypto.Hash, passphrase string, content []byte) []byte {
	const forMAC = 3
	h := hash.New()
	size := h.BlockSize()
	fill := func(data []byte) []byte { return bytes.Repeat(data, size)[:(len(data)+size-1)/size*size] }
	key := slices.Concat(fill([]byte{forMAC}), fill(s.Salt), fill(wideText(passphrase+"\x00")))
	for range s.Rounds {
		h.Reset()
		h.Write(key)
		key = h.Sum(key[:0])
	}
	mac := hmac.New(hash.New, key)
	mac.Write(content)
	return mac.Sum(nil)
}

func wideText(text string) (wide []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	return wide
}

// EncodingOf tells PEM, DER and PKCS#12 apart.
func EncodingOf(content string) Encoding {
	switch {
	case isPKCS12(content):
		return AsPKCS12
	case isDER(content):
		return AsDER
	}
	return AsPEM
}
