package pki

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"natron/internal/value"
)

// Describe returns a certificate's details, with the keys of Salt's x509.read_certificate.
func Describe(c *x509.Certificate) *value.Dict {
	_, bits := Measure(c.PublicKey)
	sum256, sum1, sum5 := sha256.Sum256(c.Raw), sha1.Sum(c.Raw), md5.Sum(c.Raw)
	details := value.DictOf("Version", c.Version, "Key Size", bits, "Serial Number", colonHex(c.SerialNumber.Bytes()),
		"SHA-256 Finger Print", colonHex(sum256[:]), "SHA1 Finger Print", colonHex(sum1[:]),
		"Subject", describeName(c.Subject), "Subject Hash", nameHash(c.Subject), "Issuer", describeName(c.Issuer), "Issuer Hash", nameHash(c.Issuer),
		"Not Before", c.NotBefore.Format(time.DateTime), "Not After", c.NotAfter.Format(time.DateTime),
		"Public Key", PublicPEM(c.PublicKey), "MD5 Finger Print", colonHex(sum5[:]))
	extensions := describeExtensions(c.Extensions)
	if c.SubjectKeyId != nil {
		extensions.Set("subjectKeyIdentifier", colonHex(c.SubjectKeyId))
	}
	if c.AuthorityKeyId != nil {
		extensions.Set("authorityKeyIdentifier", colonHex(c.AuthorityKeyId))
	}
	if extensions.Len() > 0 {
		details.Set("X509v3 Extensions", extensions)
	}
	return details
}

// DescribeRequest returns a signing request's details.
func DescribeRequest(r *x509.CertificateRequest) *value.Dict {
	hash := keyID(r.PublicKey)
	if key, ok := r.PublicKey.(*rsa.PublicKey); ok {
		sum := sha1.Sum(fmt.Appendf(nil, "%X", key.N))
		hash = sum[:]
	}
	return value.DictOf("Version", r.Version+1, "Subject", describeName(r.Subject), "Subject Hash", nameHash(r.Subject),
		"Public Key Hash", hex.EncodeToString(hash), "X509v3 Extensions", describeExtensions(r.Extensions))
}

// DescribeCRL returns a revocation list's details.
func DescribeCRL(list *x509.RevocationList) *value.Dict {
	revoked := &value.List{}
	for _, entry := range list.RevokedCertificateEntries {
		details := value.DictOf("Revocation Date", entry.RevocationTime.Format(time.DateTime))
		if names := strings.Fields(reasons); entry.ReasonCode > 0 && entry.ReasonCode < len(names) {
			details.Set("Reason", names[entry.ReasonCode])
		}
		revoked.Append(value.DictOf(fmt.Sprintf("%X", entry.SerialNumber.Bytes()), details))
	}
	return value.DictOf("Signature Algorithm", list.SignatureAlgorithm.String(), "Issuer", describeName(list.Issuer),
		"Last Update", list.ThisUpdate.Format(time.DateTime), "Next Update", list.NextUpdate.Format(time.DateTime), "Revoked Certificates", revoked)
}

func colonHex(data []byte) string { return strings.ReplaceAll(fmt.Sprintf("% X", data), " ", ":") }

func describeName(name pkix.Name) *value.Dict {
	parts := &value.Dict{}
	for _, part := range name.Names {
		key := attributeOf(part.Type).name
		parts.Set(cmp.Or(map[string]string{"ST": "SP", "SERIALNUMBER": "serialNumber"}[key], key), fmt.Sprint(part.Value))
	}
	return parts
}

// nameHash is the hash by which OpenSSL finds a certificate in a folder.
func nameHash(name pkix.Name) string {
	hash := sha1.New()
	for _, part := range name.Names {
		text := strings.Map(func(r rune) rune {
			if r > unicode.MaxASCII {
				return r
			}
			return unicode.ToLower(r)
		}, strings.Join(strings.Fields(fmt.Sprint(part.Value)), " "))
		part.Value = asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte(text)}
		der, _ := asn1.Marshal(pkix.RelativeDistinguishedNameSET{part}) // It was parsed from DER.
		hash.Write(der)
	}
	sum := hash.Sum(nil)[:4]
	slices.Reverse(sum)
	return colonHex(bytes.TrimLeft(sum, "\x00"))
}

// describeExtensions prints the usual extensions as OpenSSL does, and the others in hex.
func describeExtensions(all []pkix.Extension) *value.Dict {
	described := &value.Dict{}
	for _, x := range (Extensions{}).table() {
		held, found := findExtension(all, x.id)
		if !found {
			continue
		}
		text := cmp.Or(strings.Join(describeItems(x.name, held.Value), ", "), colonHex(held.Value))
		if held.Critical {
			text = "critical " + text
		}
		described.Set(x.name, text)
	}
	return described
}

// describeItems returns nil for what it cannot read.
func describeItems(name string, der []byte) []string {
	switch name {
	case "basicConstraints":
		return describeConstraints(der)
	case "keyUsage":
		return describeUsages(der)
	case "extendedKeyUsage":
		return describePurposes(der)
	case "subjectAltName", "issuerAltName":
		return describeNames(der)
	}
	return nil
}

func describeConstraints(der []byte) []string {
	var constraints struct {
		CA     bool `asn1:"optional"`
		Length int  `asn1:"optional,default:-1"`
	}
	if _, err := asn1.Unmarshal(der, &constraints); err != nil {
		return nil
	}
	items := []string{"CA:" + strings.ToUpper(strconv.FormatBool(constraints.CA))}
	if constraints.Length >= 0 {
		items = append(items, "pathlen:"+strconv.Itoa(constraints.Length))
	}
	return items
}

func describeUsages(der []byte) (items []string) {
	var bits asn1.BitString
	_, _ = asn1.Unmarshal(der, &bits)
	for bit, title := range []string{"Digital Signature", "Non Repudiation", "Key Encipherment", "Data Encipherment", "Key Agreement",
		"Certificate Sign", "CRL Sign", "Encipher Only", "Decipher Only"} {
		if bits.At(bit) == 1 {
			items = append(items, title)
		}
	}
	return items
}

func describePurposes(der []byte) (items []string) {
	var ids []oid
	_, _ = asn1.Unmarshal(der, &ids)
	for _, id := range ids {
		title := id.String()
		if i := slices.IndexFunc(purposes(), func(known namedPurpose) bool { return known.id == title }); i >= 0 {
			title = purposes()[i].title
		}
		items = append(items, title)
	}
	return items
}

func describeNames(der []byte) (items []string) {
	var names []asn1.RawValue
	_, _ = asn1.Unmarshal(der, &names)
	for _, name := range names {
		if kind, isText := map[int]string{emailTag: "email:", dnsTag: "DNS:", uriTag: "URI:"}[name.Tag]; isText {
			items = append(items, kind+string(name.Bytes))
		} else if name.Tag == addressTag {
			items = append(items, "IP Address:"+net.IP(name.Bytes).String())
		} else {
			items = append(items, colonHex(name.FullBytes))
		}
	}
	return items
}
