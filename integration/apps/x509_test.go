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
	rows := []contract.Row{
		{Function: "x509.private_key_managed", Args: "name: @/ca.key", Secret: "PRIVATE KEY", Verify: "openssl rsa -check -in @/ca.key; test $(stat -c %a @/ca.key) = 600"},
		{Function: "x509.private_key_managed", Args: "name: @/web.key, algo: ec"},
		{Function: "x509.private_key_managed", Args: "name: $W/f", Setup: "echo precious >f", Fails: "Set overwrite"},
		{Function: "x509.certificate_managed", Args: "name: @/ca.crt, signing_private_key: @/ca.key, CN: ca, Email: a@b.example, basicConstraints: 'critical CA:true', keyUsage: 'critical cRLSign, keyCertSign'"},
		{Function: "x509.csr_managed", Args: "name: @/web.csr, private_key: @/web.key, CN: web, subjectAltName: 'DNS:web.example, IP:10.0.0.1'", Verify: "openssl req -verify -in @/web.csr"},
		{Function: "x509.certificate_managed", Args: signed + "days_valid: 10, days_remaining: 5", Verify: "openssl verify -purpose sslserver -verify_hostname web.example -CAfile @/ca.crt @/web.crt"},
		{Function: "x509.certificate_managed", Args: signed + "append_certs: [@/ca.crt]", Shows: "needs renewal", Verify: "test $(grep -c BEGIN @/web.crt) = 2"},
		{Function: "x509.pem_managed", Args: "name: $W/out, text: $W/in", Setup: "tr '\\n' ' ' <@/ca.crt >in", Verify: "cmp out @/ca.crt"},
	}
	for i, row := range rows {
		place := strings.NewReplacer("@/", d+"/").Replace
		rows[i].Args, rows[i].Setup, rows[i].Verify = place(row.Args), place(row.Setup), place(row.Verify)
	}
	each(t, "", "find "+d+" -type f -exec cksum {} +", rows...)
}
