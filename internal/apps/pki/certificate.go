package pki

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// Profile is what a certificate and a request for one share.
type Profile struct {
	Subject
	Extensions
	Digest string       `arg:"algorithm|digest,keyword" doc:"The hash of the signature: sha256 (the default), sha384 or sha512."`
	_      args.Ignored `arg:"version|serial_bits,keyword"`
}

// Application is all that a minion may ask of another one's certificate authority.
type Application struct {
	Profile
	Policy    string `arg:"signing_policy,keyword" doc:"The entry of x509_signing_policies whose arguments replace these."`
	PublicKey string `arg:"public_key|private_key,keyword" doc:"The key to certify; by default the signing key."`
	Request   string `arg:"csr,keyword" doc:"A request that gives the key, and the names and extensions that are not set."`
	DaysValid int    `arg:"days_valid,keyword" doc:"How long a new certificate lasts; 365 days by default."`
	NotBefore string `arg:"not_before,keyword" doc:"When it starts, as 2030-01-31 12:00:00 in UTC."`
	NotAfter  string `arg:"not_after,keyword" doc:"When it ends, in place of days_valid."`
}

// Authority is who signs.
type Authority struct {
	SigningKey        string `arg:"signing_private_key,keyword" doc:"The key that signs, as a path or PEM text."`
	SigningPassphrase string `arg:"signing_private_key_passphrase,keyword" doc:"The passphrase of that key."`
	SigningCert       string `arg:"signing_cert,keyword" doc:"The issuer's certificate; without one a certificate signs itself."`
}

// open returns the key, and the certificate if there is one.
func (a Authority) open() (crypto.Signer, *x509.Certificate, error) {
	if a.SigningKey == "" {
		return nil, nil, errors.New("signing_private_key must be specified")
	}
	key, err := ReadKey(a.SigningKey, a.SigningPassphrase)
	if err != nil || a.SigningCert == "" {
		return key, nil, err
	}
	certificate, err := ReadCertificate(a.SigningCert)
	if err == nil && !SameKey(key.Public(), certificate.PublicKey) {
		err = errors.New("signing_private_key does not match signing_cert")
	}
	return key, certificate, err
}

// Order is the arguments of a certificate.
type Order struct {
	Application
	Authority
	Passphrase string      `arg:"public_key_passphrase|private_key_passphrase,keyword" doc:"The passphrase of the key to certify."`
	Server     string      `arg:"ca_server,keyword" doc:"The minion that signs, under its signing_policy."`
	Serial     value.Value `arg:"serial_number,keyword" doc:"The serial number, as a number or in hex; random by default."`
	CopyPath   string      `arg:"copypath,keyword" doc:"A folder for a copy of each certificate, named by its serial number."`
	PrependCN  bool        `arg:"prepend_cn,keyword" doc:"Start the name of the copy with the common name."`

	// Previous is the certificate that is being renewed, if any. The new one keeps the spelling of
	// its name and its key identifier, by which the certificates that it has signed refer to it.
	Previous *x509.Certificate
}

// Draft is what a certificate would be, without the issuer's signature.
type Draft struct {
	Certificate *x509.Certificate
	Signer      crypto.PublicKey
	Algorithm   string
}

// Draft works out the certificate, and writes nothing.
func (o Order) Draft(ctx context.Context, env *job.Env) (Draft, error) {
	if o.Server != "" {
		return o.draftRemotely(ctx, env)
	} else if err := o.applyPolicy(ctx, env); err != nil {
		return Draft{}, err
	}
	return o.draft()
}

// Issue makes the certificate.
func (o Order) Issue(ctx context.Context, env *job.Env) (*x509.Certificate, error) {
	if o.Server != "" {
		return o.issueRemotely(ctx, env)
	} else if err := o.applyPolicy(ctx, env); err != nil {
		return nil, err
	}
	return o.issue(env)
}

// Differences names what a certificate has otherwise than the order and its draft.
func (o Order) Differences(current *x509.Certificate, draft Draft) []string {
	wanted := draft.Certificate
	names := differingExtensions(current.Extensions, wanted.Extensions)
	for name, same := range map[string]bool{
		"Subject":             sameName(current.Subject, wanted.Subject),
		"Issuer":              sameName(current.Issuer, wanted.Issuer),
		"Public Key":          SameKey(current.PublicKey, wanted.PublicKey),
		"Signature Algorithm": current.SignatureAlgorithm.String() == draft.Algorithm,
		"Serial Number":       o.Serial == nil || current.SerialNumber.Cmp(wanted.SerialNumber) == 0,
	} {
		if !same {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (o Order) draft() (Draft, error) {
	key, issuer, template, err := o.prepare()
	if err != nil {
		return Draft{}, err
	}
	algorithm := template.SignatureAlgorithm
	template.SignatureAlgorithm = x509.PureEd25519
	_, throwaway, _ := ed25519.GenerateKey(nil) // The system's random source does not fail.
	certificate, err := sign(template, &x509.Certificate{RawSubject: issuer.RawSubject, SubjectKeyId: issuer.SubjectKeyId}, throwaway)
	return Draft{certificate, key.Public(), algorithm.String()}, err
}

func (o Order) issue(env *job.Env) (*x509.Certificate, error) {
	key, issuer, template, err := o.prepare()
	if err != nil {
		return nil, err
	}
	certificate, err := sign(template, issuer, key)
	if err != nil || o.CopyPath == "" {
		return certificate, err
	}
	name := colonHex(certificate.SerialNumber.Bytes()) + ".crt"
	if o.PrependCN {
		name = strings.ReplaceAll(certificate.Subject.CommonName, "/", "_") + "-" + name
	}
	return certificate, files.WriteText(env, filepath.Join(o.CopyPath, name), PEM(CertificateBlock, certificate.Raw), files.Perms{})
}

func sign(template, issuer *x509.Certificate, key crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, template.PublicKey, key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

// prepare reads everything that the order names.
func (o Order) prepare() (key crypto.Signer, issuer, template *x509.Certificate, err error) {
	if key, issuer, err = o.open(); err != nil {
		return nil, nil, nil, err
	}
	request := &x509.CertificateRequest{PublicKey: key.Public()}
	if o.Request != "" {
		request, err = ReadRequest(o.Request)
	} else if o.PublicKey != "" {
		request.PublicKey, err = ReadPublicKey(o.PublicKey, o.Passphrase)
	}
	if err != nil {
		return nil, nil, nil, err
	} else if issuer == nil && !SameKey(key.Public(), request.PublicKey) {
		return nil, nil, nil, errors.New("signing_cert must be specified to certify another key than signing_private_key")
	}
	template = &x509.Certificate{PublicKey: request.PublicKey}
	if template.SignatureAlgorithm, err = signatureAlgorithm(key, o.Digest); err != nil {
		return nil, nil, nil, err
	}
	err = cmp.Or(o.setValidity(template), o.setContent(template, request), o.setKeyID(template))
	return key, cmp.Or(issuer, template), template, err
}

func (o Order) setValidity(c *x509.Certificate) (err error) {
	if c.NotBefore, err = parseTime(o.NotBefore, time.Now()); err != nil {
		return err
	} else if c.NotAfter, err = parseTime(o.NotAfter, time.Now().AddDate(0, 0, cmp.Or(o.DaysValid, 365))); err != nil {
		return err
	} else if o.Serial != nil {
		c.SerialNumber, err = parseSerial(o.Serial)
	}
	return err
}

func (o Order) setContent(c *x509.Certificate, request *x509.CertificateRequest) (err error) {
	if c.RawSubject, err = o.Subject.encode(request.Subject.Names); err != nil {
		return err
	} else if o.Previous != nil && sameName(o.Previous.Subject, decodeName(c.RawSubject)) {
		c.RawSubject = o.Previous.RawSubject
	}
	c.ExtraExtensions, err = o.Extensions.encode(request.Extensions)
	return err
}

func (o Order) setKeyID(c *x509.Certificate) (err error) {
	switch {
	case o.KeyID != "" && o.KeyID != "hash":
		if c.SubjectKeyId, err = hex.DecodeString(strings.ReplaceAll(o.KeyID, ":", "")); err != nil {
			return fmt.Errorf("subjectKeyIdentifier: %w", invalid(o.KeyID))
		}
	case o.Previous != nil && o.Previous.SubjectKeyId != nil && SameKey(o.Previous.PublicKey, c.PublicKey):
		c.SubjectKeyId = o.Previous.SubjectKeyId
	default:
		c.SubjectKeyId = keyID(c.PublicKey)
	}
	return nil
}

func parseTime(text string, fallback time.Time) (time.Time, error) {
	if text == "" {
		return fallback, nil
	}
	moment, err := time.Parse(time.DateTime, text)
	if err != nil {
		err = fmt.Errorf("'%s' is not a time such as 2030-01-31 12:00:00", text)
	}
	return moment, err
}

func parseSerial(given value.Value) (*big.Int, error) {
	base := 10
	if _, isText := given.(string); isText {
		base = 16
	}
	serial, ok := new(big.Int).SetString(strings.ReplaceAll(value.Str(given), ":", ""), base)
	if !ok {
		return nil, fmt.Errorf("serial_number: %w", invalid(value.Str(given)))
	}
	return serial, nil
}

// RequestOrder is the arguments of a signing request.
type RequestOrder struct {
	Profile
	Key        string `arg:"private_key|public_key,keyword" doc:"The private key, as a path or PEM text."`
	Passphrase string `arg:"private_key_passphrase|public_key_passphrase,keyword" doc:"The passphrase of the key."`
}

// Issue makes the request.
func (o RequestOrder) Issue() (*x509.CertificateRequest, error) {
	if o.Key == "" {
		return nil, errors.New("private_key is required")
	}
	key, err := ReadKey(o.Key, o.Passphrase)
	if err != nil {
		return nil, err
	}
	var template x509.CertificateRequest
	if template.SignatureAlgorithm, err = signatureAlgorithm(key, o.Digest); err != nil {
		return nil, err
	} else if template.RawSubject, err = o.Subject.encode(nil); err != nil {
		return nil, err
	} else if template.ExtraExtensions, err = o.Extensions.encode(nil); err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificateRequest(rand.Reader, &template, key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificateRequest(der)
}

// SameRequest reports whether two requests ask for the same.
func SameRequest(a, b *x509.CertificateRequest) bool {
	return sameName(a.Subject, b.Subject) && SameKey(a.PublicKey, b.PublicKey) && a.SignatureAlgorithm == b.SignatureAlgorithm &&
		len(differingExtensions(a.Extensions, b.Extensions)) == 0
}
