// Package source reads what a state's source argument names: a served file, a local one or a URL.
// Nothing is fetched until its bytes are needed, so a file that is already right costs no transfer.
package source

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"natron/internal/digest"
	"natron/internal/hashcache"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/internal/web"
)

// Options are the arguments of every state that takes a source.
type Options struct {
	Hash       string `arg:"source_hash" doc:"The source's checksum, or the path or URL of a file that lists it."`
	HashName   string `arg:"source_hash_name" doc:"The name to look for in a file of checksums."`
	SkipVerify bool   `arg:"skip_verify" doc:"Accept a URL without a checksum."`
	VerifySSL  *bool  `arg:"verify_ssl" doc:"False accepts any HTTPS certificate."`
	UseETag    bool   `arg:"use_etag" doc:"Accept a URL without a checksum, and fetch it again only when its ETag changes."`
}

// ErrNotFound is wrapped by the error for a source that does not exist.
var ErrNotFound = errors.New("not found")

// Content is text, or a source that has been found. It is not safe for concurrent use.
type Content struct {
	URL  string     // "" for text
	Mode files.Mode // of a served or local file
	Sum  digest.Sum // if it is known without reading

	env           *job.Env
	options       Options
	size          int64 // -1 until a URL has been fetched
	text          string
	saltenv, path string // of a served file
	local         string // the file on this machine, if there is one yet
	verified      bool
}

// Text returns content that is in memory.
func Text(text string) *Content { return &Content{text: text, size: int64(len(text))} }

// IsRemote reports whether a source is a URL on another server than the master.
func IsRemote(url string) bool {
	scheme, _, found := strings.Cut(url, "://")
	return found && scheme != "salt" && scheme != "file" && !strings.Contains(scheme, "/")
}

// Find returns the first of a list of sources that exists, or a lone source. An item of a list may
// be {url: checksum}. The destination is the name to look for in a file of checksums.
func Find(ctx context.Context, env *job.Env, sources value.Value, options Options, destination string) (*Content, error) {
	items, isList := value.Items(sources)
	if !isList {
		return find(ctx, env, value.Str(sources), options, destination)
	}
	for _, item := range items {
		url, itemOptions := withOwnHash(item, options)
		if IsRemote(url) && !reachable(ctx, env, url, options) {
			continue
		}
		if content, err := find(ctx, env, url, itemOptions, destination); !errors.Is(err, ErrNotFound) {
			return content, err
		}
	}
	return nil, errors.New("Unable to manage file: none of the specified sources were found")
}

// Trusted is Find for one source that needs no checksum.
func Trusted(ctx context.Context, env *job.Env, url string) (*Content, error) {
	return find(ctx, env, url, Options{SkipVerify: true}, "")
}

func withOwnHash(item value.Value, options Options) (string, Options) {
	pair, _ := item.(*value.Dict)
	for url, hash := range pair.Named() {
		if value.Truth(hash) {
			options.Hash = value.Str(hash)
		}
		return url, options
	}
	return value.Str(item), options
}

type missingError string

func (e missingError) Error() string { return string(e) }
func (missingError) Unwrap() error   { return ErrNotFound }

func find(ctx context.Context, env *job.Env, url string, options Options, destination string) (*Content, error) {
	c := &Content{URL: url, env: env, options: options, size: -1}
	var served bool
	if c.saltenv, c.path, served = job.ParseURL(url, env.DefaultSaltenv()); served {
		return c, c.statServed(ctx)
	}
	if !IsRemote(url) {
		c.local = strings.TrimPrefix(url, "file://")
		info, _ := files.Stat(c.local)
		if !info.IsFile() {
			return nil, missingError(fmt.Sprintf("Local file source %s does not exist", c.local))
		}
		c.size, c.Mode = info.Size, info.Perm()
	} else if options.Hash == "" && !options.SkipVerify && !options.UseETag {
		return nil, fmt.Errorf("Unable to verify upstream hash of source file %s, please set source_hash or set skip_verify to True", web.Redact(url))
	}
	var err error
	if options.Hash != "" && !options.SkipVerify {
		c.Sum, err = ResolveHash(ctx, env, options, destination, url)
	}
	return c, err
}

func (c *Content) statServed(ctx context.Context) error {
	info, err := c.env.Files.Stat(ctx, c.saltenv, c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return missingError(fmt.Sprintf("Source file %s not found in saltenv '%s'", c.URL, c.saltenv))
	}
	c.size, c.Mode = info.Size, files.Mode(info.Mode.Perm())
	c.Sum = digest.Sum{Type: "sha256", Hex: hex.EncodeToString(info.Hash[:])}
	return err
}

// Served reports whether the content is a salt:// file.
func (c *Content) Served() bool { return c.saltenv != "" }

// Size returns the content's length, for which a URL has to be fetched.
func (c *Content) Size(ctx context.Context) (int64, error) {
	err := c.fetch(ctx)
	return c.size, err
}

// Open streams the content. A source that does not match its checksum is an error.
func (c *Content) Open(ctx context.Context) (io.ReadCloser, error) {
	switch {
	case c.URL == "":
		return inMemory{strings.NewReader(c.text)}, nil
	case c.Served():
		return c.env.Files.Open(ctx, c.saltenv, c.path)
	}
	if err := c.fetch(ctx); err != nil {
		return nil, err
	}
	return os.Open(c.local)
}

type inMemory struct{ *strings.Reader }

func (inMemory) Close() error { return nil }

// Read returns the whole content, up to job.MaxReadSize.
func (c *Content) Read(ctx context.Context) (string, error) {
	if c.URL == "" {
		return c.text, nil
	}
	data, err := c.bytes(ctx)
	return string(data), err
}

func (c *Content) bytes(ctx context.Context) ([]byte, error) {
	switch size, err := c.Size(ctx); {
	case err != nil:
		return nil, err
	case size > job.MaxReadSize:
		return nil, fmt.Errorf("%s is larger than %d MiB, the most that is read as text", web.Redact(c.URL), job.MaxReadSize>>20)
	case c.URL == "":
		return []byte(c.text), nil
	case c.Served():
		return c.env.Files.Read(ctx, c.saltenv, c.path)
	}
	return os.ReadFile(c.local)
}

// WriteTo gives a file this content; see files.Write.
func (c *Content) WriteTo(ctx context.Context, env *job.Env, path string, perms files.Perms) error {
	reader, err := c.Open(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	return files.Write(env, path, reader, perms)
}

// Equals reports whether a file of this size already has the content.
func (c *Content) Equals(ctx context.Context, path string, size int64) (bool, error) {
	if c.Sum.Type == "" {
		if err := c.fetch(ctx); err != nil {
			return false, err
		}
	}
	// Files in /proc and /sys do not know their size.
	if c.size >= 0 && c.size != size && size != 0 && size != 4096 && (c.Served() || c.Sum.Type == "") {
		return false, nil
	}
	if c.URL == "" {
		text, err := files.ReadText(path)
		return text == c.text, err
	}
	want, err := c.Checksum(ctx)
	if err != nil {
		return false, err
	}
	have, err := FileSum(c.env, path, want.Type)
	return have == want, err
}

// Checksum returns Sum, or else works out the content's SHA-256.
func (c *Content) Checksum(ctx context.Context) (digest.Sum, error) {
	if c.Sum.Type != "" {
		return c.Sum, nil
	}
	if err := c.fetch(ctx); err != nil {
		return digest.Sum{}, err
	}
	return FileSum(c.env, c.local, "sha256")
}

// FileSum returns the checksum of a file on this machine.
func FileSum(env *job.Env, path, hashType string) (digest.Sum, error) {
	if hashType != "sha256" {
		digits, err := digest.OfFile(hashType, path)
		return digest.Sum{Type: hashType, Hex: digits}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return digest.Sum{}, err
	}
	sum, err := job.Slot[hashcache.Cache](env.Process).Sum(path, info, env.Config.CachePath("sums"))
	return digest.Sum{Type: hashType, Hex: hex.EncodeToString(sum[:])}, err
}

// WrittenTo notes that a file has just been given this content, so that the next run need not read
// all of a large one to know it.
func (c *Content) WrittenTo(path string) {
	if c.size < files.LargeSize || c.Sum.Type != "sha256" {
		return
	}
	sum, _ := hex.DecodeString(c.Sum.Hex)
	if info, err := os.Stat(path); err == nil && info.Size() == c.size {
		job.Slot[hashcache.Cache](c.env.Process).Remember(info, hashcache.Sum(sum), c.env.Config.CachePath("sums"))
	}
}

// Fetcher returns a function that gives the local path of a source that needs no checksum.
func Fetcher(env *job.Env) func(ctx context.Context, url string) (string, error) {
	return func(ctx context.Context, url string) (string, error) {
		content, err := Trusted(ctx, env, url)
		if err != nil {
			return "", err
		}
		return content.Local(ctx)
	}
}
