package pki

import (
	"encoding/asn1"
	"testing"
)

// Whatever an applicant writes as an extension or a subject is refused, or is one whole DER value.
func FuzzExtensions(f *testing.F) {
	for _, seed := range []string{"critical CA:true, pathlen:1", "DNS:a, IP:::1", "permitted;IP:10.0.0.0/8", "1.2.3:https://a", "OCSP;URI:a", `CN=a\,b,O=c`, "9", "7.7"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		check := func(der []byte, err error) {
			if rest, unread := asn1.Unmarshal(der, new(asn1.RawValue)); err == nil && (unread != nil || len(rest) > 0) {
				t.Errorf("%q gave %x", text, der)
			}
		}
		items, _ := cutCritical(itemsOf(text))
		for _, x := range (Extensions{}).table() {
			check(x.encode(items))
		}
		check(Subject{Whole: text}.encode(nil))
		_, _ = ReadPublicKey("-----BEGIN"+text, "")
	})
}
