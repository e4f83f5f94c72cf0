package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"natron/internal/job"
	"natron/internal/memo"
	"natron/internal/system/files"
)

const (
	fetchTimeout = 15 * time.Minute
	// retryPause keeps a fleet's requests from each trying a remote that was never fetched.
	retryPause = 2 * time.Second
)

// Refs is the commits of a repository at one moment, by "branch/NAME" and "tag/NAME". It never changes.
type Refs map[string]string

func (r Refs) named(name string, kinds []string) string {
	for _, kind := range kinds {
		if commit := r[kind+"/"+name]; commit != "" {
			return commit
		}
	}
	return ""
}

// pool gives all the remotes of a process that have one origin one Repository.
type pool struct {
	mu    sync.Mutex
	known map[poolKey]*Repository
}

type poolKey struct {
	cache string
	from  origin
}

func (p *pool) repository(process *job.Store, cache string, from origin) *Repository {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := poolKey{cache, from}
	if p.known == nil {
		p.known = map[poolKey]*Repository{}
	}
	if p.known[key] == nil {
		name := sha256.Sum256([]byte(from.url + "\n" + from.refspecs))
		p.known[key] = &Repository{from: from, folder: filepath.Join(cache, fmt.Sprintf("%x", name[:16])), turn: make(chan struct{}, 1)}
		process.Defer(p.known[key].contents.close)
		process.Defer(p.known[key].headers.close)
	}
	return p.known[key]
}

// Repository is the local copy of a remote. It is safe for concurrent use, also by several processes.
type Repository struct {
	from    origin
	folder  string
	refs    atomic.Pointer[Refs] // nil until a fetch has succeeded, now or in an earlier process
	watched atomic.Bool

	turn    chan struct{} // held for a fetch, and guards the next two
	tried   time.Time
	failure error

	contents, headers objectReader
	copying           sync.Mutex
	trees             memo.Cache[string, map[string]item]
	sizes             memo.Cache[string, int64]
	blobs             memo.Cache[string, []byte]
	sums              memo.Cache[string, [sha256.Size]byte]
}

// URL returns the remote's address, without any password.
func (r *Repository) URL() string { return r.from.url }

// Refs returns the remote's last known refs. Unless Watch keeps them fresh, it first fetches on the
// process's first use and after each interval. It fails only if the remote was never fetched.
func (r *Remote) Refs(ctx context.Context, log *slog.Logger) (Refs, error) {
	if refs := r.refs.Load(); refs != nil && r.watched.Load() {
		return *refs, nil
	}
	done, err := r.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	if age := time.Since(r.tried); age > r.Interval || r.refs.Load() == nil && age > retryPause {
		if r.update(ctx); r.failure != nil && r.refs.Load() != nil {
			log.Warn("a git remote cannot be fetched, so its last good tree is used", "error", r.failure)
		}
	}
	if refs := r.refs.Load(); refs != nil {
		return *refs, nil
	}
	return nil, fmt.Errorf("a git remote has never been fetched: %w", cmp.Or(ctx.Err(), r.failure))
}

// Update fetches now, and reports whether any ref has changed.
func (r *Repository) Update(ctx context.Context) (changed bool, err error) {
	done, err := r.takeTurn(ctx)
	if err != nil {
		return false, err
	}
	defer done()
	before := r.refs.Load()
	if r.update(ctx); r.failure != nil {
		return false, r.failure
	}
	return before == nil || !maps.Equal(*before, *r.refs.Load()), nil
}

func (r *Repository) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case r.turn <- struct{}{}:
		return func() { <-r.turn }, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for %s to be fetched: %w", r.URL(), context.Cause(ctx))
	}
}

func (r *Repository) update(ctx context.Context) {
	limit := fetchTimeout
	if deadline, ok := ctx.Deadline(); ok && files.Exists(r.refsFile()) {
		limit = time.Until(deadline) / 2 // leaves time to use the last good tree
	}
	if r.failure = r.fetch(ctx, limit); r.failure == nil || r.refs.Load() == nil {
		refs, err := r.readRefs()
		if err == nil {
			r.refs.Store(&refs)
		}
		r.failure = cmp.Or(r.failure, err)
	}
	if r.failure != nil {
		// As text, since a missing program or folder must not pass for a file that the tree lacks.
		r.failure = errors.New("fetching " + r.URL() + ": " + r.failure.Error())
	}
	if ctx.Err() == nil {
		r.tried = time.Now()
	}
}

// refsFile holds the refs as of the last fetch that succeeded whole.
func (r *Repository) refsFile() string { return filepath.Join(r.folder, "fetched-refs") }

func (r *Repository) fetch(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	lock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if !files.Exists(r.refsFile()) {
		if _, err := r.git(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
			return err
		}
	}
	options, variables, err := r.from.access(r.folder)
	if err != nil {
		return err
	}
	// Packs survive a power cut, as git syncs them and not loose objects.
	fetch := []string{"-c", "gc.autoDetach=false", "-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--", r.from.url}
	if _, err := r.git(ctx, variables, slices.Concat(options, fetch, strings.Fields(r.from.refspecs))...); err != nil {
		r.removeStaleLocks()
		return err
	}
	r.removeOldCopies()
	return r.saveRefs(ctx)
}

// lock keeps other processes from fetching until the result is closed.
func (r *Repository) lock(ctx context.Context) (*os.File, error) {
	if err := os.MkdirAll(r.folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(r.folder, "fetching"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		taken, err := files.LockByte(file, 0)
		if taken {
			return file, nil
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// removeStaleLocks clears what a git that was killed has left, which would fail every later fetch.
func (r *Repository) removeStaleLocks() {
	_ = fs.WalkDir(os.DirFS(r.folder), ".", func(name string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(name, ".lock") {
			_ = os.Remove(filepath.Join(r.folder, name))
		}
		return nil
	})
}

func (r *Repository) saveRefs(ctx context.Context) error {
	const format = "--format=%(refname) %(if)%(*objectname)%(then)%(*objectname) %(*objecttype)%(else)%(objectname) %(objecttype)%(end)"
	listed, err := r.git(ctx, nil, "for-each-ref", format, "refs/remotes/origin", "refs/tags")
	if saved, unread := os.ReadFile(r.refsFile()); err != nil || unread == nil && bytes.Equal(saved, listed) {
		return err
	}
	return files.WriteAtomic(r.refsFile(), listed, 0o600)
}

func (r *Repository) readRefs() (Refs, error) {
	listed, err := os.ReadFile(r.refsFile())
	refs := Refs{}
	for line := range strings.Lines(string(listed)) {
		ref, target, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		commit, kind, _ := strings.Cut(target, " ")
		if kind == "blob" {
			continue
		}
		if name, ok := strings.CutPrefix(ref, "refs/remotes/origin/"); ok {
			refs["branch/"+name] = commit
		} else {
			refs["tag/"+strings.TrimPrefix(ref, "refs/tags/")] = commit
		}
	}
	return refs, err
}

// commitWithID returns the commit whose id starts with some hex digits, or "".
func (r *Repository) commitWithID(ctx context.Context, digits string) string {
	commit, _ := r.git(ctx, nil, "rev-parse", "--quiet", "--verify", digits+"^{commit}")
	return strings.TrimSpace(string(commit))
}

func (r *Repository) command(ctx context.Context, variables []string, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", append([]string{"--git-dir", r.folder}, words...)...)
	// A git hook that runs a command has these set for its own repository.
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"}, name)
	})
	command.Env = slices.Concat(inherited, []string{"GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, variables)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	command.WaitDelay = 2 * time.Second
	return command
}

func (r *Repository) git(ctx context.Context, variables []string, words ...string) ([]byte, error) {
	output, err := r.command(ctx, variables, words...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("git: %.1000s", strings.Join(strings.Fields(string(exit.Stderr)), " "))
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) { // an SSH control master may outlive git
		return nil, errors.New("git: " + cmp.Or(ctx.Err(), err).Error())
	}
	return output, nil
}
