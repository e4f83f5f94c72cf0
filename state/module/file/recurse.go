package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

type recurseArgs struct {
	Name    string   `arg:"name,required" doc:"The folder."`
	Sources []string `arg:"source,required" doc:"The salt:// folder to copy, or a list of which the first that exists is used."`
	Owner
	DirMode  *files.Mode   `arg:"dir_mode" doc:"The mode of folders."`
	FileMode modeOrKeep    `arg:"file_mode" doc:"The mode of files, or keep for that of each source."`
	SymMode  *files.Mode   `arg:"sym_mode" doc:"The mode of folders that are made for links."`
	Mode     value.Value   `arg:"mode" doc:"An error; use file_mode and dir_mode."`
	Template source.Engine `arg:"template" doc:"The engine that renders each file."`
	source.Variables
	Clean        bool `arg:"clean" doc:"Remove whatever is not in the source and no required file state manages."`
	Replace      bool `arg:"replace" default:"true" doc:"False leaves the content of existing files alone."`
	IncludeEmpty bool `arg:"include_empty" doc:"Copy empty folders too."`
	source.Filter
	MaxDepth       *int         `arg:"maxdepth" doc:"How many levels of folders to copy."`
	KeepSymlinks   bool         `arg:"keep_symlinks" doc:"Copy links as links."`
	ForceSymlinks  bool         `arg:"force_symlinks" doc:"Replace what is in a link's way."`
	Backup         value.Value  `arg:"backup" doc:"minion keeps a copy of each old file in the minion's cache."`
	ShowChanges    bool         `arg:"show_changes|show_diff" default:"true" doc:"False keeps content out of the result."`
	FollowSymlinks bool         `arg:"follow_symlinks" default:"true" doc:"False replaces a link, in place of the file that it leads to."`
	_              args.Ignored `arg:"keep_source|makedirs|env"`
	encoded
	WindowsOnly
}

var recurseSpec = args.SpecOf[recurseArgs]()

// servedTree is the part of a served folder that file.recurse copies. Its paths are relative.
type servedTree struct {
	saltenv, root  string
	files, folders []string
	links          []job.Entry
}

func (a *recurseArgs) listing(ctx context.Context, env *job.Env) (*servedTree, error) {
	for _, url := range a.Sources {
		saltenv, root, ok := job.ParseURL(url, env.DefaultSaltenv())
		if !ok {
			return nil, fmt.Errorf("Invalid source '%s' (must be a salt:// URI)", url)
		}
		root = strings.TrimRight(root, "/")
		entries, err := env.Files.List(ctx, saltenv, root)
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 && !isServedFolder(ctx, env, saltenv, root) {
			continue
		}
		return a.filter(&servedTree{saltenv: saltenv, root: root}, entries), err
	}
	return nil, errors.New("Recurse failed: none of the specified sources were found")
}

func isServedFolder(ctx context.Context, env *job.Env, saltenv, folder string) bool {
	siblings, _ := env.Files.List(ctx, saltenv, strings.TrimSuffix(filepath.Dir(folder), "."))
	return slices.ContainsFunc(siblings, func(entry job.Entry) bool { return entry.Dir && entry.Path == folder })
}

func (a *recurseArgs) filter(tree *servedTree, entries []job.Entry) *servedTree {
	isLink := map[string]bool{}
	for _, entry := range entries {
		path, inLink := strings.TrimPrefix(entry.Path, tree.root+"/"), false
		for parent := filepath.Dir(path); len(isLink) > 0 && parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
			inLink = inLink || isLink[parent]
		}
		switch {
		case inLink, entry.Path == tree.root, !filepath.IsLocal(path), a.MaxDepth != nil && strings.Count(path, "/") > *a.MaxDepth:
		case !a.Takes(path):
		case entry.Link != "" && a.KeepSymlinks:
			tree.links, isLink[path] = append(tree.links, job.Entry{Path: path, Link: entry.Link}), true
		case !entry.Dir:
			tree.files, tree.folders = append(tree.files, path), append(tree.folders, filepath.Dir(path))
		case a.IncludeEmpty:
			tree.folders = append(tree.folders, path)
		}
	}
	slices.Sort(tree.folders)
	tree.folders = slices.Compact(tree.folders)
	return tree
}

func (t *servedTree) keepIn(keep kept, folder string) {
	keep.add(folder, false)
	for _, path := range slices.Concat(t.files, t.folders) {
		keep.add(filepath.Join(folder, path), false)
	}
	for _, link := range t.links {
		keep.add(filepath.Join(folder, link.Path), false)
	}
}

// treePlan is the plans for those paths of a tree that have to change.
type treePlan struct {
	*recurseArgs
	env      state.Env
	root     string
	parts    []part
	removals []string
}

type part struct {
	path string
	plan state.Plan
}

func recurse(ctx context.Context, env state.Env, a recurseArgs) (state.Plan, error) {
	root, err := absolute(ctx, env, a.Name)
	switch {
	case err != nil:
		return state.Plan{}, err
	case a.Mode != nil:
		return state.Plan{}, errors.New("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.")
	case files.Exists(root) && !files.IsDir(root):
		return state.Plan{}, fmt.Errorf("The path %s exists and is not a directory", root)
	}
	tree, err := a.listing(ctx, env.Env)
	if err != nil {
		return state.Plan{}, err
	}
	p := &treePlan{recurseArgs: &a, env: env, root: root}
	p.planParts(ctx, tree)
	if a.Clean {
		if err := p.planRemovals(ctx, tree); err != nil {
			return state.Plan{}, err
		}
	}
	if len(p.parts)+len(p.removals) == 0 && files.IsDir(root) {
		return state.Unchanged("The directory %s is in the correct state", root), nil
	}
	return state.Plan{Preview: p.preview(), Apply: p.apply}, nil
}

func (p *treePlan) planRemovals(ctx context.Context, tree *servedTree) error {
	keep, err := requiredPaths(ctx, p.env, p.root)
	if err != nil {
		return err
	}
	tree.keepIn(keep, p.root)
	for _, path := range tree.files {
		keep.add(filepath.Join(p.root, path), true) // a folder in a file's place goes with its part
	}
	p.removals, _, err = keep.strays(p.root, p.ExcludePat)
	return err
}

func (p *treePlan) planParts(ctx context.Context, tree *servedTree) {
	for _, folder := range tree.folders {
		path := filepath.Join(p.root, folder)
		p.add(ctx, path, p.Clean && files.IsFile(path), "file with a directory", func(ctx context.Context) (state.Plan, error) {
			return directory(ctx, p.env, directoryArgs{Name: path, Owner: p.Owner, DirMode: p.DirMode, MakeDirs: true, AllowSymlink: true})
		})
	}
	for _, link := range tree.links {
		path := filepath.Join(p.root, link.Path)
		p.add(ctx, path, false, "", func(ctx context.Context) (state.Plan, error) {
			return symlink(ctx, p.env, symlinkArgs{Name: path, Target: link.Link, Owner: p.Owner, Mode: p.SymMode, MakeDirs: true, Force: p.ForceSymlinks})
		})
	}
	served := make([]string, len(tree.files))
	for i, file := range tree.files {
		served[i] = filepath.Join(tree.root, file)
	}
	p.env.Files.Prefetch(ctx, tree.saltenv, served)
	for i, file := range tree.files {
		path := filepath.Join(p.root, file)
		p.add(ctx, path, p.Clean && p.Replace && files.IsDir(path), "directory with a new file", func(ctx context.Context) (state.Plan, error) {
			return p.managing("salt://"+served[i]+"?saltenv="+tree.saltenv).plan(ctx, p.env, path)
		})
	}
}

func (p *treePlan) managing(url string) *managedArgs {
	return &managedArgs{
		Source: url, Template: p.Template, Variables: p.Variables, Replace: p.Replace, KeepSource: true,
		writing: writing{
			Owner: p.Owner, Mode: p.FileMode, MakeDirs: true, DirMode: p.DirMode, Create: true,
			Backup: p.Backup, ShowChanges: p.ShowChanges, FollowSymlinks: p.FollowSymlinks,
		},
	}
}

// add plans one path. What is of the wrong kind is removed first, and the path planned after that.
func (p *treePlan) add(ctx context.Context, path string, wrongKind bool, replacing string, planner func(context.Context) (state.Plan, error)) {
	if wrongKind {
		p.parts = append(p.parts, part{path, state.Plan{
			Preview: state.Would(value.DictOf("diff", "Replaced "+replacing), "Replacing %s", replacing),
			Apply: func(ctx context.Context) (state.Result, error) {
				if err := files.RemoveAll(path); err != nil {
					return state.Result{}, err
				}
				plan, err := planner(ctx)
				if err != nil {
					return state.Result{}, err
				}
				return plan.Run(ctx)
			},
		}})
		return
	}
	plan, err := planner(ctx)
	if err != nil {
		plan = state.Plan{Preview: state.Result{Comment: err.Error()}}
	}
	if plan.Preview.Status != state.Succeeded {
		p.parts = append(p.parts, part{path, plan})
	}
}

// summary gathers the results of a tree's paths.
type summary struct {
	state.Result
	comments []string
}

func (s *summary) add(path string, result state.Result) {
	if result.Status == state.Failed {
		s.Status = state.Failed
	}
	if result.Status != state.Succeeded {
		s.comments = append(s.comments, "#### "+path+" ####\n"+result.Comment)
	}
	if result.Changes.Len() > 0 {
		s.Changes.Set(path, result.Changes)
	}
}

func (s *summary) result() state.Result {
	if len(s.comments) > 0 {
		s.Comment = strings.TrimSpace(strings.Join(s.comments, "\n\n"))
	}
	return s.Result
}

func (p *treePlan) preview() state.Result {
	s := summary{Result: state.Would(&value.Dict{}, "The directory %s is set to be created", p.root)}
	for _, part := range p.parts {
		s.add(part.path, part.plan.Preview)
	}
	if len(p.removals) > 0 {
		s.add("removed", state.Would(nil, "%s", strings.Join(p.removals, "\n")))
		s.Changes.Set("removed", value.ListFrom(p.removals))
	}
	return s.result()
}

func (p *treePlan) apply(ctx context.Context) (state.Result, error) {
	perms, err := p.Perms(ctx, p.env, p.DirMode)
	if err != nil {
		return state.Result{}, err
	}
	if !files.IsDir(p.root) {
		if err := files.MkdirAll(p.env.Env, p.root, perms); err != nil {
			return state.Result{}, err
		}
		p.parts = slices.DeleteFunc(p.parts, func(part part) bool { return part.path == filepath.Clean(p.root) })
	}
	s := summary{Result: state.Done(&value.Dict{}, "Recursively updated %s", p.root)}
	for _, part := range p.parts {
		if err := context.Cause(ctx); err != nil {
			return s.result(), err
		}
		result, err := part.plan.Run(ctx)
		if err != nil {
			result.Status, result.Comment = state.Failed, err.Error()
		}
		s.add(part.path, result)
	}
	return s.result(), removeEach(p.removals, s.Changes)
}
