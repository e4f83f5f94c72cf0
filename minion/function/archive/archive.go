// Package archive holds the functions that make, list and unpack archives.
package archive

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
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
	unzipping := job.Define("archive.unzip", "Unpack a zip archive, and list what it held.", unzip)
	zipping := job.Define("archive.zip", "Make a zip archive with the zip command.", zip)
	return []job.Function{
		job.Query("archive.list", "List what a tar or zip archive holds.", list),
		job.Define("archive.tar", "Run the tar command, and return the lines of its output.", tar),
		job.Define("archive.gzip", "Compress a file with the gzip command.", compressing("gzip")),
		job.Define("archive.gunzip", "Unpack a file with the gunzip command.", compressing("gunzip")),
		unzipping, unzipping.Alias("archive.cmd_unzip"), zipping, zipping.Alias("archive.cmd_zip"),
	}
}

type listArgs struct {
	Name    string       `arg:"name,required" doc:"The archive's URL or path."`
	Format  string       `arg:"archive_format" doc:"tar or zip; by default it goes by the suffix."`
	_       args.Ignored `arg:"options"`
	Strip   int          `arg:"strip_components" doc:"How many leading folders to drop from each name."`
	Clean   bool         `arg:"clean" doc:"Remove the archive from the cache afterwards."`
	Verbose bool         `arg:"verbose" doc:"Sort the names into folders, files and links."`
	Saltenv string       `arg:"saltenv" doc:"The environment of a salt:// URL."`
}

func list(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	content, err := source.Trusted(ctx, source.WithSaltenv(env, a.Saltenv), a.Name)
	if err != nil {
		return nil, err
	}
	if a.Clean {
		defer content.Discard()
	}
	archive := unpack.Archive{Format: cmp.Or(a.Format, unpack.GuessFormat(a.Name)), Strip: max(a.Strip, 0)}
	if archive.Path, err = content.Local(ctx); err != nil {
		return nil, err
	}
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
	ZipFile      string           `arg:"zip_file,required" doc:"The archive."`
	Dest         string           `arg:"dest,required" doc:"The folder to unpack into."`
	Excludes     commaList        `arg:"excludes" doc:"Names to leave out."`
	Options      string           `arg:"options" doc:"Options of unzip."`
	ExtractPerms bool             `arg:"extract_perms,keyword" default:"true" doc:"False ignores the archive's modes."`
	_            args.Unsupported `arg:"template|runas|trim_output,keyword"`
	Password     string           `arg:"password,keyword" doc:"The archive's password."`
}

type commaList []string

func (l *commaList) UnmarshalArg(v value.Value) error {
	*l = value.Strings(v)
	if text, ok := v.(string); ok {
		*l = strings.Split(text, ",")
		for i := range *l {
			(*l)[i] = strings.TrimSpace((*l)[i])
		}
	}
	return nil
}

func unzip(ctx context.Context, env *job.Env, a unzipArgs) (value.Value, error) {
	archive, options := unpack.Archive{Path: a.ZipFile, Format: "zip", Password: a.Password}, unpack.Options{DefaultModes: !a.ExtractPerms}
	for _, name := range a.Excludes {
		a.Options += " --exclude=" + process.Quote(name)
	}
	if err := unpack.ParseFlags(a.Options, &archive, &options); err != nil {
		return nil, err
	}
	if err := files.MkdirAll(env, a.Dest, files.Perms{}); err != nil {
		return nil, err
	}
	entries, err := archive.Extract(ctx, env, a.Dest, options)
	return value.ListFrom(unpack.Names(entries)), err
}

// running are the arguments of the functions that run a command.
type running struct {
	Cwd   string           `arg:"cwd,keyword" doc:"The folder to run in."`
	RunAs string           `arg:"runas,keyword" doc:"The user to run as."`
	_     args.Unsupported `arg:"template,keyword"`
}

func (r running) run(ctx context.Context, env *job.Env, words ...string) (value.Value, error) {
	result, err := command.Options{Cwd: r.Cwd, RunAs: r.RunAs, RedirectStderr: true}.Run(ctx, env, value.ListFrom(words))
	return job.Exit{Value: value.ListFrom(textedit.SplitAll([]string{result.Stdout})), Code: result.Code}, err
}

func expand(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		if len(matches) == 0 || !filepath.IsAbs(pattern) {
			matches = []string{pattern}
		}
		paths = append(paths, matches...)
	}
	return paths
}

type tarArgs struct {
	Options string    `arg:"options,required" doc:"Options of tar that end in f, such as czf."`
	TarFile string    `arg:"tarfile,required" doc:"The archive."`
	Sources commaList `arg:"sources" doc:"The files to pack or unpack."`
	Dest    string    `arg:"dest" doc:"The folder to unpack into."`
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
	ZipFile string    `arg:"zip_file,required" doc:"The archive."`
	Sources commaList `arg:"sources,required" doc:"The files and folders to pack."`
	running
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
