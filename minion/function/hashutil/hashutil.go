// Package hashutil holds the hashutil functions: digests, signatures and base64.
package hashutil

import (
	"context"
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"os"
	"slices"
	"strings"

	"natron/internal/digest"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	decode := onText("base64_b64decode", "Decodes base64.", digest.DecodeBase64)
	return []job.Function{
		job.Query("hashutil.digest", "Returns the hash of text.", digestText),
		job.Query("hashutil.digest_file", "Returns the hash of a file.", digestFile),
		hasher("md5"), hasher("sha256"), hasher("sha512"),
		onText("base64_b64encode", "Encodes text as base64.", func(text string) (value.Value, error) {
			return base64.StdEncoding.EncodeToString([]byte(text)), nil
		}),
		onText("base64_encodestring", "Encodes text as base64 in lines of 76 characters.", func(text string) (value.Value, error) {
			return base64Lines([]byte(text)), nil
		}),
		decode, decode.Alias("hashutil.base64_decodestring"),
		job.Query("hashutil.base64_encodefile", "Encodes a file as base64 in lines of 76 characters.", encodeFile),
		job.Define("hashutil.base64_decodefile", "Decodes base64 into a file.", decodeFile),
		job.Query("hashutil.hmac_compute", "Returns the HMAC-SHA256 of text.", sign),
		job.Query("hashutil.hmac_signature", "Checks an HMAC-SHA256 signature in base64.", verify),
		job.Query("hashutil.github_signature", "Checks the signature of a GitHub webhook.", verifyGitHub),
	}
}

type textArgs struct {
	Text string `arg:"instr,required" doc:"The text."`
}

func onText(name, doc string, run func(string) (value.Value, error)) job.Function {
	return job.Query("hashutil."+name, doc, func(_ context.Context, _ *job.Env, a textArgs) (value.Value, error) { return run(a.Text) })
}

func hasher(algorithm string) job.Function {
	return onText(algorithm+"_digest", "Returns the "+algorithm+" hash of text.", func(text string) (value.Value, error) {
		return digest.OfText(algorithm, text)
	})
}

type digestArgs struct {
	textArgs
	Algorithm string `arg:"checksum" default:"md5" doc:"The algorithm."`
}

func digestText(_ context.Context, _ *job.Env, a digestArgs) (value.Value, error) {
	return digest.OfText(a.Algorithm, a.Text)
}

type digestFileArgs struct {
	Path      string `arg:"infile,required" doc:"The file."`
	Algorithm string `arg:"checksum" default:"md5" doc:"The algorithm."`
}

func digestFile(_ context.Context, _ *job.Env, a digestFileArgs) (value.Value, error) {
	return digest.OfFile(a.Algorithm, a.Path)
}

func base64Lines(data []byte) string {
	const bytesPerLine = 57
	var out []byte
	for line := range slices.Chunk(data, bytesPerLine) {
		out = append(base64.StdEncoding.AppendEncode(out, line), '\n')
	}
	return string(out)
}

type encodeFileArgs struct {
	Path string `arg:"fname,required" doc:"The file."`
}

func encodeFile(_ context.Context, _ *job.Env, a encodeFileArgs) (value.Value, error) {
	data, err := os.ReadFile(a.Path)
	return base64Lines(data), err
}

type decodeFileArgs struct {
	textArgs
	Path string `arg:"outfile,required" doc:"The file to write."`
}

func decodeFile(_ context.Context, env *job.Env, a decodeFileArgs) (value.Value, error) {
	data, err := base64.StdEncoding.DecodeString(a.Text)
	if err != nil {
		return nil, err
	}
	return true, files.WriteText(env, a.Path, string(data), files.Perms{})
}

type signArgs struct {
	Text   string `arg:"string,required" doc:"The message."`
	Secret string `arg:"shared_secret,required" doc:"The key."`
}

func sign(_ context.Context, _ *job.Env, a signArgs) (value.Value, error) {
	return hex.EncodeToString(digest.HMAC(a.Text, a.Secret)), nil
}

type verifyArgs struct {
	signArgs
	Signature string `arg:"challenge_hmac,required" doc:"The signature to check."`
}

func verify(_ context.Context, _ *job.Env, a verifyArgs) (value.Value, error) {
	return digest.SignatureMatches(a.Text, a.Secret, a.Signature), nil
}

func verifyGitHub(_ context.Context, _ *job.Env, a verifyArgs) (value.Value, error) {
	algorithm, signature, _ := strings.Cut(a.Signature, "=")
	if _, err := digest.New(algorithm); err != nil {
		return nil, err
	}
	mac := hmac.New(func() hash.Hash {
		sum, _ := digest.New(algorithm) // checked above
		return sum
	}, []byte(a.Secret))
	mac.Write([]byte(a.Text))
	return hmac.Equal([]byte(hex.EncodeToString(mac.Sum(nil))), []byte(signature)), nil
}
