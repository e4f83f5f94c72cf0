// Package archive holds the state that unpacks an archive.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/unpack"
	"natron/internal/value"
	"natron/internal/web"
	"natron/state"
	"natron/state/module/file"
	"natron/state/source"
)

// Functions returns the archive family.
func Functions() []state.Function {
	return []state.Function{state.Define("archive.extracted", "Unpack a tar, zip or rar archive, unless all of its files are there.", extracted)}
}

type extractedArgs struct {
	Name   string      `arg:"name,required" doc:"The folder to unpack into."`
	Source value.Value `arg:"source,required" doc:"The archive's URL or path, or a list of which the first that exists is used."`
	source.Options
	file.Owner
	Format             string       `arg:"archive_format" doc:"tar, zip or rar; by default it goes by the source's suffix."`
	Flags              string       `arg:"options" doc:"Options of tar or unzip, such as --strip-components=1."`
	SourceHashUpdate   bool         `arg:"source_hash_update" doc:"Unpack again whenever the archive changes."`
	SkipListVerify     bool         `arg:"skip_files_list_verify" doc:"Look for no files if this very archive was unpacked last."`
	Force              bool         `arg:"force" doc:"Remove a file where the archive has a folder, and the like."`
	Overwrite          bool         `arg:"overwrite" doc:"Unpack on every run."`
	Clean              bool         `arg:"clean" doc:"Before unpacking, remove the archive's top-level files and folders."`
	CleanParent        bool         `arg:"clean_parent" doc:"Before unpacking, remove the whole folder."`
	IfMissing          string       `arg:"if_missing" doc:"Do nothing if this path exists."`
	TrimOutput         unpack.Trim  `arg:"trim_output" doc:"How many of the unpacked names to report; True for 100."`
	ExtractPerms       bool         `arg:"extract_perms" default:"true" doc:"False ignores the modes in a zip archive."`
	EnforceToplevel    bool         `arg:"enforce_toplevel" default:"true" doc:"Refuse an archive that has more than one folder at its top."`
	EnforceOwnershipOn string       `arg:"enforce_ownership_on" doc:"The path that user and group apply to; by default the archive's top-level ones."`
	KeepSource         bool         `arg:"keep_source|keep" default:"true" doc:"False removes the archive from the cache afterwards."`
	Password           string       `arg:"password" doc:"The password of a zip or rar archive."`
	_                  args.Ignored `arg:"use_cmd_unzip|list_options"`
}

// extraction is one archive and the folder that it goes into.
type extraction struct {
	*extractedArgs
	env       state.Env
	folder    string // without a final slash
	content   *source.Content
	archive   unpack.Archive
	options   unpack.Options
	entries   []unpack.Entry
	record    record
	reason    string   // why it is unpacked
	wrongKind []string // paths in the way
}

func extracted(ctx context.Context, env state.Env, a extractedArgs) (plan state.Plan, err error) {
	x := &extraction{extractedArgs: &a, env: env, folder: filepath.Clean(a.Name)}
	if err := x.validate(); err != nil {
		return plan, err
	}
	if a.IfMissing != "" && files.Exists(a.IfMissing) {
		return state.Unchanged("Path %s exists", a.IfMissing), nil
	}
	if x.content, err = source.Find(ctx, env.Env, a.Source, a.Options, ""); errors.Is(err, source.ErrNotFound) && !strings.HasPrefix(value.Str(a.Source), "salt://") {
		return x.planUnseen(value.Str(a.Source), func(context.Context) (state.Result, error) { return state.Result{}, err }), nil // an earlier state may fetch it
	} else if err != nil {
		return plan, err
	}
	if err := x.configure(); err != nil {
		return plan, err
	}
	x.record = loadRecord(env.Env, x.folder, x.content.URL, a.Flags)
	known := x.content.Sum.Hex != "" && x.record.Sum == x.content.Sum.Hex
	if known && a.SkipListVerify {
		return state.Unchanged("Archive %s existing source sum is the same as the expected one and skip_files_list_verify argument was set to True. Extraction is not needed", x.label()), nil
	}
	if known || !source.IsRemote(x.content.URL) && !x.content.Served() {
		return x.plan(ctx)
	}
	return x.planUnseen(x.content.URL, func(ctx context.Context) (state.Result, error) {
		plan, err := x.plan(ctx)
		if err != nil {
			return state.Result{}, err
		}
		return plan.Run(ctx)
	}), nil
}

// planUnseen is the plan for an archive that cannot be judged without fetching it.
func (x *extraction) planUnseen(url string, apply func(context.Context) (state.Result, error)) state.Plan {
	url = web.Redact(url)
	return state.Plan{Apply: apply, Preview: state.Would(value.DictOf("archive", url), "Archive %s would be cached (if necessary) and checked to discover if extraction is needed", url)}
}

func (x *extraction) label() string { return web.Redact(x.content.URL) }

func (x *extraction) validate() error {
	switch {
	case !filepath.IsAbs(x.Name):
		return fmt.Errorf("%s is not an absolute path", x.Name)
	case files.IsFile(x.folder):
		return fmt.Errorf("%s exists and is not a directory", x.folder)
	case x.IfMissing != "" && !filepath.IsAbs(x.IfMissing):
		return errors.New("Value for 'if_missing' is not an absolute path")
	case x.EnforceOwnershipOn != "" && !files.Within(x.EnforceOwnershipOn, x.folder):
		return fmt.Errorf("Value for 'enforce_ownership_on' must be within %s/", x.folder)
	case x.Clean && x.CleanParent:
		return errors.New("Only one of 'clean' and 'clean_parent' can be set to True")
	case x.SkipListVerify && x.SkipVerify:
		return errors.New(`Only one of "skip_files_list_verify" and "skip_verify" can be set to True`)
	case x.CleanParent:
		return files.CheckRemovable(x.folder)
	}
	return nil
}

func (x *extraction) configure() error {
	address, _, _ := strings.Cut(x.content.URL, "?")
	x.archive.Format = cmp.Or(strings.ToLower(x.Format), unpack.GuessFormat(address))
	if x.archive.Format == "" {
		return errors.New("Could not guess archive_format from the value of the 'source' argument. Please set this archive_format to one of the following: tar, zip, rar")
	}
	x.archive.Password = x.Password
	x.options.DefaultModes = x.archive.Format == "zip" && !x.ExtractPerms
	if !x.KeepSource {
		x.env.Job.Defer(func() error { x.content.Discard(); return nil })
	}
	return unpack.ParseFlags(x.Flags, &x.archive, &x.options)
}
