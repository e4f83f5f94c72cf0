package gitrepo

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"natron/internal/system/files"
)

const (
	// smallBlob is the size up to which a file is kept in memory. A larger one is copied to the
	// disk, as minions ask for it in chunks.
	smallBlob = 256 << 10
	copyLife  = 24 * time.Hour
)

// objectReader is one git cat-file, which spares starting a process for each file.
type objectReader struct {
	mu      sync.Mutex
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func (o *objectReader) read(r *Repository, id string, withContent bool) (size int64, data []byte, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for range 2 { // the process may have died since its last use
		if size, data, err = o.ask(r, id, withContent); err == nil {
			return size, data, nil
		}
		o.stop()
	}
	return 0, nil, errors.New("reading " + id + " from the copy of " + r.URL() + ": " + err.Error())
}

func (o *objectReader) ask(r *Repository, id string, withContent bool) (size int64, data []byte, err error) {
	if o.command == nil {
		mode := "--batch-check=%(objectsize)"
		if withContent {
			mode = "--batch=%(objectsize)"
		}
		if err := o.start(r.command(context.Background(), nil, "cat-file", mode)); err != nil {
			return 0, nil, err
		}
	}
	if _, err := io.WriteString(o.in, id+"\n"); err != nil {
		return 0, nil, err
	}
	header, err := o.out.ReadString('\n')
	if _, unread := fmt.Sscanf(header, "%d\n", &size); err != nil || unread != nil {
		return 0, nil, fmt.Errorf("git answered %q", header)
	} else if !withContent {
		return size, nil, nil
	}
	data = make([]byte, size+1)
	_, err = io.ReadFull(o.out, data)
	return size, data[:size], err
}

func (o *objectReader) start(command *exec.Cmd) (err error) {
	if o.in, err = command.StdinPipe(); err != nil {
		return err
	}
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err == nil {
		o.command, o.out = command, bufio.NewReader(out)
	}
	return err
}

func (o *objectReader) stop() {
	if o.command != nil {
		_ = o.command.Process.Kill()
		_ = o.command.Wait()
		o.command = nil
	}
}

func (o *objectReader) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stop()
	return nil
}

// Read returns a file's content, which the caller must not change.
func (r *Repository) Read(file Blob) ([]byte, error) {
	return r.blobs.Get(file.id, int(file.Size), func() ([]byte, error) {
		_, data, err := r.contents.read(r, file.id, true)
		return data, err
	})
}

func (r *Repository) size(id string) (int64, error) {
	return r.sizes.Get(id, 0, func() (int64, error) {
		size, _, err := r.headers.read(r, id, false)
		return size, err
	})
}

type smallContent struct{ *bytes.Reader }

func (smallContent) Close() error { return nil }

// Open streams a file's content.
func (r *Repository) Open(ctx context.Context, file Blob) (io.ReadSeekCloser, error) {
	if file.Size <= smallBlob {
		data, err := r.Read(file)
		return smallContent{bytes.NewReader(data)}, err
	}
	path := filepath.Join(r.folder, "large", file.id)
	if opened, err := os.Open(path); err == nil {
		return opened, nil
	}
	if err := r.copyOut(ctx, file, path); err != nil {
		return nil, errors.New("reading " + file.id + " from the copy of " + r.URL() + ": " + err.Error())
	}
	return os.Open(path)
}

func (r *Repository) copyOut(ctx context.Context, file Blob, path string) error {
	r.copying.Lock()
	defer r.copying.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || files.Exists(path) {
		return err
	}
	content, into := io.Pipe()
	defer content.Close()
	command := r.command(ctx, nil, "cat-file", "blob", file.id)
	command.Stdout = into
	go func() { into.CloseWithError(command.Run()) }()
	return files.WriteAtomicFrom(path, content, 0o600)
}

// removeOldCopies frees the disk of large files. One that is still wanted is copied out again.
func (r *Repository) removeOldCopies() {
	entries, _ := os.ReadDir(filepath.Join(r.folder, "large"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > copyLife {
			_ = os.Remove(filepath.Join(r.folder, "large", entry.Name()))
		}
	}
}

// Sum returns the SHA-256 of a file's content.
func (r *Repository) Sum(ctx context.Context, file Blob) ([sha256.Size]byte, error) {
	return r.sums.Get(file.id, 0, func() (sum [sha256.Size]byte, err error) {
		content, err := r.Open(ctx, file)
		if err != nil {
			return sum, err
		}
		defer content.Close()
		digest := sha256.New()
		_, err = io.Copy(digest, content)
		return [sha256.Size]byte(digest.Sum(nil)), err
	})
}
