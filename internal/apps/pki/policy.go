package pki

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
)

// Policy returns a copy of an entry of x509_signing_policies, from the pillar or the configuration.
func Policy(ctx context.Context, env *job.Env, name string) (*value.Dict, error) {
	const key = "x509_signing_policies"
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	for _, policies := range []*value.Dict{pillar.Dict(key), env.Config.Dict(key)} {
		if entry := policies.Get(name); value.Truth(entry) {
			var policy *value.Dict
			err := args.Convert(value.Clone(entry), &policy)
			return policy, err
		}
	}
	return nil, fmt.Errorf("Signing policy %s does not exist.", name)
}

func (o *Order) applyPolicy(ctx context.Context, env *job.Env) error {
	if o.Policy == "" {
		return nil
	}
	policy, err := Policy(ctx, env, o.Policy)
	if err != nil {
		return err
	}
	return o.override(policy)
}

// override sets a policy's arguments, and clears those that would get round them.
func (o *Order) override(policy *value.Dict) error {
	if policy.Has("subject") {
		o.Subject = Subject{}
	}
	if policy.Has("days_valid") {
		o.NotBefore, o.NotAfter = "", ""
	}
	if err := decodeAll(policy.Without("minions"), o); err != nil {
		return fmt.Errorf("Signing policy %s: %w", o.Policy, err)
	}
	return nil
}

// decodeAll sets the fields that keywords name, and leaves the others as they are.
func decodeAll[T any](keywords *value.Dict, into *T) error {
	return args.SpecOf[T]()().DecodeAll(args.Call{Keywords: keywords}, into)
}

// application returns what goes to the authority: no private key, passphrase or path.
func (o Order) application() (*value.Dict, error) {
	if o.Policy == "" {
		return nil, errors.New("signing_policy must be specified if ca_server is.")
	} else if o.Serial != nil {
		return nil, errors.New("serial_number is for the ca_server to choose")
	}
	sent := value.DictOf("signing_policy", o.Policy, "subject", o.Whole, "digest", o.Digest, "subjectKeyIdentifier", o.KeyID,
		"days_valid", o.DaysValid, "not_before", o.NotBefore, "not_after", o.NotAfter)
	for _, a := range o.attributes() {
		if a.texts != nil {
			sent.Set(a.name, value.ListFrom(a.texts))
		}
	}
	for _, x := range o.table() {
		if x.given != nil {
			sent.Set(x.name, x.given)
		}
	}
	if o.Request != "" {
		request, err := ReadRequest(o.Request)
		if err != nil {
			return nil, err
		}
		sent.Set("csr", PEM(RequestBlock, request.Raw))
		return sent, nil
	} else if o.PublicKey == "" {
		return nil, errors.New("public_key, private_key or csr must be specified if ca_server is.")
	}
	key, err := ReadPublicKey(o.PublicKey, o.Passphrase)
	sent.Set("public_key", PublicPEM(key))
	return sent, err
}

// askPeer runs a function on one minion, and returns its result.
func askPeer(ctx context.Context, env *job.Env, id, target, function string, call args.Call) (value.Value, error) {
	request := value.DictOf("tgt", target, "tgt_type", "compound", "fun", function, "arg", call.List(), "timeout", 30)
	answer, err := env.Ask(ctx, "publish.publish", request)
	if err != nil {
		return nil, err
	}
	byMinion, _ := answer.(*value.Dict)
	return byMinion.Dict(id).Get("ret"), nil
}

func (o Order) askServer(ctx context.Context, env *job.Env, draft bool) (*value.Dict, error) {
	application, err := o.application()
	if err != nil {
		return nil, err
	}
	answer, err := askPeer(ctx, env, o.Server, "L@"+o.Server, "x509.sign_remote_certificate", args.Of(application).With("testrun", draft))
	reply, ok := answer.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("ca_server %s: %s", o.Server, value.Str(cmp.Or[value.Value](answer, "it did not respond")))
	} else if err == nil && !IsPEM(reply.Text("certificate")) {
		err = fmt.Errorf("ca_server %s sent no certificate", o.Server)
	}
	return reply, err
}

func (o Order) draftRemotely(ctx context.Context, env *job.Env) (draft Draft, err error) {
	reply, err := o.askServer(ctx, env, true)
	if err != nil {
		return Draft{}, err
	} else if draft.Certificate, err = ReadCertificate(reply.Text("certificate")); err != nil {
		return Draft{}, err
	}
	draft.Algorithm = reply.Text("algorithm")
	blocks, err := parseBlocks(reply.Text("signer"), "the answer of "+o.Server, publicKeyBlock)
	if err != nil {
		return Draft{}, err
	}
	draft.Signer, err = x509.ParsePKIXPublicKey(blocks[0].Bytes)
	return draft, err
}

func (o Order) issueRemotely(ctx context.Context, env *job.Env) (*x509.Certificate, error) {
	reply, err := o.askServer(ctx, env, false)
	if err != nil {
		return nil, err
	}
	return ReadCertificate(reply.Text("certificate"))
}

// SignForPeer is the authority's side: it answers the application of the minion that published the job.
func SignForPeer(ctx context.Context, env *job.Env, application *value.Dict, onlyDraft bool) (*value.Dict, error) {
	var o Order
	if err := decodeAll(application, &o.Application); err != nil {
		return nil, err
	} else if !IsPEM(cmp.Or(o.Request, o.PublicKey)) {
		return nil, errors.New("public_key or csr must be PEM text")
	}
	policy, err := Policy(ctx, env, o.Policy)
	if err != nil {
		return nil, err
	} else if err := cmp.Or(admit(ctx, env, o.Policy, policy), o.override(policy)); err != nil {
		return nil, err
	}
	draft, err := o.draft()
	if err != nil {
		return nil, err
	}
	certificate := draft.Certificate
	if certificate.IsCA && !grantsAuthority(policy) {
		return nil, fmt.Errorf("Signing policy %s does not set basicConstraints, so it cannot make an authority", o.Policy)
	} else if !onlyDraft {
		if certificate, err = o.issue(env); err != nil {
			return nil, err
		}
	}
	return value.DictOf("certificate", PEM(CertificateBlock, certificate.Raw), "signer", PublicPEM(draft.Signer), "algorithm", draft.Algorithm), nil
}

func grantsAuthority(policy *value.Dict) bool {
	var own Order
	return own.override(policy) == nil && value.Truth(own.Constraints)
}

// admit refuses a minion that the policy's target does not match.
func admit(ctx context.Context, env *job.Env, name string, policy *value.Dict) (err error) {
	if !policy.Has("minions") {
		return nil
	}
	id, isPeer := strings.CutPrefix(env.User, "peer:")
	if !isPeer {
		return errors.New("minion sending this request could not be identified")
	}
	var matches value.Value
	if target := policy.Text("minions"); strings.Contains(target, "@") {
		// The master matches the target too, so the minion's own word is not enough.
		matches, err = askPeer(ctx, env, id, "L@"+id+" and ( "+target+" )", "match.compound", args.Of(target))
	} else {
		matches = glob.Match(target, id)
	}
	if err == nil && matches != true {
		err = fmt.Errorf("%s not permitted to use signing policy %s", id, name)
	}
	return err
}
