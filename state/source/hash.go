package source

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"natron/internal/digest"
	"natron/internal/job"
	"natron/internal/web"
)

// ResolveHash returns the checksum that source_hash gives for a source and its destination.
func ResolveHash(ctx context.Context, env *job.Env, options Options, destination, url string) (digest.Sum, error) {
	sum, ok := digest.Parse(options.Hash)
	if strings.HasPrefix(options.Hash, "/") || strings.Contains(options.Hash, "://") {
		listing, err := find(ctx, env, options.Hash, Options{SkipVerify: true, VerifySSL: options.VerifySSL}, "")
		var text string
		if err == nil {
			text, err = listing.Read(ctx)
		}
		if err != nil {
			return sum, fmt.Errorf("Source hash file %s cannot be read: %v", web.Redact(options.Hash), err) //nolint:errorlint // the source itself is not missing
		}
		address, _, _ := strings.Cut(url, "?")
		sum, ok = ExtractHash(text, options.HashName, path.Base(destination), path.Base(address))
	}
	if !ok {
		return sum, fmt.Errorf("Source hash %s format is invalid. Give a checksum, <hash_type>=<checksum>, or the path or URL of a file of checksums.", web.Redact(options.Hash))
	}
	return sum, nil
}

// ExtractHash returns the checksum that a listing has for the first of the names that it knows, or
// else its first checksum.
func ExtractHash(listing string, names ...string) (sum digest.Sum, found bool) {
	best := len(names) + 1
	for line := range strings.Lines(listing) {
		line = strings.TrimSpace(line)
		rank := slices.IndexFunc(names, func(name string) bool { return name != "" && name != "." && mentions(line, name) })
		if rank < 0 {
			rank = len(names)
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if candidate, ok := digest.Parse(word); ok && rank < best {
				sum, found, best = candidate, true, rank
			}
		}
	}
	return sum, found
}

// mentions knows the layouts "sum  name", "name  sum" and "TYPE (name) = sum".
func mentions(line, name string) bool {
	if before, ok := strings.CutSuffix(line, name); ok && before != "" {
		return strings.ContainsAny(before[len(before)-1:], " \t\\/*")
	}
	return strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"\t") || strings.Contains(line, "("+name+")")
}
