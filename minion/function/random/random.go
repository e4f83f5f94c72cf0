// Package random holds the random functions. A seed gives the numbers that it gives in Salt.
package random

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"

	"natron/internal/crypt"
	"natron/internal/digest"
	"natron/internal/job"
	"natron/internal/pyrandom"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("random.get_str", "Returns a random string that is fit for a password.", password),
		job.Query("random.hash", "Returns the hash of text.", hashText),
		job.Query("random.shadow_hash", "Returns a password's hash for /etc/shadow.", shadowHash),
		job.Query("random.str_encode", "Encodes text as base64.", encode),
		job.Query("random.rand_int", "Returns a random integer.", integer),
		job.Query("random.seed", "Returns a number that is always the same for this minion.", stableNumber),
		job.Query("random.sample", "Returns some items of a list, picked at random.", sample),
		job.Query("random.shuffle", "Returns a list's items in random order.", shuffle),
	}
}

type passwordArgs struct {
	Length      int    `arg:"length" default:"20" doc:"The number of characters."`
	Chars       string `arg:"chars" doc:"The characters to pick from, instead of the classes."`
	Lowercase   bool   `arg:"lowercase" default:"true" doc:"Allows a to z."`
	Uppercase   bool   `arg:"uppercase" default:"true" doc:"Allows A to Z."`
	Digits      bool   `arg:"digits" default:"true" doc:"Allows 0 to 9."`
	Punctuation bool   `arg:"punctuation" default:"true" doc:"Allows ASCII punctuation."`
	Whitespace  bool   `arg:"whitespace" doc:"Allows white space."`
	Printable   bool   `arg:"printable" doc:"Allows all of these."`
}

func (a passwordArgs) alphabet() (chars string) {
	if a.Chars != "" && !a.Printable {
		return a.Chars
	}
	for class, allowed := range map[string]bool{
		"abcdefghijklmnopqrstuvwxyz": a.Lowercase, "ABCDEFGHIJKLMNOPQRSTUVWXYZ": a.Uppercase, "0123456789": a.Digits,
		"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~": a.Punctuation, " \t\n\r\v\f": a.Whitespace,
	} {
		if allowed || a.Printable {
			chars += class
		}
	}
	return chars
}

func password(_ context.Context, _ *job.Env, a passwordArgs) (value.Value, error) {
	const maxLength = 1 << 20
	alphabet := []rune(a.alphabet())
	if len(alphabet) == 0 || a.Length < 0 || a.Length > maxLength {
		return nil, fmt.Errorf("a string needs some characters to pick from, and a length from 0 to %d", maxLength)
	}
	picked := make([]rune, a.Length)
	for i := range picked {
		index, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return nil, err
		}
		picked[i] = alphabet[index.Int64()]
	}
	return string(picked), nil
}

type hashArgs struct {
	Text      string `arg:"value,required" doc:"The text."`
	Algorithm string `arg:"algorithm" default:"sha512" doc:"The algorithm."`
}

func hashText(_ context.Context, _ *job.Env, a hashArgs) (value.Value, error) {
	return digest.OfText(a.Algorithm, a.Text)
}

type shadowArgs struct {
	Salt      string  `arg:"crypt_salt" doc:"The salt; a random one unless given."`
	Password  *string `arg:"password" doc:"The password; a random one unless given."`
	Algorithm string  `arg:"algorithm" default:"sha512" doc:"sha256 or sha512."`
}

func shadowHash(_ context.Context, _ *job.Env, a shadowArgs) (value.Value, error) {
	if a.Password == nil {
		a.Password = new(rand.Text())
	}
	return crypt.Hash(a.Algorithm, *a.Password, a.Salt)
}

type encodeArgs struct {
	Text    string `arg:"value,required" doc:"The text."`
	Encoder string `arg:"encoder" default:"base64" doc:"Must be base64."`
}

func encode(_ context.Context, _ *job.Env, a encodeArgs) (value.Value, error) {
	if a.Encoder != "base64" {
		return nil, errors.New("the only encoder is base64")
	}
	return base64.StdEncoding.EncodeToString([]byte(a.Text)), nil
}

func generator(seed value.Value) *pyrandom.Random {
	switch seed := seed.(type) {
	case nil:
		return pyrandom.Unseeded()
	case int:
		return pyrandom.FromInt(big.NewInt(int64(seed)))
	case *big.Int:
		return pyrandom.FromInt(seed)
	}
	return pyrandom.FromText(value.Str(seed))
}

type integerArgs struct {
	Start int         `arg:"start" default:"1" doc:"The lowest result."`
	End   int         `arg:"end" default:"10" doc:"The highest result."`
	Seed  value.Value `arg:"seed" doc:"Makes the result repeatable."`
}

func integer(_ context.Context, _ *job.Env, a integerArgs) (value.Value, error) {
	count := a.End - a.Start + 1
	if count < 1 {
		return nil, fmt.Errorf("cannot pick a number from %d to %d", a.Start, a.End)
	}
	return a.Start + generator(a.Seed).Below(count), nil
}

type stableArgs struct {
	Limit int         `arg:"range" default:"10" doc:"The result is below this."`
	Seed  value.Value `arg:"hash" doc:"What it is derived from; the minion's id unless given."`
}

func stableNumber(ctx context.Context, env *job.Env, a stableArgs) (value.Value, error) {
	if a.Seed == nil {
		a.Seed = env.ID
	}
	return integer(ctx, env, integerArgs{End: a.Limit - 1, Seed: a.Seed})
}

type sampleArgs struct {
	Items value.Value `arg:"value,required" doc:"A list, or text."`
	Size  int         `arg:"size,required" doc:"How many items to pick."`
	Seed  *string     `arg:"seed" doc:"Makes the result repeatable."`
}

func members(v value.Value) []value.Value {
	items, ok := value.Items(v)
	if !ok {
		for _, r := range value.Str(v) {
			items = append(items, string(r))
		}
	}
	return items
}

func sample(_ context.Context, _ *job.Env, a sampleArgs) (result value.Value, err error) {
	items := members(a.Items)
	if a.Size < 0 || a.Size > len(items) {
		return nil, fmt.Errorf("cannot pick %d of %d items", a.Size, len(items))
	}
	var seed value.Value
	if a.Seed != nil {
		seed, err = digest.OfText("sha512", *a.Seed)
	}
	return value.ListOf(pyrandom.Sample(generator(seed), items, a.Size)...), err
}

type shuffleArgs struct {
	Items value.Value `arg:"value,required" doc:"A list, or text."`
	Seed  *string     `arg:"seed" doc:"Makes the result repeatable."`
}

func shuffle(ctx context.Context, env *job.Env, a shuffleArgs) (value.Value, error) {
	return sample(ctx, env, sampleArgs{Items: a.Items, Size: len(members(a.Items)), Seed: a.Seed})
}
