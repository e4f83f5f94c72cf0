package pillar

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/target"
	"natron/internal/value"
	"natron/renderer"
)

// fileTree is the settings of the file_tree pillar, which makes keys of folders and values of files.
type fileTree struct {
	Root        string           `arg:"root_dir,required"`
	FollowLinks bool             `arg:"follow_dir_links"`
	_           args.Ignored     `arg:"debug"`
	KeepNewline value.Value      `arg:"keep_newline"`
	Pipeline    string           `arg:"render_default"`
	_           args.Unsupported `arg:"renderer_blacklist|renderer_whitelist"`
	Template    bool             `arg:"template,keyword"`
}

var fileTreeSpec = args.SpecOf[fileTree]()

// maxTreeDepth ends a loop of links.
const maxTreeDepth = 40

func fileTreeSource(ctx context.Context, c *compiler, call args.Call, _ *value.Dict) (*value.Dict, error) {
	var tree fileTree
	if err := fileTreeSpec().DecodeAll(call, &tree); err != nil {
		return nil, err
	}
	roots, err := tree.roots(c)
	if err != nil {
		return nil, err
	}
	data := &value.Dict{}
	for _, root := range roots {
		for _, folder := range minionFolders(c.env) {
			if _, err := os.Stat(filepath.Join(root, folder)); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			more, err := tree.folder(ctx, c.env, filepath.Join(root, folder), ".", 0)
			if err != nil {
				return nil, err
			}
			value.MergeInto(data, more, false)
		}
	}
	return data, nil
}

// roots finds a relative root_dir in the pillar environment's own roots.
func (t fileTree) roots(c *compiler) ([]string, error) {
	var roots []string
	if filepath.IsAbs(t.Root) {
		roots = append(roots, t.Root)
	}
	for _, root := range c.roots {
		for _, folder := range root.Folders {
			if root.Env == c.pillarenv && !filepath.IsAbs(t.Root) {
				roots = append(roots, filepath.Join(folder, t.Root))
			}
		}
	}
	if roots = slices.DeleteFunc(roots, func(root string) bool { return !files.IsDir(root) }); len(roots) == 0 {
		return nil, fmt.Errorf("root_dir %s is not a folder; a relative one needs a pillarenv", t.Root)
	}
	return roots, nil
}

// minionFolders returns the folders of the minion's nodegroups, then its own.
func minionFolders(env *job.Env) []string {
	var folders []string
	groups := env.Config.Dict("nodegroups")
	for name := range groups.Named() {
		matcher, err := target.Parse("nodegroup", name, groups)
		if err == nil && matcher.Matches(target.Minion{ID: env.ID, Grains: env.Grains}) {
			folders = append(folders, filepath.Join("nodegroups", name))
		}
	}
	if slices.Sort(folders); isPlainName(env.ID) {
		folders = append(folders, filepath.Join("hosts", env.ID))
	}
	return folders
}

func (t fileTree) folder(ctx context.Context, env *job.Env, top, relative string, depth int) (*value.Dict, error) {
	if depth > maxTreeDepth {
		return nil, fmt.Errorf("%s is nested more than %d folders deep", top, maxTreeDepth)
	}
	entries, err := os.ReadDir(filepath.Join(top, relative))
	data := value.NewDict(len(entries))
	for _, entry := range entries {
		var item value.Value
		info, err := os.Stat(filepath.Join(top, relative, entry.Name()))
		switch {
		case err != nil:
		case info.IsDir() && (entry.IsDir() || t.FollowLinks):
			item, err = t.folder(ctx, env, top, filepath.Join(relative, entry.Name()), depth+1)
		case info.IsDir():
			item = &value.Dict{}
		case !info.Mode().IsRegular() || info.Size() > job.MaxReadSize:
			err = fmt.Errorf("%s is not a regular file of at most %d MiB", filepath.Join(top, relative, entry.Name()), job.MaxReadSize>>20)
		default:
			item, err = t.file(ctx, env, top, relative+"/"+entry.Name())
		}
		if err != nil {
			return nil, err
		}
		data.Set(entry.Name(), item)
	}
	return data, err
}

func (t fileTree) file(ctx context.Context, env *job.Env, top, relative string) (value.Value, error) {
	path := filepath.Join(top, relative)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if t.KeepNewline != true && !slices.ContainsFunc(value.Strings(t.KeepNewline), func(pattern string) bool { return glob.Match(pattern, relative) }) {
		content = bytes.TrimSuffix(content, []byte("\n"))
	}
	switch {
	case t.Template:
		document, err := renderer.Data(ctx, env, renderer.Request{Path: path, Source: content, Default: t.Pipeline})
		return document.Value, err
	case utf8.Valid(content):
		return string(content), nil
	}
	return value.Bytes(content), nil
}
