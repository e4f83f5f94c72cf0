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
	DaysRemaining int      `arg:"days_remaining" default:"90" doc:"Renew it when fewer days than this are left; 0 never renews."`
	Append        []string `arg:"append_certs" doc:"Certificates to put after it in the file."`
	Path          string   `arg:"path" doc:"The file's path, in place of the name."`

	BundlePassphrase string           `arg:"pkcs12_passphrase" doc:"Encrypt a pkcs12 file with this."`
	Compatible       bool             `arg:"pkcs12_encryption_compat" doc:"Do that with Triple DES and SHA-1, which old programs need."`
	FriendlyName     string           `arg:"pkcs12_friendlyname" doc:"The name of the key in a pkcs12 file: Java's alias."`
	_                args.Unsupported `arg:"managed_private_key"`
}

func certificateManaged(ctx context.Context, env state.Env, a certificateArgs) (state.Plan, error) {
	a.Name = cmp.Or(a.Path, a.Name)
	a.holdsKey = a.Encoding == pki.AsPKCS12
	if a.holdsKey && a.Mode == nil && files.Exists(a.Name) && !a.hasEncoding() {
		a.Mode = "600" // its mode was chosen for a certificate alone
	}
	current, _ := pki.ReadBundle(a.Name, a.BundlePassphrase)
	if len(current.Certificates) > 0 {
		a.Previous = current.Certificates[0]
	}
	draft, err := a.Draft(ctx, env.Env)
	if err != nil {
		return state.Plan{}, err
	}
	fault := a.fault(draft)
	if fault == "" {
		plan, err := a.keep(ctx, env, current)
		if plan.Apply == nil && plan.Preview.Status == state.Succeeded {
			plan.Preview.Comment = "Certificate " + a.Name + " is valid and up to date"
		}
		return plan, err
	}
	// A chain or a key that is amiss must show before an authority signs anything.
	if _, err := a.bundle(draft.Certificate); err != nil {
		return state.Plan{}, err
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
		wanted, err := a.bundle(issued)
		if err != nil {
			return "", err
		}
		return a.content(wanted)
	}), nil
}

// keep plans the file around a certificate that stays.
func (a certificateArgs) keep(ctx context.Context, env state.Env, current pki.Bundle) (state.Plan, error) {
	wanted, err := a.bundle(a.Previous)
	if err != nil {
		return state.Plan{}, err
	} else if wanted.Equal(current) || len(a.Append) == 0 && a.Encoding == pki.AsPEM && current.Encoding == pki.AsPEM {
		return a.manage(ctx, env, "")
	}
	content, err := a.content(wanted)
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

// bundle returns all that goes in the file with a certificate.
func (a certificateArgs) bundle(certificate *x509.Certificate) (b pki.Bundle, err error) {
	b = pki.Bundle{Encoding: a.Encoding, Certificates: []*x509.Certificate{certificate}}
	for _, path := range a.Append {
		chain, err := pki.ReadChain(path)
		if err != nil {
			return b, err
		}
		b.Certificates = append(b.Certificates, chain...)
	}
	if a.Encoding != pki.AsPKCS12 {
		return b, nil
	}
	if b.FriendlyName = a.FriendlyName; a.PublicKey != "" {
		b.Key, err = pki.ReadKey(a.PublicKey, a.Passphrase)
	} else if a.SigningCert == "" && a.SigningKey != "" {
		b.Key, err = pki.ReadKey(a.SigningKey, a.SigningPassphrase)
	}
	if err == nil && (b.Key == nil || !pki.SameKey(b.Key.Public(), certificate.PublicKey)) {
		err = errors.New("A pkcs12 file needs the certificate's private_key")
	}
	return b, err
}

// content returns the whole file. A key that shares it must outlive the certificate.
func (a certificateArgs) content(b pki.Bundle) (string, error) {
	text, err := b.Marshal(pki.Lock{Passphrase: a.BundlePassphrase, Compatible: a.Compatible})
	whole := pki.KeepingSecrets(a.Name, text)
	if !a.Encoding.IsText() && whole != text {
		return "", fmt.Errorf("%s also holds a PEM key, which would be lost in a %s file", a.Name, a.Encoding)
	}
	return whole, err
}
