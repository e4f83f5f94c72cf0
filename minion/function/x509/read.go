package x509

import (
	"cmp"
	"context"
	"strings"
	"time"

	"natron/internal/apps/pki"
	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

func entry(textOrPath, kind string) (string, error) {
	blocks, err := pki.ReadBlocks(textOrPath, strings.TrimPrefix(kind, "(?:RSA )?")) // as Salt's own callers spell a key
	if err != nil {
		return "", err
	}
	return pki.Encode(blocks[0]), nil
}

type entryArgs struct {
	Text string `arg:"text,required" doc:"The PEM text, or the path of a file that has it."`
	Kind string `arg:"pem_type" doc:"The type that the entry must have, such as CERTIFICATE."`
}

func getEntry(_ context.Context, _ *job.Env, a entryArgs) (value.Value, error) {
	return entry(a.Text, a.Kind)
}

func firstEntry(path string) (value.Value, error) { return entry(path, "") }

func describeCertificate(textOrPath string) (value.Value, error) {
	certificate, err := pki.ReadCertificate(textOrPath)
	if err != nil {
		return nil, err
	}
	return pki.Describe(certificate), nil
}

type globArgs struct {
	Pattern string `arg:"glob_path,required" doc:"A glob of absolute paths."`
}

// eachFile passes over the files that hold something else.
func eachFile(read func(path string) (value.Value, error)) func(context.Context, *job.Env, globArgs) (value.Value, error) {
	return func(_ context.Context, _ *job.Env, a globArgs) (value.Value, error) {
		byPath := &value.Dict{}
		for _, path := range glob.Paths(a.Pattern) {
			if found, err := read(path); err == nil {
				byPath.Set(path, found)
			}
		}
		return byPath, nil
	}
}

type oneCertificate struct {
	Certificate string `arg:"certificate,required" doc:"The certificate, as a path or PEM text."`
}

func readCertificate(_ context.Context, _ *job.Env, a oneCertificate) (value.Value, error) {
	return describeCertificate(a.Certificate)
}

type oneRequest struct {
	Request string `arg:"csr,required" doc:"The request, as a path or PEM text."`
}

func readRequest(_ context.Context, _ *job.Env, a oneRequest) (value.Value, error) {
	request, err := pki.ReadRequest(a.Request)
	if err != nil {
		return nil, err
	}
	return pki.DescribeRequest(request), nil
}

type oneCRL struct {
	List string `arg:"crl,required" doc:"The revocation list, as a path or PEM text."`
}

func readCRL(_ context.Context, _ *job.Env, a oneCRL) (value.Value, error) {
	list, err := pki.ReadCRL(a.List)
	if err != nil {
		return nil, err
	}
	return pki.DescribeCRL(list), nil
}

type oneKey struct {
	Key        string `arg:"key|private_key,required" doc:"The key, as a path or PEM text."`
	Passphrase string `arg:"passphrase" doc:"The passphrase of a private key."`
}

func getPublicKey(_ context.Context, _ *job.Env, a oneKey) (value.Value, error) {
	key, err := pki.ReadPublicKey(a.Key, a.Passphrase)
	return pki.PublicPEM(key), err
}

func getKeySize(_ context.Context, _ *job.Env, a oneKey) (value.Value, error) {
	key, err := pki.ReadKey(a.Key, a.Passphrase)
	if err != nil {
		return nil, err
	}
	_, bits := pki.Measure(key.Public())
	return bits, nil
}

type policyArgs struct {
	Name string           `arg:"signing_policy_name|signing_policy,required" doc:"The policy."`
	_    args.Unsupported `arg:"ca_server"`
}

func getPolicy(ctx context.Context, env *job.Env, a policyArgs) (value.Value, error) {
	policy, err := pki.Policy(ctx, env, a.Name)
	if err == nil && policy.Has("signing_cert") {
		var text string
		text, err = entry(policy.Text("signing_cert"), pki.CertificateBlock)
		policy.Set("signing_cert", text)
	}
	return policy.Without("signing_private_key", "signing_private_key_passphrase"), err
}

type pairArgs struct {
	Private    string `arg:"private_key,required" doc:"The private key, as a path or PEM text."`
	Public     string `arg:"public_key,required" doc:"The public key, a certificate or a request."`
	Passphrase string `arg:"passphrase" doc:"The passphrase of the private key."`
}

func verifyKey(_ context.Context, _ *job.Env, a pairArgs) (value.Value, error) {
	private, err := pki.ReadKey(a.Private, a.Passphrase)
	if err != nil {
		return nil, err
	}
	public, err := pki.ReadPublicKey(a.Public, "")
	return pki.SameKey(private.Public(), public), err
}

type signatureArgs struct {
	oneCertificate
	Key        string `arg:"signing_pub_key" doc:"The issuer's key or certificate; by default the certificate's own."`
	Passphrase string `arg:"signing_pub_key_passphrase" doc:"The passphrase of a private key."`
}

func verifySignature(_ context.Context, _ *job.Env, a signatureArgs) (value.Value, error) {
	certificate, err := pki.ReadCertificate(a.Certificate)
	if err != nil {
		return nil, err
	}
	key, err := pki.ReadPublicKey(cmp.Or(a.Key, a.Certificate), a.Passphrase)
	return pki.SignedBy(certificate, key), err
}

type verifyCRLArgs struct {
	oneCRL
	Issuer string `arg:"cert,required" doc:"The issuer's certificate."`
}

func verifyCRL(_ context.Context, _ *job.Env, a verifyCRLArgs) (value.Value, error) {
	list, err := pki.ReadCRL(a.List)
	if err != nil {
		return nil, err
	}
	return pki.VerifyCRL(list, a.Issuer)
}

type expiryArgs struct {
	oneCertificate
	Days int `arg:"days" doc:"How many days to look ahead."`
}

func (a expiryArgs) check() (commonName string, due bool, err error) {
	certificate, err := pki.ReadCertificate(a.Certificate)
	if err != nil {
		return "", false, err
	}
	return certificate.Subject.CommonName, !certificate.NotAfter.After(time.Now().AddDate(0, 0, a.Days)), nil
}

func expires(_ context.Context, _ *job.Env, a expiryArgs) (value.Value, error) {
	_, due, err := a.check()
	return due, err
}

func expired(_ context.Context, _ *job.Env, a oneCertificate) (value.Value, error) {
	if !files.IsFile(a.Certificate) {
		return &value.Dict{}, nil
	}
	name, due, err := expiryArgs{oneCertificate: a}.check()
	return value.DictOf("path", a.Certificate, "cn", name, "expired", due), err
}

func willExpire(_ context.Context, _ *job.Env, a expiryArgs) (value.Value, error) {
	if !files.IsFile(a.Certificate) {
		return &value.Dict{}, nil
	}
	name, due, err := a.check()
	return value.DictOf("path", a.Certificate, "check_days", a.Days, "cn", name, "will_expire", due), err
}
