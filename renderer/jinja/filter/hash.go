package filter

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"fmt"

	"natron/internal/args"
	"natron/internal/digest"
	"natron/renderer/jinja/python"
)

func hashFilters() []*python.Func {
	hasher := func(algorithm string) *python.Func {
		return def(algorithm+"()", func(c call) Value { return python.Must(digest.OfText(algorithm, c.SelfText())) })
	}
	return []*python.Func{
		hasher("md5"), hasher("sha1"), hasher("sha256"), hasher("sha512"),
		def("base64_encode()", func(c call) Value { return base64.StdEncoding.EncodeToString([]byte(c.SelfText())) }),
		def("base64_decode()", func(c call) Value { return python.Must(digest.DecodeBase64(c.SelfText())) }),
		def("hmac(shared_secret, challenge_hmac)", func(c call) Value {
			return digest.SignatureMatches(c.SelfText(), c.Text("shared_secret"), c.Text("challenge_hmac"))
		}),
		def("hmac_compute(shared_secret)", func(c call) Value { return hex.EncodeToString(digest.HMAC(c.SelfText(), c.Text("shared_secret"))) }),
		def("uuid()", uuid),
		def("random_hash|rand_str(hash_type?)", func(c call) Value {
			return python.Must(digest.OfRandom(c.TextOr("hash_type", "md5"), python.Index(c.Self)))
		}),
		def("random_str()", func(c call) Value {
			secret := []byte(python.Repeat("\x00", python.Index(c.Self)))
			python.Must(rand.Read(secret))
			return base64.StdEncoding.EncodeToString(secret)[:len(secret)]
		}),
		def("random_sample(size, seed?)", func(c call) Value { return c.Execute("random.sample", args.Of(c.Self, c.Arg("size"), c.Arg("seed"))) }),
		def("random_shuffle(seed?)", func(c call) Value { return c.Execute("random.shuffle", args.Of(c.Self, c.Arg("seed"))) }),
	}
}

// uuid is version 5, in Salt's namespace.
func uuid(c call) Value {
	const namespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"
	sum := sha1.Sum([]byte(namespace + c.SelfText()))
	sum[6], sum[8] = sum[6]&0x0f|0x50, sum[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}
