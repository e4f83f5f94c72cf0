package x509

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"natron/internal/apps/pki"
	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
)

type certificateArgs struct {
	target
	pki.Order
	DaysRemaining int              `arg:"days_remaining" default:"90" doc:"Renew it when fewer days than this are left; 0 never renews."`
	Append        []string         `arg:"append_certs" doc:"Certificates to put after it in the file."`
	Path          string           `arg:"path" doc:"The file's path, in place of the name."`
	_             args.Unsupported `arg:"managed_private_key"`
}

func certificateManaged(ctx context.Context, env state.Env, a certificateArgs) (state.Plan, error) {
	a.Name = cmp.Or(a.Path, a.Name)
	a.Previous, _ = pki.ReadCertificate(a.Name)
	draft, err := a.Draft(ctx, env.Env)
	if err != nil {
		return state.Plan{}, err
	}
	fault := a.fault(draft)
	if fault == "" {
		plan, err := a.keep(ctx, env)
		if plan.Apply == nil && plan.Preview.Status == state.Succeeded {
			plan.Preview.Comment = "Certificate " + a.Name + " is valid and up to date"
		}
		return plan, err
	}
	changes := value.DictOf("Status", value.DictOf("Old", fault, "New", "Certificate is valid and up to date"))
	return a.replace(env, changes, "Certificate %s will be created", "Certificate %s is valid and up to date", func(ctx context.Context) (string, error) {
		issued, err := a.Issue(ctx, env.Env)
		if err != nil {
			return "", err
		}
		old := &value.Dict{}
		if a.Previous != nil {
			old = pki.Describe(a.Previous)
		}
		changes.Set("Certificate", value.DictOf("Old", old, "New", pki.Describe(issued)))
		return a.content(issued)
	}), nil
}

// keep plans the file around a certificate that stays.
func (a certificateArgs) keep(ctx context.Context, env state.Env) (state.Plan, error) {
	if len(a.Append) == 0 && a.hasEncoding() {
		return a.manage(ctx, env, "")
	}
	content, err := a.content(a.Previous)
	if err != nil {
		return state.Plan{}, err
	}
	return a.manage(ctx, env, content)
}

// fault says why the current certificate has to go, or returns "".
func (a certificateArgs) fault(draft pki.Draft) string {
	if a.Previous == nil && files.Exists(a.Name) {
		return a.Name + " is not a valid certificate"
	} else if a.Previous == nil {
		return a.Name + " does not exist"
	}
	switch differences := a.Differences(a.Previous, draft); {
	case !pki.SignedBy(a.Previous, draft.Signer):
		return "Certificate is not signed by private_signing_key"
	case len(differences) > 0:
		return "Certificate properties are different: " + strings.Join(differences, ", ")
	case isDue(a.Previous.NotAfter, a.DaysRemaining):
		return fmt.Sprintf("Certificate needs renewal: %d days remaining but it needs to be at least %d", time.Until(a.Previous.NotAfter)/(24*time.Hour), a.DaysRemaining)
	}
	return ""
}

// content returns the whole file. A key that shares it must outlive the certificate.
func (a certificateArgs) content(certificate *x509.Certificate) (string, error) {
	text := a.encode(pki.CertificateBlock, certificate.Raw)
	for _, other := range a.Append {
		blocks, err := pki.ReadBlocks(other, pki.CertificateBlock)
		if err != nil {
			return "", err
		}
		text += pki.Encode(blocks...)
	}
	text = pki.KeepingSecrets(a.Name, text)
	if a.Encoding.der && text != string(certificate.Raw) {
		return "", errors.New("A der file holds one certificate, and no key or further certificates")
	}
	return text, nil
}
