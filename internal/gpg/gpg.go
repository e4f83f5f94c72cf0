// Package gpg decrypts armoured PGP messages with the gpg program, which alone reads a site's key folder.
package gpg

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/memo"
	"natron/internal/value"
)

const (
	begin   = "-----BEGIN PGP MESSAGE-----"
	end     = "-----END PGP MESSAGE-----"
	timeout = time.Minute
)

// Error is a value that could not be decrypted.
type Error struct {
	Path []value.Value // the keys and indexes that lead to it
	Err  error
}

func (e *Error) Error() string { return "A GPG value cannot be decrypted: " + e.Err.Error() }

// cache spares running gpg again for each minion that gets a value. It is never written to disk.
type cache struct {
	plain   memo.Cache[[sha256.Size]byte, string]
	running singleflight.Group
}

// KeyFolder returns where the keys are.
func KeyFolder(settings *config.Config) string {
	return cmp.Or(settings.Text("gpg_keydir"), filepath.Join(settings.Text("config_dir"), "gpgkeys"))
}

// Decrypt replaces each message in the strings of data, which it may change. The error is an *Error.
func Decrypt(ctx context.Context, settings *config.Config, process *job.Store, data value.Value) (value.Value, error) {
	d := decrypter{job.Slot[cache](process), KeyFolder(settings)}
	var found []*place
	collect(data, nil, func(plain value.Value) { data = plain }, map[value.Value]bool{}, &found)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, at := range found {
		group.Go(func() (err error) {
			if at.text, err = d.text(ctx, at.text); err != nil {
				return &Error{Path: at.path, Err: err}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, at := range found {
		if utf8.ValidString(at.text) {
			at.set(at.text)
		} else {
			at.set(value.Bytes(at.text))
		}
	}
	return data, nil
}

// place is a string that holds a message.
type place struct {
	text string
	path []value.Value
	set  func(value.Value)
}

// collect visits a list or a dict once, however many YAML aliases lead to it.
func collect(v value.Value, path []value.Value, set func(value.Value), seen map[value.Value]bool, found *[]*place) {
	switch v := v.(type) {
	case string:
		if strings.Contains(v, begin) {
			*found = append(*found, &place{v, append([]value.Value(nil), path...), set})
		}
	case *value.Dict:
		if !seen[v] {
			seen[v] = true
			for key, item := range v.All() {
				collect(item, append(path, key), func(plain value.Value) { v.Put(key, plain) }, seen, found)
			}
		}
	case *value.List:
		if !seen[v] {
			seen[v] = true
			for i, item := range v.Items {
				collect(item, append(path, i), func(plain value.Value) { v.Items[i] = plain }, seen, found)
			}
		}
	}
}

type decrypter struct {
	*cache
	folder string
}

func (d decrypter) text(ctx context.Context, text string) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, begin)
		if out.WriteString(before); !found {
			return strings.TrimRight(out.String(), "\n"), nil
		}
		body, after, whole := strings.Cut(rest, end)
		if !whole {
			return "", errors.New("it has no line " + end)
		}
		plain, err := d.message(ctx, body)
		if err != nil {
			return "", err
		}
		out.WriteString(plain)
		text = after
	}
}

func (d decrypter) message(ctx context.Context, body string) (string, error) {
	key := sha256.Sum256([]byte(d.folder + "\x00" + body))
	return d.plain.Get(key, len(body), func() (string, error) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		// Other jobs may be waiting for this run, so it does not end with this one.
		plain, err, _ := d.running.Do(string(key[:]), func() (any, error) { return d.run(context.WithoutCancel(ctx), body) })
		return value.Str(plain), err
	})
}

func (d decrypter) run(ctx context.Context, body string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command := exec.CommandContext(ctx, "gpg", "--homedir", d.folder, "--batch", "--no-tty", "--quiet", "--no-permission-warning", "--skip-verify", "--decrypt")
	var complaints bytes.Buffer
	command.Stdin, command.Stderr, command.WaitDelay = strings.NewReader(armoured(body)), &complaints, time.Second
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return "", err
	}
	plain, err := io.ReadAll(io.LimitReader(output, job.MaxReadSize+1))
	if len(plain) > job.MaxReadSize {
		cancel()
		_ = command.Wait()
		return "", fmt.Errorf("it is larger than %d MiB", job.MaxReadSize>>20)
	}
	if err = cmp.Or(command.Wait(), err); err != nil {
		return "", fmt.Errorf("%.500s (with the keys in %s)", cmp.Or(strings.Join(strings.Fields(complaints.String()), " "), err.Error()), d.folder)
	}
	return string(plain), nil
}

// armoured returns a message as gpg reads it. Sites indent its lines, and write their ends as \n.
func armoured(body string) string {
	lines := strings.Split(strings.ReplaceAll(body, `\n`, "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return begin + strings.Join(lines, "\n") + end + "\n"
}
