// Package x509 holds the states that manage keys, certificates, signing requests and revocation lists.
package x509

import (
	"cmp"
	"context"
	"crypto"
	"fmt"
	"time"

	"natron/internal/apps/pki"
	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the x509 family.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("x509.private_key_managed", "Ensures that a file holds a private key.", keyManaged),
		plans.Define("x509.certificate_managed", "Ensures that a file holds a certificate, and renews it in time.", certificateManaged),
		plans.Define("x509.csr_managed", "Ensures that a file holds a certificate signing request.", requestManaged),
		plans.Define("x509.crl_managed", "Ensures that a file holds a revocation list, and renews it in time.", crlManaged),
		plans.Define("x509.pem_managed", "Writes PEM text to a file, in its regular form.", pemManaged),
	}
}

const fileWould, fileDone = "The file %s is set to be changed", "File %s updated"

type keyArgs struct {
	target
	pki.KeyOptions
	New       bool             `arg:"new" doc:"Make a new key on every run, as with prereq."`
	Overwrite bool             `arg:"overwrite" doc:"Replace a file that is not a readable key."`
	_         args.Unsupported `arg:"pkcs12_encryption_compat"` // a lone key under that cipher cannot be read back
}

func keyManaged(ctx context.Context, env state.Env, a keyArgs) (state.Plan, error) {
	a.holdsKey = true
	if err := a.plainOnly(); err != nil && a.Encoding != pki.AsPKCS12 {
		return state.Plan{}, fmt.Errorf("A key cannot be stored as %s", a.Encoding)
	}
	key, err := pki.ReadKey(a.Name, a.Passphrase)
	if info, found := files.Stat(a.Name); err != nil && found && info.Size > 0 && !a.Overwrite {
		return state.Plan{}, fmt.Errorf("%w. Set overwrite to replace %s", err, a.Name)
	}
	change, obtain := "New private key generated", a.Generate
	if err == nil && !a.New && a.Fits(key.Public()) {
		if _, locked := pki.ReadKey(a.Name, ""); (a.Passphrase == "" || locked != nil) && a.hasEncoding() {
			return a.manage(ctx, env, "")
		}
		change, obtain = "The same private key, stored anew", func() (crypto.Signer, error) { return key, nil }
	}
	changes := value.DictOf("new", change)
	return a.replace(env, changes, fileWould, fileDone, func(context.Context) (string, error) {
		key, err := obtain()
		if err != nil {
			return "", err
		} else if a.Encoding == pki.AsPKCS12 {
			return pki.Bundle{Encoding: a.Encoding, Key: key}.Marshal(pki.Lock{Passphrase: a.Passphrase})
		}
		block, err := a.Marshal(key)
		if err != nil {
			return "", err
		}
		return a.encode(block.Type, block.Bytes), nil
	}), nil
}

type requestArgs struct {
	target
	pki.RequestOrder
}

func requestManaged(ctx context.Context, env state.Env, a requestArgs) (state.Plan, error) {
	wanted, err := a.Issue()
	if err := cmp.Or(a.plainOnly(), err); err != nil {
		return state.Plan{}, err
	}
	changes := value.DictOf("Old", a.Name+" is not a valid csr.", "New", pki.DescribeRequest(wanted))
	if current, err := pki.ReadRequest(a.Name); err == nil {
		if pki.SameRequest(current, wanted) && a.hasEncoding() {
			return a.manage(ctx, env, "")
		}
		changes.Set("Old", pki.DescribeRequest(current))
	}
	return a.replace(env, changes, fileWould, fileDone, func(context.Context) (string, error) { return a.encode(pki.RequestBlock, wanted.Raw), nil }), nil
}

type crlArgs struct {
	target
	pki.CRLOrder
	DaysRemaining int `arg:"days_remaining" default:"30" doc:"Renew it when fewer days than this are left; 0 never renews."`
}

func crlManaged(ctx context.Context, env state.Env, a crlArgs) (state.Plan, error) {
	current, _ := pki.ReadCRL(a.Name)
	wanted, err := a.Issue(current)
	if err := cmp.Or(a.plainOnly(), err); err != nil {
		return state.Plan{}, err
	}
	changes := value.DictOf("Old", a.Name+" does not exist.", "New", pki.DescribeCRL(wanted))
	if current != nil {
		signed, err := pki.VerifyCRL(current, a.SigningCert)
		if err == nil && signed && a.Same(current, wanted) && !isDue(current.NextUpdate, a.DaysRemaining) && a.hasEncoding() {
			return a.manage(ctx, env, "")
		}
		changes.Set("Old", pki.DescribeCRL(current))
	}
	return a.replace(env, changes, fileWould, fileDone, func(context.Context) (string, error) { return a.encode(pki.CRLBlock, wanted.Raw), nil }), nil
}

func isDue(end time.Time, daysRemaining int) bool {
	return daysRemaining > 0 && time.Now().AddDate(0, 0, daysRemaining).After(end)
}

type pemArgs struct {
	target
	Text string `arg:"text,required" doc:"The PEM text, or the path of a file that has it."`
}

func pemManaged(ctx context.Context, env state.Env, a pemArgs) (state.Plan, error) {
	blocks, err := pki.ReadBlocks(a.Text, "")
	if err != nil {
		return state.Plan{}, err
	}
	return a.manage(ctx, env, pki.Encode(blocks...))
}
