// Package x509 holds the execution functions for keys, certificates, signing requests and revocation lists.
package x509

import (
	"context"
	"errors"

	"natron/internal/apps/pki"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// Functions returns the x509 family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("x509.get_pem_entry", "Returns the first PEM entry of a text or a file, in its regular form.", getEntry),
		job.Query("x509.get_pem_entries", "Returns the first PEM entry of each file that a glob matches.", eachFile(firstEntry)),
		job.Query("x509.read_certificate", "Describes a certificate.", readCertificate),
		job.Query("x509.read_certificates", "Describes the certificate in each file that a glob matches.", eachFile(describeCertificate)),
		job.Query("x509.read_csr", "Describes a signing request.", readRequest),
		job.Query("x509.read_crl", "Describes a revocation list.", readCRL),
		job.Query("x509.get_public_key", "Returns the public key of a key, a certificate or a request.", getPublicKey),
		job.Query("x509.get_private_key_size", "Returns a private key's size in bits.", getKeySize),
		job.Query("x509.get_signing_policy", "Returns a signing policy without its secrets.", getPolicy),
		job.Query("x509.verify_private_key", "Reports whether a private key belongs to a public key or a certificate.", verifyKey),
		job.Query("x509.verify_signature", "Reports whether a key signed a certificate.", verifySignature),
		job.Query("x509.verify_crl", "Reports whether a certificate's key signed a revocation list.", verifyCRL),
		job.Query("x509.expired", "Says whether the certificate in a file has expired.", expired),
		job.Query("x509.will_expire", "Says whether the certificate in a file expires within some days.", willExpire),
		job.Query("x509.expires", "Reports whether a certificate expires within some days.", expires),
		job.Define("x509.write_pem", "Writes a PEM entry to a file that only its owner can read.", writePEM),
		job.Define("x509.create_private_key", "Makes a private key.", createKey),
		job.Define("x509.create_certificate", "Makes a certificate, here or on a ca_server.", createCertificate),
		job.Define("x509.create_csr", "Makes a signing request.", createRequest),
		job.Define("x509.create_crl", "Makes a revocation list.", createCRL),
		job.Define("x509.sign_remote_certificate", "Signs another minion's certificate under a signing policy.", signForPeer),
	}
}

// destination is where something new goes.
type destination struct {
	Path string `arg:"path" doc:"The file to write; without one, the PEM text is returned."`
	Text bool   `arg:"text" doc:"Return the PEM text, and write no file."`
}

func (d destination) deliver(env *job.Env, text string) (value.Value, error) {
	if d.Path == "" {
		return text, nil
	} else if d.Text {
		return nil, errors.New("Either path or text must be specified, not both.")
	}
	var perms files.Perms
	if !files.Exists(d.Path) {
		perms.Mode = new(files.Mode(0o600))
	}
	return "PEM written to " + d.Path, files.WriteText(env, d.Path, text, perms)
}

type writeArgs struct {
	Text      string `arg:"text,required" doc:"The PEM text, or the path of a file that has it."`
	Path      string `arg:"path,required" doc:"The file to write."`
	Overwrite bool   `arg:"overwrite" default:"true" doc:"False keeps the private key and DH parameters that share a certificate's file."`
	Kind      string `arg:"pem_type" doc:"The type that the entry must have, such as CERTIFICATE."`
}

func writePEM(_ context.Context, env *job.Env, a writeArgs) (value.Value, error) {
	text, err := entry(a.Text, a.Kind)
	if err != nil {
		return nil, err
	} else if !a.Overwrite && a.Kind == pki.CertificateBlock {
		text = pki.KeepingSecrets(a.Path, text)
	}
	return destination{Path: a.Path}.deliver(env, text)
}

type keyArgs struct {
	destination
	pki.KeyOptions
}

func createKey(_ context.Context, env *job.Env, a keyArgs) (value.Value, error) {
	key, err := a.Generate()
	if err != nil {
		return nil, err
	}
	block, err := a.Marshal(key)
	if err != nil {
		return nil, err
	}
	return a.deliver(env, pki.Encode(block))
}

type certificateArgs struct {
	destination
	Overwrite bool `arg:"overwrite" default:"true" doc:"False keeps the private key and DH parameters that share the file."`
	TestRun   bool `arg:"testrun,keyword" doc:"Only describe the certificate."`
	pki.Order
}

func createCertificate(ctx context.Context, env *job.Env, a certificateArgs) (value.Value, error) {
	if a.TestRun {
		draft, err := a.Draft(ctx, env)
		if err != nil {
			return nil, err
		}
		details := pki.Describe(draft.Certificate)
		details.Set("Issuer Public Key", pki.PublicPEM(draft.Signer))
		return details, nil
	}
	certificate, err := a.Issue(ctx, env)
	if err != nil {
		return nil, err
	}
	text := pki.PEM(pki.CertificateBlock, certificate.Raw)
	if !a.Overwrite {
		text = pki.KeepingSecrets(a.Path, text)
	}
	return a.deliver(env, text)
}

type requestArgs struct {
	destination
	pki.RequestOrder
}

func createRequest(_ context.Context, env *job.Env, a requestArgs) (value.Value, error) {
	request, err := a.Issue()
	if err != nil {
		return nil, err
	}
	return a.deliver(env, pki.PEM(pki.RequestBlock, request.Raw))
}

type crlArgs struct {
	destination
	pki.CRLOrder
}

func createCRL(_ context.Context, env *job.Env, a crlArgs) (value.Value, error) {
	list, err := a.Issue(nil)
	if err != nil {
		return nil, err
	}
	return a.deliver(env, pki.PEM(pki.CRLBlock, list.Raw))
}

type peerArgs struct {
	Application *value.Dict `arg:"argdic,required" doc:"The certificate's arguments, with signing_policy."`
	TestRun     bool        `arg:"testrun" doc:"Return a draft that lacks the authority's signature."`
}

func signForPeer(ctx context.Context, env *job.Env, a peerArgs) (value.Value, error) {
	return pki.SignForPeer(ctx, env, a.Application, a.TestRun)
}
