package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"natron/internal/diff"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
	"natron/state/command"
	"natron/state/source"
)

// maxDiffSize bounds the files whose change is shown line by line.
const maxDiffSize = 16 << 20

// writing are the arguments of the states that give a file its whole content.
type writing struct {
	Owner
	Mode           modeOrKeep  `arg:"mode" doc:"The file's mode, or keep for that of the source."`
	MakeDirs       bool        `arg:"makedirs" doc:"Make missing parent folders."`
	DirMode        *files.Mode `arg:"dir_mode" doc:"The mode of the folders that makedirs makes."`
	Create         bool        `arg:"create" default:"true" doc:"False leaves a missing file missing."`
	Backup         value.Value `arg:"backup" doc:"minion keeps a copy of the old file in the minion's cache."`
	ShowChanges    bool        `arg:"show_changes|show_diff" default:"true" doc:"False keeps the content out of the result."`
	FollowSymlinks bool        `arg:"follow_symlinks" default:"true" doc:"False replaces a link, in place of the file that it leads to."`
	CheckCmd       []string    `arg:"check_cmd" doc:"A command that gets a copy of the new file as its last word, and has to succeed."`
	TmpDir         string      `arg:"tmp_dir" doc:"The folder of check_cmd's copy."`
	TmpExt         string      `arg:"tmp_ext" doc:"The suffix of check_cmd's copy."`
	labels
}

// target is a file as it is and as it should be.
type target struct {
	*writing
	env        state.Env
	path       string
	info       files.Info
	exists     bool
	perms      files.Perms
	ownerErr   error           // an earlier state may yet make the account
	content    *source.Content // nil for an empty new file
	fromSource bool
}

// target looks at a path. If it returns none, the plan or the error is the state's.
func (w *writing) target(ctx context.Context, env state.Env, path string) (*target, state.Plan, error) {
	t := &target{writing: w, env: env, path: path}
	if t.info, t.exists = files.Lstat(path); t.info.IsLink() && (w.FollowSymlinks || files.IsDir(path)) {
		t.info, t.exists = files.Stat(path)
	}
	if !w.Create && !files.IsFile(path) {
		return nil, state.Unchanged("File %s is not present and is not set for creation", path), nil
	}
	if t.info.IsDir() || strings.HasSuffix(path, "/") {
		return nil, state.Plan{}, fmt.Errorf("Specified target %s is a directory", path)
	}
	t.perms, t.ownerErr = w.Perms(ctx, env, w.Mode.mode)
	return t, state.Plan{}, nil
}

func (t *target) planPermsOnly(ctx context.Context) (state.Plan, error) {
	changes := t.Differences(&value.Dict{}, &t.info, t.perms)
	if err := t.labels.differences(ctx, t.env, t.path, changes); err != nil {
		return state.Plan{}, err
	}
	comment := "File " + t.path + " not updated"
	if changes.Len() == 0 {
		return state.Settled(comment, "File "+t.path+" exists with proper permissions. No changes made."), nil
	}
	if changes.Has("mode") {
		comment = fmt.Sprintf("File %s will be updated with permissions %s from its current state of %s", t.path, t.perms.Mode, t.info.Perm())
	}
	return state.Change(state.Would(changes, "%s", comment), state.Done(changes, ""), t.setPerms), nil
}

func (t *target) setPerms(ctx context.Context) error {
	if t.ownerErr != nil {
		return t.ownerErr
	}
	if err := files.SetPerms(t.path, t.perms, t.FollowSymlinks); err != nil {
		return err
	}
	return t.labels.apply(ctx, t.env, t.path)
}

func (t *target) preview(changes *value.Dict) state.Result {
	return state.Would(changes, "The file %s is set to be changed\nNote: No changes made, actual changes may\nbe different due to other states.", t.path)
}

func (t *target) plan(ctx context.Context) (state.Plan, error) {
	if !t.exists {
		return state.Plan{Preview: t.preview(value.DictOf("newfile", t.path)), Apply: t.create}, nil
	}
	changes := &value.Dict{}
	same, err := t.hasContent(ctx)
	if err == nil && !same {
		var shown string
		shown, err = t.describeChange(ctx)
		changes.Set("diff", shown)
	}
	if err == nil {
		err = t.labels.differences(ctx, t.env, t.path, t.Differences(changes, &t.info, t.perms))
	}
	if err != nil {
		return state.Plan{}, err
	}
	if changes.Len() == 0 {
		return state.Settled("The file "+t.path+" is in the correct state", "File "+t.path+" is in the correct state"), nil
	}
	done := state.Done(changes, "File %s updated", t.path)
	if same {
		return state.Change(t.preview(changes), done, t.setPerms), nil
	}
	return state.Plan{Preview: t.preview(changes), Apply: func(ctx context.Context) (state.Result, error) { return t.write(ctx, done) }}, nil
}

func (t *target) hasContent(ctx context.Context) (bool, error) {
	if t.info.IsLink() {
		return false, nil
	}
	if !t.info.IsFile() {
		return false, fmt.Errorf("Specified target %s is not a regular file", t.path)
	}
	return t.content.Equals(ctx, t.path, t.info.Size)
}

func (t *target) describeChange(ctx context.Context) (string, error) {
	size, err := t.content.Size(ctx) // this also checks source_hash
	switch {
	case err != nil:
		return "", err
	case t.info.IsLink() && (t.fromSource || !files.IsFile(t.path)):
		return "Replace symbolic link with regular file", nil
	case t.env.Config.Bool("obfuscate_templates"):
		return "<Obfuscated Template>", nil
	case !t.ShowChanges:
		return "<show_changes=False>", nil
	}
	limit, large := int64(maxDiffSize), max(size, t.info.Size) > maxDiffSize
	if large {
		limit = 1024
	}
	before, err := readUpTo(limit, func() (io.ReadCloser, error) { return files.Open(t.path) })
	if err != nil {
		return "", err
	}
	after, err := readUpTo(limit, func() (io.ReadCloser, error) { return t.content.Open(ctx) })
	if binary := diff.Binary(before, after); binary != "" || large {
		return cmp.Or(binary, "Replace large text file"), err
	}
	return cmp.Or(diff.Unified(before, after), "Replace symbolic link with regular file"), err
}

func readUpTo(limit int64, open func() (io.ReadCloser, error)) (string, error) {
	reader, err := open()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	data, err := io.ReadAll(io.LimitReader(reader, limit))
	return string(data), err
}

func (t *target) create(ctx context.Context) (state.Result, error) {
	done := state.Done(value.DictOf("diff", "New file"), "File %s updated", t.path)
	if t.content == nil {
		t.content, done = source.Text(""), state.Done(value.DictOf("new", "file "+t.path+" created"), "Empty file")
	}
	if t.perms.Mode == nil && t.fromSource {
		t.perms.Mode = new(0o666 &^ files.Umask(t.env.Env))
	}
	t.Differences(done.Changes, newFile(0o600), t.perms) // Salt reports what differs from its temporary file
	return t.write(ctx, done)
}

func (t *target) write(ctx context.Context, done state.Result) (state.Result, error) {
	if t.ownerErr != nil {
		return state.Result{}, t.ownerErr
	}
	if err := t.check(ctx); err != nil {
		return state.Result{Extra: value.DictOf("skip_watch", true)}, err
	}
	reader, err := t.content.Open(ctx)
	if err != nil {
		return state.Result{}, err
	}
	defer reader.Close()
	if err := t.prepare(); err != nil {
		return state.Result{}, err
	}
	write := files.WriteOverLink
	if t.FollowSymlinks {
		write = files.Write
	}
	if err := write(t.env.Env, t.path, reader, t.perms); err != nil {
		return state.Result{}, fmt.Errorf("Failed to commit change: %w", err)
	}
	t.content.WrittenTo(t.path)
	return done, t.labels.apply(ctx, t.env, t.path)
}

// prepare makes a new file's folder, or an old file's backup.
func (t *target) prepare() error {
	if !t.exists {
		folders := files.Perms{UID: t.perms.UID, GID: t.perms.GID, Mode: cmp.Or(t.DirMode, searchable(t.Mode.mode))}
		return ensureParent(t.env, t.path, t.MakeDirs, folders, "Parent directory not present")
	}
	where := t.Backup
	if !value.Truth(where) {
		where = t.env.Config.Get("backup_mode")
	}
	if (where == "minion" || where == "both") && t.info.IsFile() {
		return files.Backup(t.env.Env, t.path)
	}
	return nil
}

func (t *target) check(ctx context.Context) error {
	if len(t.CheckCmd) == 0 {
		return nil
	}
	perms := t.perms
	if t.info.IsFile() {
		old := t.info.Perms()
		perms = files.Perms{UID: cmp.Or(perms.UID, old.UID), GID: cmp.Or(perms.GID, old.GID), Mode: cmp.Or(perms.Mode, old.Mode)}
	}
	trial, err := t.content.WriteTemp(ctx, t.TmpDir, t.TmpExt, perms)
	if err != nil {
		return fmt.Errorf("Unable to check_cmd file: %w", err)
	}
	defer os.Remove(trial)
	for _, line := range t.CheckCmd {
		options := command.Options{HideOutput: !t.ShowChanges} // a checker quotes the lines that it dislikes
		result, err := options.Run(ctx, t.env.Env, strings.TrimSpace(line)+" "+process.Quote(trial))
		if err != nil {
			return err
		}
		if result.Code != 0 {
			return errors.New(strings.Join(slices.DeleteFunc([]string{"check_cmd execution failed", result.Stdout, result.Stderr}, isEmpty), "\n"))
		}
	}
	return nil
}

func isEmpty(text string) bool { return text == "" }
