package fileserver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"natron/internal/hashcache"
	"natron/internal/job"
	"natron/transport"
)

// absenceLife is how long "not found" holds: an earlier state of the job may make the file.
const absenceLife = 2 * time.Second

type fileKey struct{ saltenv, path string }

type remoteFile struct {
	job.FileInfo
	found   bool
	asked   time.Time
	content []byte // nil until it has arrived
	err     error
	used    bool // by this job, and not only fetched on the chance
}

// Client is one job's view of a master's files. It sees each file as it was when first asked for.
type Client struct {
	caller   transport.Caller
	jid      string
	contents *contentsByHash
	habits   *Habits

	mu    sync.Mutex
	first *fileKey
	files map[fileKey]*remoteFile
	envs  []string
}

// contentsByHash is shared by every job and minion of a process.
type contentsByHash struct{ memory[hashcache.Sum] }

// NewClient returns the file client of the job that env describes.
func NewClient(caller transport.Caller, env *job.Env, habits *Habits) *Client {
	c := &Client{caller: caller, jid: env.JID, habits: habits, contents: job.Slot[contentsByHash](env.Process)}
	env.Job.Defer(c.rememberHabit)
	return c
}

// Envs implements job.Files.
func (c *Client) Envs(ctx context.Context) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.envs == nil {
		if err := c.caller.Call(ctx, transport.OpEnvs, transport.FilesRequest{JID: c.jid}, &c.envs); err != nil {
			return nil, err
		}
	}
	return slices.Clone(c.envs), nil
}

// Prefetch implements job.Files. If it fails, the later calls report why.
func (c *Client) Prefetch(ctx context.Context, saltenv string, paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.describe(ctx, saltenv, paths)
}

// describe asks about the paths that are not yet known. The job's first question also brings all
// that the last job with the same first question went on to ask for.
func (c *Client) describe(ctx context.Context, saltenv string, paths []string) error {
	wanted := map[fileKey]hashcache.Sum{}
	if c.first == nil && len(paths) > 0 {
		c.first, c.files = &fileKey{saltenv, paths[0]}, map[fileKey]*remoteFile{}
		maps.Copy(wanted, c.habits.get(*c.first))
	}
	for _, path := range paths {
		key := fileKey{saltenv, path}
		if _, asking := wanted[key]; !asking && c.files[key].isStale() {
			wanted[key] = hashcache.Sum{}
		}
	}
	byEnv := map[string][]string{}
	for key := range wanted {
		byEnv[key.saltenv] = append(byEnv[key.saltenv], key.path)
	}
	for env, all := range byEnv {
		for batch := range slices.Chunk(all, transport.MaxBatch) {
			if err := c.describeBatch(ctx, env, batch, wanted); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *remoteFile) isStale() bool { return f == nil || !f.found && time.Since(f.asked) > absenceLife }

func (c *Client) describeBatch(ctx context.Context, saltenv string, paths []string, last map[fileKey]hashcache.Sum) error {
	request := transport.FilesRequest{JID: c.jid, Saltenv: saltenv, Paths: paths, Have: make([][]byte, len(paths))}
	for i, path := range paths {
		sum := last[fileKey{saltenv, path}]
		if _, have := c.contents.get(sum); have {
			request.Have[i] = sum[:]
		}
	}
	var answers []transport.File
	if err := c.caller.Call(ctx, transport.OpStat, request, &answers); err != nil {
		return err
	}
	if len(answers) != len(paths) {
		return errors.New("the master's answer does not match the question")
	}
	now := time.Now()
	for i, answer := range answers {
		file := &remoteFile{found: answer.Found, asked: now, FileInfo: job.FileInfo{Size: answer.Size, Mode: fs.FileMode(answer.Mode)}}
		copy(file.Hash[:], answer.Hash)
		if answer.Error != "" {
			file.err = errors.New(answer.Error)
		}
		if answer.Inline {
			// The content rules, in case the file was edited between being hashed and being read.
			file.content = append([]byte{}, answer.Content...)
			file.Size, file.Hash = int64(len(file.content)), sha256.Sum256(file.content)
			c.contents.put(file.Hash, file.content)
		} else {
			file.content, _ = c.contents.get(file.Hash)
		}
		c.files[fileKey{saltenv, paths[i]}] = file
	}
	return nil
}

func (c *Client) lookup(ctx context.Context, saltenv, path string) (remoteFile, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := fileKey{saltenv, path}
	if c.files[key].isStale() {
		if err := c.describe(ctx, saltenv, []string{path}); err != nil {
			return remoteFile{}, err
		}
	}
	file := c.files[key]
	file.used = true
	if !file.found && file.err == nil {
		return remoteFile{}, notFound(saltenv, path)
	}
	return *file, file.err
}

// Stat implements job.Files.
func (c *Client) Stat(ctx context.Context, saltenv, path string) (job.FileInfo, error) {
	file, err := c.lookup(ctx, saltenv, path)
	return file.FileInfo, err
}

// Read implements job.Files.
func (c *Client) Read(ctx context.Context, saltenv, path string) ([]byte, error) {
	file, err := c.lookup(ctx, saltenv, path)
	if err != nil || file.content != nil {
		return file.content, err
	}
	if file.Size > job.MaxReadSize {
		return nil, tooLarge(path)
	}
	if content, ok := c.contents.get(file.Hash); ok {
		return content, nil
	}
	stream := c.download(ctx, saltenv, path, file.FileInfo)
	defer stream.Close()
	content, err := io.ReadAll(stream)
	if err == nil && len(content) <= smallFile {
		c.contents.put(file.Hash, content)
	}
	return content, err
}

// Open implements job.Files.
func (c *Client) Open(ctx context.Context, saltenv, path string) (io.ReadCloser, error) {
	file, err := c.lookup(ctx, saltenv, path)
	if err != nil {
		return nil, err
	}
	if file.content != nil {
		return io.NopCloser(bytes.NewReader(file.content)), nil
	}
	return c.download(ctx, saltenv, path, file.FileInfo), nil
}

// List implements job.Files.
func (c *Client) List(ctx context.Context, saltenv, folder string) ([]job.Entry, error) {
	return c.ListFolders(ctx, saltenv, []string{folder})
}

// ListFolders is List for several folders, in one round trip.
func (c *Client) ListFolders(ctx context.Context, saltenv string, folders []string) ([]job.Entry, error) {
	var entries []job.Entry
	err := c.caller.Call(ctx, transport.OpList, transport.FilesRequest{JID: c.jid, Saltenv: saltenv, Paths: folders}, &entries)
	return entries, err
}

func (c *Client) rememberHabit() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.first == nil {
		return nil
	}
	used := map[fileKey]hashcache.Sum{}
	for key, file := range c.files {
		if file.used {
			used[key] = file.Hash
		}
	}
	c.habits.put(*c.first, used)
	return nil
}
