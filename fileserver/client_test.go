package fileserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"natron/internal/config"
	"natron/internal/job"
	"natron/transport"
)

// wire joins a client to a service, and counts the round trips.
type wire struct {
	t        *testing.T
	root     string
	handlers transport.Handlers
	habits   Habits
	process  job.Store
	trips    atomic.Int32
}

func newWire(t *testing.T) *wire {
	w := &wire{t: t, root: t.TempDir()}
	options := RootsOptions{Process: &job.Store{}}
	w.handlers = NewService(func() job.Files { return NewRoots([]config.Root{{Env: "base", Folders: []string{w.root}}}, options) }).Handlers()
	return w
}

func (w *wire) Call(ctx context.Context, operation transport.Operation, request, reply any) error {
	w.trips.Add(1)
	data, err := w.handlers.Answer(ctx, "minion", operation, transport.Marshal(request))
	if err != nil {
		return err
	}
	return transport.Unmarshal(data, reply)
}

func (w *wire) write(name, text string) {
	path := filepath.Join(w.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *wire) job(work func(*Client)) (trips int32) {
	env := &job.Env{Job: &job.Store{}, Process: &w.process}
	defer env.Job.Close()
	w.trips.Store(0)
	work(NewClient(w, env, &w.habits))
	return w.trips.Load()
}

func TestARepeatedJobTakesOneRoundTripAndSeesEdits(t *testing.T) {
	w := newWire(t)
	for round, text := range []string{"one", "two"} {
		for n := range 50 {
			w.write(fmt.Sprint("f", n), text)
		}
		trips := w.job(func(c *Client) {
			for n := range 50 {
				if got, err := c.Read(t.Context(), "base", fmt.Sprint("f", n)); err != nil || string(got) != text {
					t.Fatalf("got %q, %v", got, err)
				}
			}
			if _, err := c.Stat(t.Context(), "base", "absent"); !errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("a missing file gave %v", err)
			}
		})
		if round == 1 && trips != 1 {
			t.Errorf("the second job took %d round trips", trips)
		}
	}
}

func TestAFileThatChangesDuringItsTransferIsAnError(t *testing.T) {
	w := newWire(t)
	w.write("big", strings.Repeat("a", 3*transport.PartSize))
	w.job(func(c *Client) {
		stream, err := c.Open(t.Context(), "base", "big")
		if err != nil {
			t.Fatal(err)
		}
		defer stream.Close()
		w.write("big", strings.Repeat("b", 3*transport.PartSize))
		if _, err := io.ReadAll(stream); err == nil || !strings.Contains(err.Error(), "changed on the master") {
			t.Errorf("got %v", err)
		}
	})
}

func TestListingFollowsLinksButNotLoops(t *testing.T) {
	w, outside := newWire(t), t.TempDir()
	w.write("a/file", "")
	if err := errors.Join(os.WriteFile(outside+"/far", nil, 0o644), os.Symlink(outside, w.root+"/a/out"), os.Symlink("..", w.root+"/a/loop"),
		os.Symlink("nowhere", w.root+"/a/broken")); err != nil {
		t.Fatal(err)
	}
	w.job(func(c *Client) {
		entries, err := c.List(t.Context(), "base", "")
		var paths []string
		for _, entry := range entries {
			paths = append(paths, entry.Path)
		}
		if got := strings.Join(paths, " "); err != nil || got != "a a/file a/loop a/out a/out/far" {
			t.Errorf("got %s, %v", got, err)
		}
	})
}
