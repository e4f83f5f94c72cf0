package x509

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
)

// profile is the subject and the extensions of a certificate or a request.
type profile struct {
	CommonName   string           `arg:"CN|commonName" doc:"The subject's common name."`
	Country      []string         `arg:"C|countryName" doc:"The subject's country."`
	Province     []string         `arg:"ST|SP|stateOrProvinceName" doc:"The subject's state or province."`
	Locality     []string         `arg:"L|localityName" doc:"The subject's town."`
	Organization []string         `arg:"O|organizationName" doc:"The subject's organization."`
	Unit         []string         `arg:"OU|organizationalUnitName" doc:"The subject's unit."`
	Email        string           `arg:"Email|emailAddress" doc:"The subject's e-mail address."`
	AltNames     program.Words    `arg:"subjectAltName" doc:"Other names, such as DNS:example.com, IP:10.0.0.1."`
	Constraints  program.Words    `arg:"basicConstraints" doc:"Such as critical CA:true, pathlen:0."`
	Usage        program.Words    `arg:"keyUsage" doc:"Such as critical cRLSign, keyCertSign."`
	Purposes     program.Words    `arg:"extendedKeyUsage" doc:"Such as serverAuth, clientAuth."`
	Digest       string           `arg:"algorithm|digest" default:"sha256" doc:"The hash of the signature: sha256, sha384 or sha512."`
	_            args.Ignored     `arg:"subjectKeyIdentifier|authorityKeyIdentifier|version|serial_bits"`
	_            args.Unsupported `arg:"GN|SN|subject|issuerAltName|crlDistributionPoints|certificatePolicies|nameConstraints|authorityInfoAccess|policyConstraints|inhibitAnyPolicy|noCheck|nsComment|nsCertType|tlsfeature"`
}

func uncritical(words []string) (items []string) {
	for _, word := range words {
		if word = strings.TrimSpace(strings.TrimPrefix(word, "critical")); word != "" {
			items = append(items, word)
		}
	}
	return items
}

// template returns a certificate with the profile's fields, to be signed by a key.
func (p profile) template(signer crypto.Signer) (*x509.Certificate, error) {
	c := &x509.Certificate{Subject: pkix.Name{
		CommonName: p.CommonName, Country: p.Country, Province: p.Province, Locality: p.Locality, Organization: p.Organization, OrganizationalUnit: p.Unit,
	}}
	if p.Email != "" {
		address := asn1.RawValue{Tag: asn1.TagIA5String, Bytes: []byte(p.Email)}
		c.Subject.ExtraNames = []pkix.AttributeTypeAndValue{{Type: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}, Value: address}}
	}
	digest := x509.SignatureAlgorithm(slices.Index([]string{"sha256", "sha384", "sha512"}, strings.ToLower(p.Digest)))
	if digest < 0 {
		return nil, fmt.Errorf("The hash %s is not sha256, sha384 or sha512", p.Digest)
	}
	switch signer.(type) {
	case *rsa.PrivateKey:
		c.SignatureAlgorithm = x509.SHA256WithRSA + digest
	case *ecdsa.PrivateKey:
		c.SignatureAlgorithm = x509.ECDSAWithSHA256 + digest
	}
	return c, cmp.Or(p.addNames(c), p.addConstraints(c), p.addUsages(c))
}

func (p profile) addNames(c *x509.Certificate) error {
	for _, item := range uncritical(p.AltNames) {
		kind, name, _ := strings.Cut(item, ":")
		kind, name = strings.ToUpper(kind), strings.TrimSpace(name)
		address, err := url.Parse(name)
		switch {
		case kind == "DNS":
			c.DNSNames = append(c.DNSNames, name)
		case kind == "EMAIL":
			c.EmailAddresses = append(c.EmailAddresses, name)
		case (kind == "IP" || kind == "IP ADDRESS") && net.ParseIP(name) != nil:
			c.IPAddresses = append(c.IPAddresses, net.ParseIP(name))
		case kind == "URI" && err == nil:
			c.URIs = append(c.URIs, address)
		default:
			return fmt.Errorf("'%s' is not a valid subjectAltName", item)
		}
	}
	return nil
}

func (p profile) addConstraints(c *x509.Certificate) error {
	for _, item := range uncritical(p.Constraints) {
		key, setting, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(item, " ", "")), ":")
		length, err := strconv.Atoi(setting)
		switch c.BasicConstraintsValid = true; {
		case key == "ca" && (setting == "true" || setting == "false"):
			c.IsCA = setting == "true"
		case key == "pathlen" && err == nil:
			c.MaxPathLen, c.MaxPathLenZero = length, length == 0
		default:
			return fmt.Errorf("'%s' is not a valid basicConstraints", item)
		}
	}
	return nil
}

func (p profile) addUsages(c *x509.Certificate) error {
	for _, item := range uncritical(p.Usage) {
		bit := slices.Index(strings.Fields("digitalSignature nonRepudiation keyEncipherment dataEncipherment keyAgreement keyCertSign cRLSign encipherOnly decipherOnly"), item)
		if bit < 0 {
			return fmt.Errorf("'%s' is not a valid keyUsage", item)
		}
		c.KeyUsage |= 1 << bit
	}
	for _, item := range uncritical(p.Purposes) {
		purpose, known := map[string]x509.ExtKeyUsage{
			"serverAuth": x509.ExtKeyUsageServerAuth, "clientAuth": x509.ExtKeyUsageClientAuth, "codeSigning": x509.ExtKeyUsageCodeSigning,
			"emailProtection": x509.ExtKeyUsageEmailProtection, "timeStamping": x509.ExtKeyUsageTimeStamping, "OCSPSigning": x509.ExtKeyUsageOCSPSigning,
		}[item]
		if !known {
			return fmt.Errorf("'%s' is not a valid extendedKeyUsage", item)
		}
		c.ExtKeyUsage = append(c.ExtKeyUsage, purpose)
	}
	return nil
}
