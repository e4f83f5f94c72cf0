package apps

import (
	"strings"
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

func TestX509(t *testing.T) {
	rig.NeedsProgram(t, "openssl")
	t.Parallel()
	d := t.TempDir()
	signed := "name: @/web.crt, csr: @/web.csr, signing_private_key: @/ca.key, signing_cert: @/ca.crt, extendedKeyUsage: serverAuth, "
	const listed = "name: $W/l, signing_private_key: @/ca.key, signing_cert: @/ca.crt, "
	const chained = "name: $W/c, private_key: @/web.key, signing_private_key: @/ca.key, signing_cert: @/ca.crt, append_certs: [@/ca.crt], CN: web, "
	const leaf = "openssl x509 -req -in @/web.csr -CA @/ca.crt -CAkey @/ca.key -days 400 -out leaf; cp leaf c"
	rows := []contract.Row{
		{Function: "x509.private_key_managed", Args: "name: @/ca.key", Secret: "PRIVATE KEY", Verify: "openssl rsa -check -in @/ca.key; test $(stat -c %a @/ca.key) = 600"},
		{Function: "x509.private_key_managed", Args: "name: @/web.key, algo: ec"},
		{Function: "x509.private_key_managed", Args: "name: $W/f", Setup: "echo precious >f", Fails: "Set overwrite"},
		{Function: "x509.certificate_managed", Args: "name: @/ca.crt, signing_private_key: @/ca.key, CN: ca, Email: a@b.example, basicConstraints: 'critical CA:true', keyUsage: 'critical cRLSign, keyCertSign'"},
		{Function: "x509.csr_managed", Args: "name: @/web.csr, private_key: @/web.key, CN: web, subjectAltName: 'DNS:web.example, IP:10.0.0.1'", Verify: "openssl req -verify -in @/web.csr"},
		{Function: "x509.certificate_managed", Args: signed + "days_valid: 10, days_remaining: 5", Verify: "openssl verify -purpose sslserver -verify_hostname web.example -CAfile @/ca.crt @/web.crt"},
		{Function: "x509.certificate_managed", Args: signed + "append_certs: [@/ca.crt]", Shows: "needs renewal", Verify: "test $(grep -c BEGIN @/web.crt) = 2"},
		{Function: "x509.private_key_managed", Args: "name: $W/k, passphrase: a-secret, algo: ec", Secret: "a-secret", Verify: "grep ENCRYPTED k; openssl pkey -in k -passin pass:a-secret"},
		{Function: "x509.private_key_managed", Args: "name: $W/k, passphrase: new", Setup: "cp @/ca.key k", Shows: "The same",
			Verify: "grep ENCRYPTED k; openssl rsa -traditional -in k -passin pass:new | cmp - @/ca.key"},
		{Function: "x509.private_key_managed", Args: "name: $W/k, passphrase: wrong", Setup: "openssl pkey -in @/ca.key -aes128 -passout pass:right -out k", Fails: "cannot decrypt"},
		{Function: "x509.private_key_managed", Args: "name: $W/k, algo: ed25519, encoding: der", Verify: "openssl pkey -inform der -in k; test $(stat -c %a k) = 600"},
		{Function: "x509.certificate_managed", Args: "name: $W/c, encoding: der, subject: 'CN=a\\,b,O=Shop', serial_number: '0A:0B', not_after: '2060-01-02 03:04:05', copypath: $W, prepend_cn: true, " +
			"signing_private_key: $W/k, signing_private_key_passphrase: pass", Setup: "openssl rsa -traditional -in @/ca.key -aes128 -passout pass:pass -out k",
			Verify: `ls a,b-0A:0B.crt; openssl x509 -inform der -in c -noout -subject -enddate | tr -d '\n' | grep 'O = Shop, CN = "a,b"notAfter=Jan  2 03:04:05 2060'`},
		{Function: "x509.certificate_managed", Args: "name: $W/c, signing_private_key: @/web.key, signing_cert: @/ca.crt", Fails: "does not match"},
		{Function: "x509.certificate_managed", Args: "name: $W/c, signing_private_key: @/web.key, check_cmd: 'false'", Fails: "check_cmd"},
		{Function: "x509.certificate_managed", Args: "name: $W/ca, signing_private_key: @/ca.key, CN: old, O: Shop, basicConstraints: 'critical, CA:TRUE', days_valid: 900", Shows: "needs renewal",
			Setup:  `openssl req -x509 -key @/ca.key -subj /CN=old/O=Shop -addext subjectKeyIdentifier=0102 -addext authorityKeyIdentifier=none -days 9 -out ca; openssl x509 -req -in @/web.csr -CA ca -CAkey @/ca.key -out leaf`,
			Verify: "openssl verify -CAfile ca leaf"},
		{Function: "x509.crl_managed", Args: "name: @/ca.crl, signing_private_key: @/ca.key, signing_cert: @/ca.crt, revoked: [web: [certificate: @/web.crt, reason: keyCompromise], {serial_number: 7}]",
			Verify: "openssl verify -crl_check -CRLfile @/ca.crl -CAfile @/ca.crt @/web.crt 2>&1 | grep 'certificate revoked'"},
		{Function: "x509.crl_managed", Args: listed + "revoked: [{serial_number: 7, extensions: {CRLReason: superseded, invalidityDate: '2020-01-02 03:04:05'}}], extensions: {cRLNumber: auto, " +
			"issuingDistributionPoint: {critical: true, fullname: ['URI:http://a.example/l'], onlyuser: true, onlysomereasons: [superseded]}}",
			Verify: `openssl crl -in l -noout -text | tr -s ' \n' ' ' | grep 'Number: 1 .*Point: critical Full Name: URI:http://a.example/l Only User Certificates Only Some Reasons: Superseded.*Date: Jan 2 03:04:05 2020'`},
		{Function: "x509.crl_managed", Args: listed + "extensions: {cRLNumber: 9, issuingDistributionPoint: {relativename: OU=x}, deltaCRLIndicator: 'critical, 8', freshestCRL: 'URI:http://a.example/d'}", Setup: "cp @/ca.crl l",
			Verify: `openssl crl -in l -noout -text | tr -s ' \n' ' ' | grep 'Number: 9 .*Relative Name: OU = x .*Indicator: critical 8 .*Freshest CRL: Full Name: URI:http://a.example/d'`},
		{Function: "x509.crl_managed", Args: listed + "encoding: pkcs12", Fails: "pem or der"},
		{Function: "x509.certificate_managed", Args: chained + "crlDistributionPoints: [{fullname: 'URI:http://a.example/l', reasons: [keyCompromise], crlissuer: 'dirName:CN=a,O=b'}, 'URI:http://b.example/l'], " +
			"certificatePolicies: {1.2.3: ['http://a.example/', {organization: Shop, noticeNumbers: [1, 2], text: Note}]}",
			Verify: `openssl x509 -in c -noout -text | tr -s ' \n' ' ' | grep 'Key Compromise CRL Issuer: DirName:O = b, CN = a Full Name: URI:http://b.example/l .*CPS: http://a.example/ User Notice: Organization: Shop Numbers: 1, 2 Explicit Text: Note'`},
		{Function: "x509.certificate_managed", Args: "name: $W/c, signing_private_key: @/web.key, append_certs: [$W/old]",
			Setup: "openssl req -x509 -key @/ca.key -subj /CN=old -set_serial -5 -out old", Verify: "test $(grep -c BEGIN c) = 2"},
		{Function: "x509.certificate_managed", Args: chained + "encoding: pkcs7_pem", Verify: "openssl pkcs7 -in c -print_certs | grep -c BEGIN | grep -x 2"},
		{Function: "x509.certificate_managed", Args: chained + "encoding: pkcs7_der", Setup: leaf, Verify: "openssl pkcs7 -inform der -in c -print_certs | openssl x509 | cmp - leaf"},
		{Function: "x509.certificate_managed", Args: chained + "encoding: pkcs12", Verify: "openssl pkcs12 -in c -passin pass: -nodes | grep -c BEGIN | grep -x 3; test $(stat -c %a c) = 600"},
		{Function: "x509.certificate_managed", Args: chained + "encoding: pkcs12, pkcs12_passphrase: a-sécret, pkcs12_friendlyname: tomcat", Secret: "a-sécret",
			Setup:  leaf + "; openssl pkcs12 -export -in leaf -inkey @/web.key -certfile @/ca.crt -name old -passout pass:a-sécret -out c",
			Verify: "openssl pkcs12 -in c -passin pass:a-sécret -nodes -info >out 2>&1; grep 'friendlyName: tomcat' out; grep AES-256 out; openssl x509 -in out | cmp - leaf"},
		{Function: "x509.certificate_managed", Args: chained + "encoding: pkcs12, pkcs12_passphrase: p, pkcs12_friendlyname: n1, pkcs12_encryption_compat: true",
			Verify: "openssl pkcs12 -in c -passin pass:p -nodes -info >out 2>&1; grep 'MAC: sha1' out; grep TripleDES out"},
		{Function: "x509.certificate_managed", Args: chained + "encoding: pkcs12", Setup: leaf + "; install -m 644 leaf c", Verify: "test $(stat -c %a c) = 600"},
		{Function: "x509.certificate_managed", Args: chained + "encoding: pkcs12", Setup: "cp @/ca.key c", Fails: "would be lost"},
		{Function: "x509.certificate_managed", Args: signed + "encoding: pkcs12", Fails: "needs the certificate's private_key"},
		{Function: "x509.private_key_managed", Args: "name: $W/k, encoding: pkcs12, passphrase: p", Setup: "cp @/ca.key k",
			Verify: "openssl pkcs12 -in k -passin pass:p -nodes | openssl rsa -traditional | cmp - @/ca.key"},
		{Function: "x509.private_key_managed", Args: "name: $W/k, encoding: pkcs12, algo: ec", Verify: "openssl pkcs12 -in k -passin pass: -nodes | openssl pkey"},
		{Function: "x509.pem_managed", Args: "name: $W/out, text: $W/in", Setup: "tr '\\n' ' ' <@/ca.crt >in", Verify: "cmp out @/ca.crt"},
	}
	for i, row := range rows {
		place := strings.NewReplacer("@/", d+"/").Replace
		rows[i].Args, rows[i].Setup, rows[i].Verify = place(row.Args), place(row.Setup), place(row.Verify)
	}
	each(t, "", "find "+d+" -type f -exec cksum {} +", rows...)
	site, _ := caller(t, "")
	answers(site, strings.NewReplacer("@/", d+"/", "HASH", strings.ToUpper(shell(t, "openssl x509 -noout -hash -in "+d+"/ca.crt | sed 's/^\\(00\\)*//; s/../&:/g; s/:$//'"))).Replace(x509Calls))
}

const x509Calls = `
x509.get_pem_entry('@/web.crt', 'CERTIFICATE') -> -----BEGIN CERTIFICATE----- MI
x509.get_pem_entries('@/*.csr') -> {'@/web.csr': '-----BEGIN CERTIFICATE REQUEST
x509.read_certificate('@/ca.crt') -> 'Subject': {'CN': 'ca', 'Email': 'a@b.example'}, 'Subject Hash': 'HASH'
x509.read_certificate('@/ca.crt') -> {'basicConstraints': 'critical CA:TRUE', 'keyUsage': 'critical Certificate Sign, CRL Sign'
x509.read_certificates('@/w*') -> 'extendedKeyUsage': 'TLS Web Server Authentication'
x509.read_csr('@/web.csr') -> {'subjectAltName': 'DNS:web.example, IP Address:10.0.0.1'}
x509.read_crl('@/ca.crl') -> {'07': {'Revocation Date':
x509.get_public_key('@/web.csr') -> -----BEGIN PUBLIC KEY
x509.verify_private_key('@/web.key', '@/web.crt') -> True
x509.verify_private_key('@/ca.key', '@/web.crt') -> False
x509.verify_signature('@/web.crt', '@/ca.crt') -> True
x509.verify_signature('@/web.crt') -> False
x509.verify_crl('@/ca.crl', '@/ca.crt') -> True
x509.verify_crl('@/ca.crl', '@/web.crt') -> False
x509.expired('@/web.crt') -> 'cn': 'web', 'expired': False
x509.will_expire('@/web.crt', 400) -> 'will_expire': True
x509.expires('@/web.crt', 300) -> False
x509.create_private_key('$SITE/k', bits=384, algo='ec', passphrase='p') -> PEM written to
x509.get_private_key_size('$SITE/k', 'p') -> 384
x509.create_csr('$SITE/r', private_key='$SITE/k', private_key_passphrase='p', CN='new') -> PEM written to
x509.create_certificate(testrun=True, csr='$SITE/r', signing_private_key='@/ca.key', signing_cert='@/ca.crt') -> 'Subject': {'CN': 'new'}
x509.create_certificate('$SITE/k', overwrite=False, csr='$SITE/r', signing_private_key='@/ca.key', signing_cert='@/ca.crt') -> PEM written to
x509.verify_private_key('$SITE/k', '$SITE/k', 'p') -> True
x509.write_pem('@/web.crt', '$SITE/k', False, 'CERTIFICATE') -> PEM written to
x509.verify_private_key('$SITE/k', '$SITE/k', 'p') -> False
x509.create_crl(text=True, signing_private_key='@/ca.key', signing_cert='@/ca.crt') -> -----BEGIN X509 CRL`

// A certificate that OpenSSL made from the same words needs no change, so each extension has the same bytes.
func TestX509ExtensionsAreOpenSSLs(t *testing.T) {
	rig.NeedsProgram(t, "openssl")
	t.Parallel()
	site, call := caller(t, "")
	command := "openssl req -x509 -newkey ed25519 -nodes -keyout k -out c -days 400 -subj /CN=é/C=FR/GN=Jo -utf8"
	sls := "$SITE/c:\n  x509.certificate_managed:\n  - signing_private_key: $SITE/k\n  - {C: FR}\n  - GN: Jo\n  - CN: é\n"
	for _, extension := range []string{
		"basicConstraints=critical, CA:TRUE, pathlen:0", "keyUsage=digitalSignature, decipherOnly", "extendedKeyUsage=critical, clientAuth, 1.2.3, pkInitKDC, msCodeInd, msCodeCom, msCTLSign, msEFS",
		"subjectAltName=IP:::1, DNS:a.example, email:a@b.example, URI:http://a.example/, RID:1.2.3", "issuerAltName=DNS:ca.example",
		"authorityInfoAccess=OCSP;URI:http://o.example/, caIssuers;URI:http://c.example/", "crlDistributionPoints=URI:http://a.example/l, URI:http://b.example/l",
		"certificatePolicies=1.2.4.5, 1.1.3.4", "policyConstraints=requireExplicitPolicy:3, inhibitPolicyMapping:0", "inhibitAnyPolicy=1",
		"nameConstraints=critical, permitted;IP:192.168.0.0/255.255.0.0, excluded;DNS:b.example", "noCheck=yes", "tlsfeature=status_request",
		"nsComment=a remark", "nsCertType=server, sslCA",
	} {
		command += " -addext '" + extension + "'"
		sls += "  - " + strings.Replace(extension, "=", ": '", 1) + "'\n"
	}
	site.Shell(command)
	site.Write("salt/same.sls", sls)
	call(0, `"changes": {}`, "state.apply", "same")
}

func TestX509SignsForPeers(t *testing.T) {
	rig.NeedsProgram(t, "openssl")
	t.Parallel()
	site := rig.NewSite(t)
	site.Shell("mkdir issued; openssl req -x509 -newkey ed25519 -nodes -keyout ca.key -out ca.crt -subj /CN=ca; openssl genpkey -algorithm ed25519 -out web.key")
	master := site.Master("master", "peer: {'.*': [x509.sign_remote_certificate], ca: [match.compound]}")
	const signs = "signing_private_key: $SITE/ca.key, signing_cert: $SITE/ca.crt, "
	ca := master.Minion("ca", "x509_signing_policies:\n  web: {"+signs+"minions: 'web*', O: Shop, days_valid: 200, copypath: $SITE/issued}\n"+
		"  listed: {"+signs+"minions: 'L@web1'}\n  db: {"+signs+"minions: 'db*'}\n  others: {"+signs+"minions: 'L@ca or E@db'}")
	web := master.Minion("web1", "")
	master.AwaitUp("ca", "web1")
	apply := func(status int, text string, more ...string) {
		t.Helper()
		words := append([]string{"salt-call", "state.single", "x509.certificate_managed", site.Path("web.crt"), "ca_server=ca", "private_key=" + site.Path("web.key"), "CN=web"}, more...)
		site.Expect(web.Run(words...), status, text)
	}
	apply(0, "will be created", "signing_policy=web", "test=True")
	site.Shell(`test -z "$(ls issued)"`)
	apply(0, "changed=1", "signing_policy=web", "O=Other", "not_after=2099-01-01 00:00:00")
	apply(0, "Succeeded: 1\n", "signing_policy=web")
	site.Shell("cmp issued/* web.crt; openssl verify -CAfile ca.crt web.crt; openssl x509 -in web.crt -subject | grep Shop; ! openssl x509 -in web.crt -checkend 20000000")
	apply(0, "changed=1", "signing_policy=listed")
	apply(1, "not permitted", "signing_policy=db")
	apply(1, "not permitted", "signing_policy=others")
	apply(1, "does not exist", "signing_policy=none")
	apply(1, "cannot make an authority", "signing_policy=web", "basicConstraints=CA:true")
	sign := func(application, refusal string) {
		t.Helper()
		site.Expect(web.Run("salt-call", "--out=json", "publish.publish", "ca", "x509.sign_remote_certificate", "arg=[{signing_policy: web, "+application+"}]"), 0, refusal)
	}
	sign("public_key: "+site.Path("ca.key"), "must be PEM text")
	sign("copypath: "+site.Dir, "'copypath'")
	if policy := ca.OK("salt-call", "x509.get_signing_policy", "web"); strings.Contains(policy, "ca.key") || !strings.Contains(policy, "BEGIN CERTIFICATE") {
		t.Errorf("the policy is shown as %s", policy)
	}
}
