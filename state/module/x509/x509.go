// Package x509 holds the states that manage keys, certificates and signing requests.
package x509

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/file"
	"natron/state/module/plans"
)

// Functions returns the x509 family.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("x509.private_key_managed", "Ensures that a file holds a private key.", keyManaged),
		plans.Define("x509.certificate_managed", "Ensures that a file holds a certificate, and renews it in time.", certificateManaged),
		plans.Define("x509.csr_managed", "Ensures that a file holds a certificate signing request.", requestManaged),
		plans.Define("x509.pem_managed", "Writes PEM text to a file, in its regular form.", pemManaged),
	}
}

// target is the file that a state writes, with the arguments that go on to file.managed.
type target struct {
	Name     string           `arg:"name" doc:"The file's path."`
	User     value.Value      `arg:"user" doc:"The user that owns the file."`
	Group    value.Value      `arg:"group" doc:"The group that owns the file."`
	Mode     value.Value      `arg:"mode" doc:"The file's mode; 600 for a new file that holds a private key."`
	MakeDirs bool             `arg:"makedirs" doc:"Create missing parent folders."`
	DirMode  value.Value      `arg:"dir_mode" doc:"The mode of those folders."`
	Backup   value.Value      `arg:"backup" doc:"Keep a copy of a file that is replaced."`
	_        args.Ignored     `arg:"verbose|cipher|show_changes"`
	_        args.Unsupported `arg:"passphrase|encoding|private_key_passphrase|public_key_passphrase|signing_private_key_passphrase"`
}

// manage plans the file, with its content left alone if text is "".
func (t target) manage(ctx context.Context, env state.Env, text string) (state.Plan, error) {
	keywords := value.DictOf("name", t.Name, "user", t.User, "group", t.Group, "mode", t.Mode, "makedirs", t.MakeDirs,
		"dir_mode", t.DirMode, "replace", text != "", "show_changes", false)
	if text != "" {
		keywords.Set("contents", text)
	}
	if value.Truth(t.Backup) {
		keywords.Set("backup", "minion")
	}
	if t.Mode == nil && strings.Contains(text, "PRIVATE KEY") && !files.Exists(t.Name) {
		keywords.Update(value.DictOf("mode", "600", "dir_mode", cmp.Or[value.Value](t.DirMode, "755")))
	}
	functions := file.Functions()
	return functions[slices.IndexFunc(functions, func(f state.Function) bool { return f.Name == "file.managed" })].Plan(ctx, env, keywords)
}

// replace plans content that is made only when the plan is applied.
func (t target) replace(env state.Env, changes *value.Dict, what string, generate func() (string, error)) state.Plan {
	return plans.Change(changes, func(ctx context.Context) error {
		text, err := generate()
		if err != nil {
			return err
		}
		plan, err := t.manage(ctx, env, text)
		if err != nil {
			return err
		}
		result, err := plan.Run(ctx)
		if err == nil && result.Status != state.Succeeded {
			err = errors.New(result.Comment)
		}
		return err
	}, "%s %s will be created", "%s %s has been created", what, t.Name)
}

type keyArgs struct {
	target
	Algorithm string `arg:"algo" doc:"rsa (the default), ec or ed25519."`
	Bits      int    `arg:"bits|keysize" doc:"The key's size: by default 2048 for rsa and 256 for ec."`
	New       bool   `arg:"new" doc:"Make a new key on every run, as with prereq."`
	Overwrite bool   `arg:"overwrite" doc:"Replace a file that is not a readable key."`
}

// fits reports whether a key is of the kind and size that are asked for, where they are.
func (a keyArgs) fits(key crypto.Signer) bool {
	algorithm, bits := "ed25519", a.Bits
	switch public := key.Public().(type) {
	case *rsa.PublicKey:
		algorithm, bits = "rsa", public.N.BitLen()
	case *ecdsa.PublicKey:
		algorithm, bits = "ec", public.Params().BitSize
	}
	return cmp.Or(a.Algorithm, algorithm) == algorithm && cmp.Or(a.Bits, bits) == bits
}

const maxRSABits = 16384

func (a keyArgs) generate() (string, error) {
	var key any
	var err error
	curve := map[int]elliptic.Curve{0: elliptic.P256(), 256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[a.Bits]
	switch algorithm := cmp.Or(a.Algorithm, "rsa"); {
	case algorithm == "rsa" && a.Bits <= maxRSABits:
		key, err = rsa.GenerateKey(rand.Reader, cmp.Or(a.Bits, 2048))
	case algorithm == "ec" && curve != nil:
		key, err = ecdsa.GenerateKey(curve, rand.Reader)
	case algorithm == "ed25519":
		_, key, err = ed25519.GenerateKey(rand.Reader)
	default:
		err = fmt.Errorf("There is no %s key of %d bits", algorithm, a.Bits)
	}
	if err != nil {
		return "", err
	} else if rsaKey, ok := key.(*rsa.PrivateKey); ok {
		return encode(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(rsaKey)}), nil
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return encode(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

func keyManaged(ctx context.Context, env state.Env, a keyArgs) (state.Plan, error) {
	key, err := readKey(a.Name)
	if info, found := files.Stat(a.Name); err != nil && found && info.Size > 0 && !a.Overwrite {
		return state.Plan{}, fmt.Errorf("%w. Set overwrite to replace %s", err, a.Name)
	} else if err == nil && !a.New && a.fits(key) {
		return a.manage(ctx, env, "")
	}
	return a.replace(env, value.DictOf("new", "New private key generated"), "Private key", a.generate), nil
}

type pemArgs struct {
	target
	Text string `arg:"text,required" doc:"The PEM text, or the path of a file that has it."`
}

func pemManaged(ctx context.Context, env state.Env, a pemArgs) (state.Plan, error) {
	blocks, err := readPEM(a.Text)
	if err != nil {
		return state.Plan{}, err
	}
	return a.manage(ctx, env, encode(blocks...))
}
