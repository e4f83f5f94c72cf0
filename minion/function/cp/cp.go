// Package cp holds the functions that list served files and fetch them.
package cp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state/source"
)

// Functions returns the cp family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("cp.envs", "List the file server's environments.", envs),
		job.Query("cp.list_master", "List the served files.", listing(func(e job.Entry) bool { return !e.Dir })),
		job.Query("cp.list_master_dirs", "List the served folders.", listing(func(e job.Entry) bool { return e.Dir })),
		job.Query("cp.list_master_symlinks", "Return what each served link leads to.", listSymlinks),
		job.Query("cp.list_states", "List the names of the served SLS files.", listStates),
		job.Query("cp.get_file_str", "Return a file's text, or False if it is missing.", fetching(false, text)),
		job.Query("cp.hash_file", "Return a file's SHA-256.", fetching("", hash)),
		job.Query("cp.stat_file", "Return a file's mode.", statFile),
		job.Query("cp.is_cached", "Return the path of a file's copy in the cache, if there is one.", isCached),
		job.Define("cp.cache_file", "Fetch a file to the cache, and return its path there.", fetching(false, cache)).Ordered("path", "saltenv", "source_hash", "verify_ssl", "use_etag"),
		job.Define("cp.cache_files", "Fetch several files to the cache, and return their paths there.", cacheFiles),
		job.Define("cp.cache_dir", "Fetch a served folder to the cache, and return its files' paths there.", cacheDir),
		job.Define("cp.cache_master", "Fetch every served file to the cache, and return their paths there.", cacheMaster),
		job.Query("cp.cache_dest", "Return where a URL is kept once it is fetched.", cacheDest),
		job.Define("cp.get_file", "Copy a served file to the minion.", getFile),
		job.Define("cp.get_url", "Copy a URL to the minion, or return its text if dest is None.", getURL),
		job.Define("cp.get_template", "Render a served template to a file on the minion.", getTemplate),
		job.Define("cp.get_dir", "Copy a served folder into a folder on the minion.", getDir).Ordered("path", "dest", "saltenv", "template", "gzip"),
		job.Define("cp.cache_local_file", "Copy one of the minion's own files to the cache, and return its path there.", cacheLocalFile),
		job.Query("cp.list_minion", "List the served and local files that are in the cache.", listMinion),
		job.Define("cp.push", "Send a file to minions/ID/files in the master's cachedir, if the master sets file_recv.", push),
		job.Define("cp.push_dir", "Send the files below a folder to the master, as cp.push does.", pushDir),
		job.Define("cp.recv", "Write the files that salt-cp sends.", receive),
	}
}

func envs(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	names, err := env.Files.Envs(ctx)
	return value.ListFrom(names), err
}

type listArgs struct {
	Saltenv string `arg:"saltenv" doc:"The environment."`
	Prefix  string `arg:"prefix" doc:"What the paths start with."`
}

func (a listArgs) entries(ctx context.Context, env *job.Env) ([]job.Entry, error) {
	prefix := strings.TrimLeft(a.Prefix, "/")
	folder := prefix[:max(strings.LastIndexByte(strings.TrimRight(prefix, "/"), '/'), 0)]
	all, err := env.Files.List(ctx, source.WithSaltenv(env, a.Saltenv).DefaultSaltenv(), folder)
	var entries []job.Entry
	for _, entry := range all {
		if strings.HasPrefix(entry.Path, prefix) {
			entries = append(entries, entry)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return entries, err
}

func listing(wanted func(job.Entry) bool) func(context.Context, *job.Env, listArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
		entries, err := a.entries(ctx, env)
		paths := value.ListOf()
		for _, entry := range entries {
			if wanted(entry) {
				paths.Append(entry.Path)
			}
		}
		return paths, err
	}
}

func listSymlinks(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	entries, err := a.entries(ctx, env)
	links := &value.Dict{}
	for _, entry := range entries {
		if entry.Link != "" {
			links.Set(entry.Path, entry.Link)
		}
	}
	return links, err
}

func listStates(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	entries, err := a.entries(ctx, env)
	var names []string
	for _, entry := range entries {
		if name, isSLS := strings.CutSuffix(entry.Path, ".sls"); isSLS && !entry.Dir {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(name, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return value.ListFrom(slices.Compact(names)), err
}

type fileArgs struct {
	Path    string `arg:"path|url,required" doc:"The URL or path."`
	Saltenv string `arg:"saltenv" doc:"The environment of a salt:// URL."`
	source.Options
}

func (a fileArgs) find(ctx context.Context, env *job.Env) (*source.Content, error) {
	a.SkipVerify = a.Hash == ""
	return source.Find(ctx, source.WithSaltenv(env, a.Saltenv), a.Path, a.Options, "")
}

// fetching returns a function that uses a file, or returns a stand-in if that is missing.
func fetching(ifMissing value.Value, use func(context.Context, *source.Content) (value.Value, error)) func(context.Context, *job.Env, fileArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a fileArgs) (value.Value, error) {
		content, err := a.find(ctx, env)
		if errors.Is(err, source.ErrNotFound) {
			return ifMissing, nil
		} else if err != nil {
			return nil, err
		}
		return use(ctx, content)
	}
}

func text(ctx context.Context, c *source.Content) (value.Value, error)  { return c.Read(ctx) }
func cache(ctx context.Context, c *source.Content) (value.Value, error) { return c.Local(ctx) }
func statFile(ctx context.Context, env *job.Env, a struct {
	fileArgs
	Octal bool `arg:"octal,keyword" default:"true" doc:"False returns the number that stat gives."`
}) (value.Value, error) {
	return fetching(nil, func(_ context.Context, c *source.Content) (value.Value, error) {
		if a.Octal {
			return c.Mode.String(), nil
		}
		return unix.S_IFREG | int(c.Mode), nil
	})(ctx, env, a.fileArgs)
}

func cacheDest(_ context.Context, env *job.Env, a fileArgs) (value.Value, error) {
	return source.CachePath(source.WithSaltenv(env, a.Saltenv), a.Path), nil
}

func hash(ctx context.Context, c *source.Content) (value.Value, error) {
	sum, err := c.Checksum(ctx)
	return value.DictOf("hash_type", sum.Type, "hsum", sum.Hex), err
}

func isCached(_ context.Context, env *job.Env, a fileArgs) (value.Value, error) {
	if path := source.CachePath(source.WithSaltenv(env, a.Saltenv), a.Path); path != a.Path && files.IsFile(path) {
		return path, nil
	} else if kept := localCopy(env, path); path == a.Path && files.IsFile(kept) {
		return kept, nil
	}
	return "", nil
}

type filesArgs struct {
	Paths   args.CommaList `arg:"paths,required" doc:"The URLs, as a list or with commas between them."`
	Saltenv string         `arg:"saltenv" doc:"The environment of salt:// URLs."`
}

func cacheFiles(ctx context.Context, env *job.Env, a filesArgs) (value.Value, error) {
	paths := value.ListOf()
	for _, url := range a.Paths {
		path, err := fetching(false, cache)(ctx, env, fileArgs{Path: url, Saltenv: a.Saltenv})
		if err != nil {
			return nil, err
		}
		paths.Append(path)
	}
	return paths, nil
}

type getArgs struct {
	Path     string        `arg:"path,required" doc:"The URL."`
	Dest     args.Optional `arg:"dest" doc:"Where on the minion it goes; the cache if empty."`
	Saltenv  string        `arg:"saltenv" doc:"The environment of a salt:// URL."`
	MakeDirs bool          `arg:"makedirs" doc:"Make missing parent folders."`
	Template string        `arg:"template" doc:"The engine that renders path and dest; for cp.get_template, the file."`
	Hash     string        `arg:"source_hash,keyword" doc:"The checksum that the file must have."`
	_        args.Ignored  `arg:"gzip,keyword"`
}

func (a getArgs) file() fileArgs {
	return fileArgs{Path: a.Path, Saltenv: a.Saltenv, Options: source.Options{Hash: a.Hash}}
}

// paths returns the source and the destination, rendered if there is a template engine.
func (a getArgs) paths(ctx context.Context, env *job.Env) (from, to string, err error) {
	if from, err = source.RenderText(ctx, env, a.Template, a.Path, nil); err == nil && value.Truth(a.Dest.Value) {
		to, err = source.RenderText(ctx, env, a.Template, value.Str(a.Dest.Value), nil)
	}
	return from, to, err
}

// save returns where it put the content, or False if the folder is missing.
func (a getArgs) save(ctx context.Context, env *job.Env, content *source.Content, path string) (value.Value, error) {
	if files.IsDir(path) || strings.HasSuffix(path, "/") {
		address, _, _ := strings.Cut(a.Path, "?")
		path = filepath.Join(path, filepath.Base(address))
	}
	if folder := filepath.Dir(path); !a.MakeDirs && !files.IsDir(folder) {
		return job.Exit{Value: false, Code: 1}, nil
	} else if err := files.MkdirAll(env, folder, files.Perms{}); err != nil {
		return nil, err
	}
	return path, content.WriteTo(ctx, env, path, files.Perms{})
}

func getFile(ctx context.Context, env *job.Env, a getArgs) (_ value.Value, err error) {
	var dest string
	if a.Path, dest, err = a.paths(ctx, env); err != nil {
		return nil, err
	}
	return fetching("", func(ctx context.Context, content *source.Content) (value.Value, error) {
		if dest == "" {
			return content.Local(ctx)
		}
		return a.save(ctx, env, content, dest)
	})(ctx, env, a.file())
}

func getURL(ctx context.Context, env *job.Env, a getArgs) (value.Value, error) {
	if a.Dest.Or("") == nil {
		return fetching(false, text)(ctx, env, a.file())
	}
	return getFile(ctx, env, a)
}

type templateArgs struct {
	Path     string `arg:"path,required" doc:"The template's URL."`
	Dest     string `arg:"dest,required" doc:"Where on the minion it goes; the cache if empty."`
	Template string `arg:"template" default:"jinja" doc:"The engine that renders it."`
	Saltenv  string `arg:"saltenv" doc:"The environment of a salt:// URL."`
	MakeDirs bool   `arg:"makedirs" doc:"Make missing parent folders."`
	source.Variables
	Extra *value.Dict `arg:",extra"`
}

func getTemplate(ctx context.Context, env *job.Env, a templateArgs) (value.Value, error) {
	if a.Extra.Has("test") {
		return nil, errors.New("cp.get_template has no dry run, so it does not take 'test'")
	}
	content, err := source.Load(ctx, source.WithSaltenv(env, a.Saltenv), a.Path, a.Template, a.Over(a.Extra))
	if errors.Is(err, source.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return nil, err
	}
	if a.Dest == "" {
		a.Dest = env.Config.CachePath("rendered", filepath.Join("/", a.Path))
		if err := os.MkdirAll(filepath.Dir(a.Dest), 0o700); err != nil {
			return nil, err
		}
	}
	return getArgs{Path: a.Path, MakeDirs: a.MakeDirs}.save(ctx, env, content, a.Dest)
}

// eachServed calls do for each file below a salt:// folder, with its URL and its path from the folder's
// parent, and returns what do did. If empty folders are wanted, they have no content.
func eachServed(ctx context.Context, env *job.Env, url string, filter source.Filter, empty bool, do func(content *source.Content, url, path string) (value.Value, error)) (value.Value, error) {
	saltenv, folder, _ := job.ParseURL(url, env.DefaultSaltenv())
	folder = strings.TrimRight(folder, "/")
	entries, err := listArgs{Saltenv: saltenv, Prefix: folder + "/"}.entries(ctx, env)
	results, filled := value.ListOf(), map[string]bool{}
	for _, entry := range entries {
		filled[filepath.Dir(entry.Path)] = true
	}
	for _, entry := range entries {
		if entry.Dir && (!empty || filled[entry.Path]) || !filepath.IsLocal(entry.Path) || !entry.Dir && !filter.Takes(entry.Path) {
			continue
		}
		var content *source.Content
		url := "salt://" + entry.Path + "?saltenv=" + saltenv
		if !entry.Dir {
			if content, err = source.Trusted(ctx, env, url); err != nil {
				return nil, err
			}
		}
		result, err := do(content, url, entry.Path[strings.LastIndexByte(folder, '/')+1:])
		if err != nil {
			return nil, err
		}
		results.Append(result)
	}
	return results, err
}

type folderArgs struct {
	Path    string `arg:"path,required" doc:"The folder's URL."`
	Saltenv string `arg:"saltenv" doc:"The environment."`
	Empty   bool   `arg:"include_empty" doc:"Also make the empty folders."`
	source.Filter
}

func cacheDir(ctx context.Context, env *job.Env, a folderArgs) (value.Value, error) {
	env = source.WithSaltenv(env, a.Saltenv)
	return eachServed(ctx, env, a.Path, a.Filter, a.Empty, func(content *source.Content, url, _ string) (value.Value, error) {
		if content == nil {
			return source.CachePath(env, url), os.MkdirAll(source.CachePath(env, url), 0o700)
		}
		return content.Local(ctx)
	})
}

func cacheMaster(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	return cacheDir(ctx, env, folderArgs{Path: "salt://" + a.Prefix, Saltenv: a.Saltenv})
}

func getDir(ctx context.Context, env *job.Env, a getArgs) (value.Value, error) {
	url, dest, err := a.paths(ctx, env)
	if err != nil || dest == "" {
		return nil, cmp.Or(err, errors.New("argument 'dest' is required"))
	}
	return eachServed(ctx, source.WithSaltenv(env, a.Saltenv), url, source.Filter{}, true, func(content *source.Content, _, path string) (value.Value, error) {
		if content == nil {
			return filepath.Join(dest, path), files.MkdirAll(env, filepath.Join(dest, path), files.Perms{})
		}
		return getArgs{Path: path, MakeDirs: true}.save(ctx, env, content, filepath.Join(dest, path))
	})
}
