package x509

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
)

type certificateArgs struct {
	target
	profile
	SigningKey    string           `arg:"signing_private_key" doc:"The key that signs, as a path or PEM text."`
	SigningCert   string           `arg:"signing_cert" doc:"The issuer's certificate; without one the certificate signs itself."`
	PublicKey     string           `arg:"public_key|private_key" doc:"The key to certify; by default the signing key."`
	Request       string           `arg:"csr" doc:"A request that gives the key, and the subject and names unless they are set."`
	DaysValid     int              `arg:"days_valid" default:"365" doc:"How long a new certificate lasts."`
	DaysRemaining int              `arg:"days_remaining" default:"90" doc:"Renew it when fewer days than this are left; 0 never renews."`
	Append        []string         `arg:"append_certs" doc:"Certificates to put after it in the file."`
	_             args.Unsupported `arg:"ca_server|signing_policy|managed_private_key|copypath|prepend_cn|serial_number|not_before|not_after"`
}

// subjectKey returns the key to certify, and completes the template from a request.
func (a certificateArgs) subjectKey(template *x509.Certificate) (crypto.PublicKey, error) {
	if a.Request == "" {
		return readPublicKey(cmp.Or(a.PublicKey, a.SigningKey))
	}
	request, err := readRequest(a.Request)
	if err != nil {
		return nil, err
	}
	if template.Subject.String() == "" {
		template.RawSubject = request.RawSubject
	}
	if len(a.AltNames) == 0 {
		template.DNSNames, template.IPAddresses, template.EmailAddresses, template.URIs = request.DNSNames, request.IPAddresses, request.EmailAddresses, request.URIs
	}
	return request.PublicKey, nil
}

// issue signs a new certificate, and returns it with a holder of the key that signed it.
func (a certificateArgs) issue() (issued, issuer *x509.Certificate, err error) {
	if a.SigningKey == "" {
		return nil, nil, errors.New("signing_private_key must be specified")
	}
	signer, err := readKey(a.SigningKey)
	if err != nil {
		return nil, nil, err
	}
	template, err := a.template(signer)
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.NotAfter = time.Now(), time.Now().AddDate(0, 0, a.DaysValid)
	public, err := a.subjectKey(template)
	if issuer = template; err == nil && a.SigningCert != "" {
		issuer, err = readCertificate(a.SigningCert)
	}
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, public, signer)
	if err != nil {
		return nil, nil, err
	}
	issued, err = x509.ParseCertificate(der)
	return issued, &x509.Certificate{PublicKey: signer.Public()}, err
}

func properties(c *x509.Certificate) string {
	return fmt.Sprint(c.Subject, "|", c.Issuer, hex.EncodeToString(c.RawSubjectPublicKeyInfo), c.DNSNames, c.IPAddresses, c.EmailAddresses, c.URIs,
		c.IsCA, max(c.MaxPathLen, 0), c.MaxPathLenZero, int(c.KeyUsage), c.ExtKeyUsage, c.SignatureAlgorithm)
}

// fault says why the current certificate has to go, or returns "".
func (a certificateArgs) fault(current, wanted, issuer *x509.Certificate) string {
	switch {
	case current == nil:
		return a.Name + " does not exist, or is not a certificate"
	case properties(current) != properties(wanted):
		return "Certificate properties are different"
	case issuer.CheckSignature(current.SignatureAlgorithm, current.RawTBSCertificate, current.Signature) != nil:
		return "Certificate was signed by another key"
	case a.DaysRemaining > 0 && time.Now().AddDate(0, 0, a.DaysRemaining).After(current.NotAfter):
		return fmt.Sprintf("Certificate needs renewal: %d days remaining but it needs to be at least %d", time.Until(current.NotAfter)/(24*time.Hour), a.DaysRemaining)
	}
	return ""
}

func certificateManaged(ctx context.Context, env state.Env, a certificateArgs) (state.Plan, error) {
	wanted, issuer, err := a.issue()
	if err != nil {
		return state.Plan{}, err
	}
	var chain []*pem.Block
	for _, other := range a.Append {
		blocks, err := readPEM(other)
		if err != nil {
			return state.Plan{}, err
		}
		chain = append(chain, slices.DeleteFunc(blocks, func(b *pem.Block) bool { return b.Type != "CERTIFICATE" })...)
	}
	// A key that shares the file must outlive the certificate.
	held, _ := readPEM(a.Name)
	keys := slices.DeleteFunc(held, func(b *pem.Block) bool { return !strings.HasSuffix(b.Type, "PRIVATE KEY") })
	text := func(c *x509.Certificate) string {
		return encode(slices.Concat(keys, []*pem.Block{{Type: "CERTIFICATE", Bytes: c.Raw}}, chain)...)
	}
	current, _ := readCertificate(a.Name)
	if fault := a.fault(current, wanted, issuer); fault != "" {
		changes := value.DictOf("Status", value.DictOf("Old", fault, "New", "Certificate is valid and up to date"))
		return a.replace(env, changes, "Certificate", func() (string, error) { return text(wanted), nil }), nil
	}
	return a.manage(ctx, env, text(current))
}

type requestArgs struct {
	target
	profile
	Key string `arg:"private_key,required" doc:"The key to certify, as a path or PEM text."`
}

// request signs a new request. Only the making of a certificate encodes the extensions.
func (a requestArgs) request() (*x509.CertificateRequest, error) {
	model, _, err := certificateArgs{profile: a.profile, SigningKey: a.Key}.issue()
	key, unread := readKey(a.Key)
	if err = cmp.Or(err, unread); err != nil {
		return nil, err
	}
	template := &x509.CertificateRequest{RawSubject: model.RawSubject, SignatureAlgorithm: model.SignatureAlgorithm, ExtraExtensions: model.Extensions}
	der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificateRequest(der)
}

func requestManaged(ctx context.Context, env state.Env, a requestArgs) (state.Plan, error) {
	wanted, err := a.request()
	if err != nil {
		return state.Plan{}, err
	}
	if current, err := readRequest(a.Name); err == nil && bytes.Equal(current.RawTBSCertificateRequest, wanted.RawTBSCertificateRequest) {
		return a.manage(ctx, env, "")
	}
	return a.replace(env, value.DictOf("New", value.DictOf("Subject", wanted.Subject.String())), "Request", func() (string, error) {
		return encode(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: wanted.Raw}), nil
	}), nil
}
