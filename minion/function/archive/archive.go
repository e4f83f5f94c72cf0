// Package archive holds the functions that make, list and unpack archives.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/textedit"
	"natron/internal/unpack"
	"natron/internal/value"
	"natron/state/command"
	"natron/state/source"
)

// Functions returns the archive family.
func Functions() []job.Function {
	unzipping := job.Define("archive.unzip", "Unpack a zip archive, and list what it held.", extracting("zip")).
		Ordered("zip_file", "dest", "excludes", "options", "template", "runas", "trim_output", "password", "extract_perms")
	return []job.Function{
		job.Query("archive.list", "List what an archive holds.", list).Ordered("name", "archive_format", "options", "strip_components", "clean", "verbose", "saltenv", "source_hash", "use_etag"),
		job.Query("archive.is_encrypted", "Return whether a zip archive needs a password.", isEncrypted).Ordered("name", "clean", "saltenv", "source_hash"),
		job.Define("archive.tar", "Run the tar command, and return the lines of its output.", tar).
			Ordered("options", "tarfile", "sources", "dest", "cwd", "template", "runas"),
		job.Define("archive.gzip", "Compress a file with the gzip command.", compressing("gzip")).Ordered("sourcefile", "template", "runas", "options"),
		job.Define("archive.gunzip", "Unpack a file with the gunzip command.", compressing("gunzip")).Ordered("gzipfile", "template", "runas", "options"),
		job.Define("archive.zip", "Make a zip archive with the zip command, and list what it holds.", zipAndList).Ordered("zip_file", "sources", "template", "cwd", "runas"),
		job.Define("archive.cmd_zip", "Run the zip command, and return the lines of its output.", zip).Ordered("zip_file", "sources", "template", "cwd", "runas"),
		job.Define("archive.unrar", "Unpack a rar archive, and list what it held.", extracting("rar")).Ordered("rarfile", "dest", "excludes", "template", "runas", "trim_output"),
		unzipping, unzipping.Alias("archive.cmd_unzip"),
	}
}

type sourceArgs struct {
	Name    string       `arg:"name,required" doc:"The archive's URL or path."`
	Clean   bool         `arg:"clean,keyword" doc:"Remove the archive from the cache afterwards."`
	Saltenv string       `arg:"saltenv,keyword" doc:"The environment of a salt:// URL."`
	Hash    string       `arg:"source_hash,keyword" doc:"The checksum that the archive must have."`
	_       args.Ignored `arg:"use_etag,keyword"`
}

// local returns the archive's path on this machine.
func (a sourceArgs) local(ctx context.Context, env *job.Env) (string, error) {
	content, err := source.Find(ctx, source.WithSaltenv(env, a.Saltenv), a.Name, source.Options{Hash: a.Hash, SkipVerify: a.Hash == ""}, "")
	if err != nil {
		return "", err
	}
	if a.Clean {
		env.Job.Defer(func() error { content.Discard(); return nil })
	}
	return content.Local(ctx)
}

func isEncrypted(ctx context.Context, env *job.Env, a sourceArgs) (value.Value, error) {
	path, err := a.local(ctx, env)
	if err != nil {
		return nil, err
	}
	return unpack.Archive{Path: path}.IsEncrypted()
}

type listArgs struct {
	sourceArgs
	Format  string       `arg:"archive_format" doc:"tar, zip or rar; by default it goes by the suffix."`
	_       args.Ignored `arg:"options"`
	Strip   int          `arg:"strip_components" doc:"How many leading folders to drop from each name."`
	Verbose bool         `arg:"verbose" doc:"Sort the names into folders, files and links."`
}

func list(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	path, err := a.local(ctx, env)
	if err != nil {
		return nil, err
	}
	archive := unpack.Archive{Path: path, Format: cmp.Or(a.Format, unpack.GuessFormat(a.Name)), Strip: max(a.Strip, 0)}
	entries, err := archive.List(ctx)
	kinds := map[string][]string{}
	for _, entry := range entries {
		kind, name := "files", entry.Path
		if entry.Mode.IsDir() {
			kind, name = "dirs", name+"/"
		} else if entry.Mode&fs.ModeSymlink != 0 {
			kind = "links"
		}
		kinds[kind], kinds[""] = append(kinds[kind], name), append(kinds[""], name)
		if !strings.Contains(entry.Path, "/") {
			kinds["top_level_"+kind] = append(kinds["top_level_"+kind], name)
		}
	}
	sorted := func(kind string) value.Value { return value.ListFrom(slices.Sorted(slices.Values(kinds[kind]))) }
	if !a.Verbose {
		return sorted(""), err
	}
	byKind := &value.Dict{}
	for _, kind := range strings.Fields("dirs files links top_level_dirs top_level_files top_level_links") {
		byKind.Set(kind, sorted(kind))
	}
	return byKind, err
}

type unzipArgs struct {
	Path         string         `arg:"zip_file|rarfile,required" doc:"The archive."`
	Dest         string         `arg:"dest,required" doc:"The folder to unpack into."`
	Excludes     args.CommaList `arg:"excludes" doc:"Names to leave out."`
	Options      string         `arg:"options" doc:"Options of unzip."`
	ExtractPerms bool           `arg:"extract_perms,keyword" default:"true" doc:"False ignores the archive's modes."`
	Template     string         `arg:"template,keyword" doc:"The engine that renders the two paths."`
	Trim         unpack.Trim    `arg:"trim_output,keyword" doc:"How many of the names to return; True for 100."`
	RunAs        string         `arg:"runas,keyword" doc:"The user whose rights read the archive and write its files."`
	Password     string         `arg:"password,keyword" doc:"The archive's password."`
}

func extracting(format string) func(context.Context, *job.Env, unzipArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a unzipArgs) (value.Value, error) {
		paths := []string{a.Path, a.Dest}
		if err := render(ctx, env, a.Template, paths); err != nil {
			return nil, err
		}
		archive, options := unpack.Archive{Path: paths[0], Format: format, Password: a.Password}, unpack.Options{DefaultModes: !a.ExtractPerms}
		for _, name := range a.Excludes {
			a.Options += " --exclude=" + process.Quote(name)
		}
		if err := unpack.ParseFlags(a.Options, &archive, &options); err != nil {
			return nil, err
		}
		var entries []unpack.Entry
		err := asUser(ctx, env, a.RunAs, func() (err error) {
			if err = files.MkdirAll(env, paths[1], files.Perms{}); err == nil {
				entries, err = archive.Extract(ctx, env, paths[1], options)
			}
			return err
		})
		names := a.Trim.Of(unpack.Names(entries))
		if len(names) < len(entries) {
			names = append(names, fmt.Sprintf("List trimmed after %d files.", a.Trim))
		}
		return value.ListFrom(names), err
	}
}

// running are the arguments of the functions that run a command.
type running struct {
	Cwd      string `arg:"cwd,keyword" doc:"The folder to run in."`
	RunAs    string `arg:"runas,keyword" doc:"The user to run as."`
	Template string `arg:"template,keyword" doc:"The engine that renders the paths."`
}

func (r running) run(ctx context.Context, env *job.Env, words ...string) (value.Value, error) {
	if err := render(ctx, env, r.Template, words); err != nil {
		return nil, err
	}
	result, err := command.Options{Cwd: r.Cwd, RunAs: r.RunAs, RedirectStderr: true}.Run(ctx, env, value.ListFrom(words))
	return job.Exit{Value: value.ListFrom(textedit.SplitAll([]string{result.Stdout})), Code: result.Code}, err
}

func render(ctx context.Context, env *job.Env, engine string, words []string) (err error) {
	for i := 0; i < len(words) && err == nil; i++ {
		words[i], err = source.RenderText(ctx, env, engine, words[i], nil)
	}
	return err
}

func expand(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		matches := glob.Paths(pattern)
		if len(matches) == 0 || !filepath.IsAbs(pattern) {
			matches = []string{pattern}
		}
		paths = append(paths, matches...)
	}
	return paths
}

type tarArgs struct {
	Options string         `arg:"options,required" doc:"Options of tar that end in f, such as czf."`
	TarFile string         `arg:"tarfile,required" doc:"The archive."`
	Sources args.CommaList `arg:"sources" doc:"The files to pack or unpack."`
	Dest    string         `arg:"dest" doc:"The folder to unpack into."`
	running
}

func tar(ctx context.Context, env *job.Env, a tarArgs) (value.Value, error) {
	if a.Options == "" {
		return nil, errors.New("Tar options can not be empty")
	}
	words := slices.Concat([]string{"tar"}, strings.Fields(a.Options), []string{a.TarFile})
	if a.Dest != "" {
		words = append(words, "-C", a.Dest)
	}
	return a.run(ctx, env, append(words, expand(a.Sources)...)...)
}

type zipArgs struct {
	ZipFile string         `arg:"zip_file,required" doc:"The archive."`
	Sources args.CommaList `arg:"sources,required" doc:"The files and folders to pack."`
	running
	_ args.Ignored `arg:"zip64,keyword"`
}

func zipAndList(ctx context.Context, env *job.Env, a zipArgs) (value.Value, error) {
	result, err := zip(ctx, env, a)
	ran, _ := result.(job.Exit)
	if err != nil || ran.Code != 0 {
		return result, err
	}
	names := value.ListOf()
	for _, line := range value.Strings(ran.Value) { // such as "  adding: a/b (stored 0%)"
		if _, rest, found := strings.Cut(line, "ing: "); found && strings.HasSuffix(rest, "%)") {
			names.Append(rest[:strings.LastIndex(rest, " (")])
		}
	}
	return names, nil
}

func zip(ctx context.Context, env *job.Env, a zipArgs) (value.Value, error) {
	return a.run(ctx, env, append([]string{"zip", "-r", a.ZipFile, "--"}, expand(a.Sources)...)...)
}

type gzipArgs struct {
	File    string `arg:"sourcefile|gzipfile,required" doc:"The file."`
	Options string `arg:"options,keyword" doc:"More options for the command."`
	running
}

func compressing(program string) func(context.Context, *job.Env, gzipArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a gzipArgs) (value.Value, error) {
		return a.run(ctx, env, slices.Concat([]string{program}, strings.Fields(a.Options), []string{"--", a.File})...)
	}
}
