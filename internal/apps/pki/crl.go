package pki

import (
	"cmp"
	"crypto/rand"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/value"
)

// CRLOrder is the arguments of a revocation list.
type CRLOrder struct {
	Authority
	Revoked        []*value.Dict `arg:"revoked,keyword" doc:"Dicts of certificate or serial_number, with not_after, revocation_date and reason if wanted."`
	IncludeExpired bool          `arg:"include_expired,keyword" doc:"Also list certificates that have expired."`
	DaysValid      int           `arg:"days_valid,keyword" default:"100" doc:"How long a new list lasts."`
	Digest         string        `arg:"digest,keyword" doc:"The hash of the signature: sha256 (the default), sha384 or sha512."`
	Extensions     crlExtensions `arg:"extensions,keyword" doc:"A dict of authorityInfoAccess, cRLNumber, deltaCRLIndicator, freshestCRL, issuerAltName and issuingDistributionPoint."`
}

type crlExtensions struct {
	Number       value.Value  `arg:"cRLNumber"`
	Base         value.Value  `arg:"deltaCRLIndicator"`
	Freshest     value.Value  `arg:"freshestCRL"`
	Access       value.Value  `arg:"authorityInfoAccess"`
	IssuerNames  value.Value  `arg:"issuerAltName"`
	IssuingPoint value.Value  `arg:"issuingDistributionPoint"`
	_            args.Ignored `arg:"authorityKeyIdentifier"` // every list has it
}

// UnmarshalArg implements args.Unmarshaler.
func (e *crlExtensions) UnmarshalArg(v value.Value) error {
	var given *value.Dict
	if err := args.Convert(v, &given); err != nil {
		return err
	}
	return decodeAll(given, e)
}

func (e crlExtensions) table() []extension {
	return append(Extensions{Access: e.Access, IssuerNames: e.IssuerNames, IssuingPoint: e.IssuingPoint}.table(),
		extension{"deltaCRLIndicator", oid{2, 5, 29, 27}, e.Base, loneInteger},
		extension{"freshestCRL", oid{2, 5, 29, 46}, e.Freshest, distributionPoints(e.Freshest)})
}

// number returns a new list's number, which is the time unless the order has one or says "auto".
func (e crlExtensions) number(previous *x509.RevocationList) (*big.Int, error) {
	switch {
	case e.Number == nil:
		return big.NewInt(time.Now().UnixMicro()), nil
	case e.Number == "auto" && previous != nil && previous.Number != nil:
		return new(big.Int).Add(previous.Number, big.NewInt(1)), nil
	case e.Number == "auto":
		return big.NewInt(1), nil
	}
	number, ok := new(big.Int).SetString(value.Str(e.Number), 10)
	if !ok {
		return nil, fmt.Errorf("cRLNumber: %w", invalid(value.Str(e.Number)))
	}
	return number, nil
}

const reasons = "unspecified keyCompromise CACompromise affiliationChanged superseded cessationOfOperation certificateHold - removeFromCRL privilegeWithdrawn AACompromise"

// Issue makes the list. An entry without a date keeps that of the previous list, which may be nil.
func (o CRLOrder) Issue(previous *x509.RevocationList) (*x509.RevocationList, error) {
	key, issuer, err := o.open()
	if err != nil || issuer == nil {
		return nil, cmp.Or(err, errors.New("signing_cert must be specified"))
	}
	now := time.Now()
	template := &x509.RevocationList{ThisUpdate: now, NextUpdate: now.AddDate(0, 0, o.DaysValid)}
	if template.SignatureAlgorithm, err = signatureAlgorithm(key, o.Digest); err != nil {
		return nil, err
	} else if template.RevokedCertificateEntries, err = o.entries(previous); err != nil {
		return nil, err
	} else if template.Number, err = o.Extensions.number(previous); err != nil {
		return nil, err
	} else if template.ExtraExtensions, err = encodeExtensions(o.Extensions.table(), nil); err != nil {
		return nil, err
	}
	// Both are optional in an authority's certificate, but Go asks for them.
	issuer.KeyUsage = cmp.Or(issuer.KeyUsage, x509.KeyUsageCRLSign)
	if issuer.SubjectKeyId == nil {
		issuer.SubjectKeyId = keyID(issuer.PublicKey)
	}
	der, err := x509.CreateRevocationList(rand.Reader, template, issuer, key)
	if err != nil {
		return nil, err
	}
	return x509.ParseRevocationList(der)
}

func (o CRLOrder) entries(previous *x509.RevocationList) (entries []x509.RevocationListEntry, err error) {
	dates := map[string]time.Time{}
	for _, entry := range cmp.Or(previous, &x509.RevocationList{}).RevokedCertificateEntries {
		dates[entry.SerialNumber.String()] = entry.RevocationTime
	}
	for _, item := range o.Revoked {
		r, err := decodeRevocation(item)
		if err != nil {
			return nil, fmt.Errorf("revoked: %w", err)
		}
		entry, ends, err := r.entry()
		if err != nil {
			return nil, err
		} else if o.IncludeExpired || ends.IsZero() || ends.After(time.Now()) {
			entry.RevocationTime = cmp.Or(entry.RevocationTime, dates[entry.SerialNumber.String()], time.Now())
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

type revocation struct {
	Certificate string      `arg:"certificate"`
	Serial      value.Value `arg:"serial_number"`
	NotAfter    string      `arg:"not_after"`
	Date        string      `arg:"revocation_date"`
	Reason      string      `arg:"reason"`
	Extensions  *value.Dict `arg:"extensions"`
}

// decodeRevocation also takes the form {label: [{certificate: ...}, {reason: ...}]}.
func decodeRevocation(item *value.Dict) (r revocation, err error) {
	for _, v := range item.All() {
		if _, labelled := v.(*value.List); labelled && item.Len() == 1 {
			err = args.Convert(v, &item)
		}
	}
	err = cmp.Or(err, decodeAll(item, &r))
	return r, err
}

func (r revocation) table() []extension {
	return []extension{
		{"certificateIssuer", oid{2, 5, 29, 29}, r.Extensions.Get("certificateIssuer"), sequenceOf(generalName)},
		{"invalidityDate", oid{2, 5, 29, 24}, r.Extensions.Get("invalidityDate"), func(items []string) ([]byte, error) {
			moment, err := parseTime(strings.Join(items, ","), time.Time{})
			if err != nil {
				return nil, err
			}
			return asn1.MarshalWithParams(moment, "generalized")
		}},
	}
}

// entry also returns when the certificate ends, if that is known.
func (r revocation) entry() (entry x509.RevocationListEntry, ends time.Time, err error) {
	words, _ := cutCritical(itemsOf(cmp.Or(r.Reason, r.Extensions.Text("CRLReason"), "unspecified")))
	reason := strings.Join(words, ",")
	entry.ReasonCode = slices.IndexFunc(strings.Fields(reasons), func(known string) bool { return strings.EqualFold(known, reason) })
	if entry.ReasonCode < 0 {
		return entry, ends, fmt.Errorf("reason: %w", invalid(reason))
	} else if entry.RevocationTime, err = parseTime(r.Date, time.Time{}); err != nil {
		return entry, ends, err
	} else if entry.ExtraExtensions, err = encodeExtensions(r.table(), nil); err != nil {
		return entry, ends, err
	}
	if r.Certificate != "" {
		certificate, err := ReadCertificate(r.Certificate)
		if err != nil {
			return entry, ends, err
		}
		entry.SerialNumber = certificate.SerialNumber
		return entry, certificate.NotAfter, nil
	} else if entry.SerialNumber, err = parseSerial(r.Serial); err != nil {
		return entry, ends, err
	}
	ends, err = parseTime(r.NotAfter, time.Time{})
	return entry, ends, err
}

// Same reports whether a list revokes what one of this order does, in one issuer's name and with the same extensions.
func (o CRLOrder) Same(a, b *x509.RevocationList) bool {
	sameNumber := o.Extensions.Number == nil || o.Extensions.Number == "auto" || a.Number != nil && a.Number.Cmp(b.Number) == 0
	return sameNumber && sameName(a.Issuer, b.Issuer) && a.SignatureAlgorithm == b.SignatureAlgorithm &&
		differing(o.Extensions.table(), a.Extensions, b.Extensions) == nil &&
		slices.EqualFunc(a.RevokedCertificateEntries, b.RevokedCertificateEntries, func(x, y x509.RevocationListEntry) bool {
			return x.SerialNumber.Cmp(y.SerialNumber) == 0 && x.RevocationTime.Equal(y.RevocationTime) && x.ReasonCode == y.ReasonCode &&
				differing(revocation{}.table(), x.Extensions, y.Extensions) == nil
		})
}

// VerifyCRL reports whether the key of a certificate signed a list.
func VerifyCRL(list *x509.RevocationList, issuer string) (bool, error) {
	certificate, err := ReadCertificate(issuer)
	return err == nil && certificate.CheckSignature(list.SignatureAlgorithm, list.RawTBSRevocationList, list.Signature) == nil, err
}
