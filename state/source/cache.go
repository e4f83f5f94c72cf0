package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"natron/internal/digest"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/web"
)

// CachePath returns where a served file or a URL is kept once fetched, or a local source's own path.
func CachePath(env *job.Env, address string) string {
	if saltenv, path, served := job.ParseURL(address, env.DefaultSaltenv()); served {
		return env.Config.CachePath("copies", filepath.Join("/", saltenv), filepath.Join("/", path))
	}
	parsed, err := url.Parse(address)
	if !IsRemote(address) || err != nil {
		return strings.TrimPrefix(address, "file://")
	}
	// The folder tells apart the URLs that differ only in scheme, query or user, or in a last slash.
	name := filepath.Base(filepath.Join("/index", parsed.Path))
	return env.Config.CachePath("downloads", fmt.Sprintf("%.8x", sha256.Sum256([]byte(address))), name)
}

// Local returns a file on this machine that has the content, copying it to the cache if need be.
func (c *Content) Local(ctx context.Context) (string, error) {
	if !c.Served() {
		err := c.fetch(ctx)
		return c.local, err
	}
	path := CachePath(c.env, c.URL)
	if sum, err := FileSum(c.env, path, c.Sum.Type); err == nil && sum == c.Sum {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, c.WriteTo(ctx, c.env, path, private())
}

// Discard removes the cached copy, if there is one.
func (c *Content) Discard() {
	if c.Served() || IsRemote(c.URL) {
		_ = os.Remove(CachePath(c.env, c.URL))
	}
}

func private() files.Perms { return files.Perms{Mode: new(files.Mode(0o600))} }

// fetch makes sure that a local or remote source is on this machine and matches its checksum.
func (c *Content) fetch(ctx context.Context) error {
	if c.URL == "" || c.Served() || c.verified {
		return nil
	}
	if IsRemote(c.URL) {
		c.local = CachePath(c.env, c.URL)
		if c.Sum.Type == "" || c.verify() != nil {
			if err := c.download(ctx); err != nil {
				return fmt.Errorf("Failed to cache %s: %w", web.Redact(c.URL), err)
			}
		}
		info, _ := files.Stat(c.local)
		c.size = info.Size
	}
	return c.verify()
}

func (c *Content) verify() (err error) {
	if c.Sum.Type != "" && !c.verified {
		var actual digest.Sum
		if actual, err = FileSum(c.env, c.local, c.Sum.Type); err == nil && actual != c.Sum {
			err = fmt.Errorf("Specified %s checksum for %s (%s) does not match actual checksum (%s)", c.Sum.Type, web.Redact(c.URL), c.Sum.Hex, actual.Hex)
		}
	}
	c.verified = err == nil
	return err
}

func isFTP(address string) bool { return strings.HasPrefix(address, "ftp://") }

func (c *Content) store(content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(c.local), 0o700); err != nil {
		return err
	}
	return files.Write(c.env, c.local, content, private())
}

func (c *Content) download(ctx context.Context) error {
	if isFTP(c.URL) {
		transfer, err := web.OpenFTP(ctx, c.env.Config, c.URL)
		if err != nil {
			return err
		}
		defer transfer.Close()
		return c.store(transfer)
	}
	etagPath := c.local + ".etag"
	header := http.Header{}
	if etag, err := os.ReadFile(etagPath); err == nil && len(etag) > 0 && c.Sum.Type == "" && files.IsFile(c.local) {
		header.Set("If-None-Match", string(etag))
	}
	response, err := request(ctx, c.env, http.MethodGet, c.URL, header, c.options)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified {
		return nil
	}
	if err := c.store(response.Body); err != nil {
		return err
	}
	return os.WriteFile(etagPath, []byte(response.Header.Get("ETag")), 0o600)
}

func request(ctx context.Context, env *job.Env, method, address string, header http.Header, options Options) (*http.Response, error) {
	if scheme, _, _ := strings.Cut(address, "://"); scheme != "http" && scheme != "https" {
		return nil, fmt.Errorf("%s:// sources are not supported by Natron", scheme)
	}
	client, err := web.NewClient(env.Config, web.TLS{SkipVerify: options.VerifySSL != nil && !*options.VerifySSL})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, errors.New("the URL is malformed")
	}
	req.Header = header
	response, err := client.Do(req)
	if err != nil {
		return nil, errors.Unwrap(err) // the wrapper repeats the URL, with its user name
	}
	if response.StatusCode/100 != 2 && response.StatusCode != http.StatusNotModified {
		return nil, errors.Join(web.Refusal(response), response.Body.Close())
	}
	return response, nil
}

func reachable(ctx context.Context, env *job.Env, address string, options Options) bool {
	if isFTP(address) {
		transfer, err := web.OpenFTP(ctx, env.Config, address)
		if err == nil {
			_ = transfer.Close()
		}
		return err == nil
	}
	response, err := request(ctx, env, http.MethodGet, address, http.Header{}, options) // signed URLs refuse HEAD
	if err == nil {
		_ = response.Body.Close()
	}
	return err == nil
}

// WriteTemp copies the content to a new file in a folder ("" for the system's), which the caller removes.
func (c *Content) WriteTemp(ctx context.Context, folder, suffix string, perms files.Perms) (string, error) {
	reader, err := c.Open(ctx)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	return files.WriteTemp(folder, suffix, reader, perms)
}
