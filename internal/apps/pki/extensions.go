package pki

import (
	"bytes"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
)

// Extensions are the X.509v3 extensions, each as OpenSSL's text or as a list or dict of the same items.
type Extensions struct {
	Constraints       value.Value  `arg:"basicConstraints|X509v3 Basic Constraints,keyword" doc:"Such as critical CA:true, pathlen:0."`
	Usage             value.Value  `arg:"keyUsage|X509v3 Key Usage,keyword" doc:"Such as critical cRLSign, keyCertSign."`
	Purposes          value.Value  `arg:"extendedKeyUsage|X509v3 Extended Key Usage,keyword" doc:"Such as serverAuth, clientAuth."`
	AltNames          value.Value  `arg:"subjectAltName|X509v3 Subject Alternative Name,keyword" doc:"Other names, such as DNS:example.com, IP:10.0.0.1."`
	IssuerNames       value.Value  `arg:"issuerAltName,keyword" doc:"Other names of the issuer."`
	Access            value.Value  `arg:"authorityInfoAccess,keyword" doc:"Such as OCSP;URI:http://ocsp.example.com/."`
	Distribution      value.Value  `arg:"crlDistributionPoints,keyword" doc:"Such as URI:http://example.com/ca.crl, or dicts of fullname, crlissuer and reasons."`
	IssuingPoint      value.Value  `arg:"issuingDistributionPoint,keyword" doc:"Such as fullname:URI:http://example.com/ca.crl, onlyuser:TRUE."`
	Policies          value.Value  `arg:"certificatePolicies,keyword" doc:"Object identifiers, or a dict of them and their statements and notices."`
	PolicyConstraints value.Value  `arg:"policyConstraints,keyword" doc:"Such as requireExplicitPolicy:3, inhibitPolicyMapping:1."`
	InhibitAny        value.Value  `arg:"inhibitAnyPolicy,keyword" doc:"How many further certificates may use anyPolicy."`
	NameConstraints   value.Value  `arg:"nameConstraints,keyword" doc:"Such as critical, permitted;DNS:example.com, excluded;IP:10.0.0.0/8."`
	NoCheck           value.Value  `arg:"noCheck,keyword" doc:"Marks an OCSP responder whose own status is not checked."`
	TLSFeature        value.Value  `arg:"tlsfeature,keyword" doc:"Such as status_request."`
	Comment           value.Value  `arg:"nsComment,keyword" doc:"Netscape's comment."`
	CertType          value.Value  `arg:"nsCertType,keyword" doc:"Netscape's type, such as server."`
	KeyID             string       `arg:"subjectKeyIdentifier|X509v3 Subject Key Identifier,keyword" doc:"The word hash, or the identifier in hex."`
	_                 args.Ignored `arg:"authorityKeyIdentifier|X509v3 Authority Key Identifier"`
}

type extension struct {
	name   string
	id     oid
	given  value.Value
	encode func(items []string) ([]byte, error)
}

func (e Extensions) table() []extension {
	return []extension{
		{"basicConstraints", oid{2, 5, 29, 19}, e.Constraints, basicConstraints},
		{"keyUsage", oid{2, 5, 29, 15}, e.Usage, namedBits(keyUsages)},
		{"extendedKeyUsage", oid{2, 5, 29, 37}, e.Purposes, sequenceOf(purpose)},
		{"subjectAltName", oid{2, 5, 29, 17}, e.AltNames, sequenceOf(generalName)},
		{"issuerAltName", oid{2, 5, 29, 18}, e.IssuerNames, sequenceOf(generalName)},
		{"authorityInfoAccess", oid{1, 3, 6, 1, 5, 5, 7, 1, 1}, e.Access, sequenceOf(accessDescription)},
		{"crlDistributionPoints", oid{2, 5, 29, 31}, e.Distribution, distributionPoints(e.Distribution)},
		{"issuingDistributionPoint", oid{2, 5, 29, 28}, e.IssuingPoint, issuingPoint},
		{"certificatePolicies", oid{2, 5, 29, 32}, e.Policies, certificatePolicies(e.Policies)},
		{"policyConstraints", oid{2, 5, 29, 36}, e.PolicyConstraints, policyConstraints},
		{"inhibitAnyPolicy", oid{2, 5, 29, 54}, e.InhibitAny, loneInteger},
		{"nameConstraints", oid{2, 5, 29, 30}, e.NameConstraints, nameConstraints},
		{"noCheck", oid{1, 3, 6, 1, 5, 5, 7, 48, 1, 5}, e.NoCheck, func([]string) ([]byte, error) { return asn1.NullBytes, nil }},
		{"tlsfeature", oid{1, 3, 6, 1, 5, 5, 7, 1, 24}, e.TLSFeature, sequenceOf(tlsFeature)},
		{"nsComment", oid{2, 16, 840, 1, 113730, 1, 13}, e.Comment, func(items []string) ([]byte, error) { return ia5(strings.Join(items, ", "), "") }},
		{"nsCertType", oid{2, 16, 840, 1, 113730, 1, 1}, e.CertType, namedBits("client server email objsign reserved sslCA emailCA objCA")},
	}
}

// encode returns the extensions that are given, and those of a request that could have been.
func (e Extensions) encode(requested []pkix.Extension) ([]pkix.Extension, error) {
	return encodeExtensions(e.table(), requested)
}

func encodeExtensions(table []extension, requested []pkix.Extension) (all []pkix.Extension, err error) {
	for _, x := range table {
		if x.given == nil || x.given == false || x.given == "" {
			if held, found := findExtension(requested, x.id); found {
				all = append(all, held)
			}
			continue
		}
		items, critical := cutCritical(itemsOf(x.given))
		der, err := x.encode(items)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", x.name, err)
		}
		all = append(all, pkix.Extension{Id: x.id, Critical: critical, Value: der})
	}
	return all, nil
}

func findExtension(all []pkix.Extension, id oid) (pkix.Extension, bool) {
	if i := slices.IndexFunc(all, func(x pkix.Extension) bool { return x.Id.Equal(id) }); i >= 0 {
		return all[i], true
	}
	return pkix.Extension{}, false
}

// differingExtensions names those in which two lists differ. Key identifiers do not count.
func differingExtensions(a, b []pkix.Extension) []string {
	return differing(Extensions{}.table(), a, b)
}

func differing(table []extension, a, b []pkix.Extension) (names []string) {
	for _, x := range table {
		first, _ := findExtension(a, x.id)
		second, _ := findExtension(b, x.id)
		if first.Critical != second.Critical || !bytes.Equal(first.Value, second.Value) {
			names = append(names, x.name)
		}
	}
	return names
}

// itemsOf turns every spelling of an extension into OpenSSL's items.
func itemsOf(given value.Value) (items []string) {
	if dict, ok := given.(*value.Dict); ok {
		for key, v := range dict.All() {
			for _, item := range value.Strings(v) {
				items = append(items, value.Str(key)+":"+item)
			}
		}
	} else if list, ok := value.Items(given); ok {
		for _, item := range list {
			items = append(items, itemsOf(item)...)
		}
	} else if text := value.Str(given); strings.HasPrefix(text, "dirName:") { // its commas are its own
		return []string{text}
	} else {
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

func cutCritical(items []string) (rest []string, critical bool) {
	for _, item := range items {
		switch after, marked := strings.CutPrefix(item, "critical "); {
		case item == "critical" || item == "critical:True":
			critical = true
		case item != "critical:False" && item != "":
			rest, critical = append(rest, strings.TrimSpace(after)), critical || marked
		}
	}
	return rest, critical
}
