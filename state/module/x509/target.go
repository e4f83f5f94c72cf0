package x509

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"natron/internal/apps/pki"
	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/file"
	"natron/state/module/plans"
)

// target is the file that a state writes, with the arguments that go on to file.managed.
type target struct {
	Name           string       `arg:"name" doc:"The file's path."`
	Encoding       pki.Encoding `arg:"encoding" doc:"pem (the default) or der; for a key or a certificate also pkcs12, and for a certificate pkcs7_pem or pkcs7_der."`
	User           value.Value  `arg:"user" doc:"The user that owns the file."`
	Group          value.Value  `arg:"group" doc:"The group that owns the file."`
	Mode           value.Value  `arg:"mode" doc:"The file's mode; 600 for a new file that holds a private key."`
	MakeDirs       bool         `arg:"makedirs" doc:"Create missing parent folders."`
	DirMode        value.Value  `arg:"dir_mode" doc:"The mode of those folders."`
	Backup         value.Value  `arg:"backup" doc:"Keep a copy of a file that is replaced."`
	Create         bool         `arg:"create" default:"true" doc:"False leaves a missing file missing."`
	FollowSymlinks bool         `arg:"follow_symlinks" default:"true" doc:"False replaces a link, and not its target."`
	CheckCmd       value.Value  `arg:"check_cmd" doc:"A command that has to accept the new file."`
	TmpDir         value.Value  `arg:"tmp_dir" doc:"The folder of check_cmd's copy."`
	TmpExt         value.Value  `arg:"tmp_ext" doc:"The suffix of check_cmd's copy."`
	Attrs          value.Value  `arg:"attrs" doc:"The letters that chattr sets, such as i for immutable."`
	SELinux        value.Value  `arg:"selinux" doc:"The seuser, serole, setype and serange of the file's label."`
	_              args.Ignored `arg:"show_changes"`

	holdsKey bool
}

// plainOnly refuses the encodings that only hold keys or certificates.
func (t target) plainOnly() error {
	if t.Encoding != pki.AsPEM && t.Encoding != pki.AsDER {
		return fmt.Errorf("The encoding is pem or der here, not %s", t.Encoding)
	}
	return nil
}

func (t target) encode(kind string, der []byte) string {
	if t.Encoding == pki.AsDER {
		return string(der)
	}
	return pki.PEM(kind, der)
}

// hasEncoding reports whether the file is in the encoding that is asked for.
func (t target) hasEncoding() bool {
	text, _ := files.ReadText(t.Name)
	return pki.EncodingOf(text) == t.Encoding
}

// manage plans the file, with its content left alone if that is "".
func (t target) manage(ctx context.Context, env state.Env, content string) (state.Plan, error) {
	keywords := value.DictOf("name", t.Name, "user", t.User, "group", t.Group, "mode", t.Mode, "makedirs", t.MakeDirs, "dir_mode", t.DirMode,
		"create", t.Create, "follow_symlinks", t.FollowSymlinks, "replace", content != "", "show_changes", false, "attrs", t.Attrs, "selinux", t.SELinux)
	if content != "" {
		keywords.Update(value.DictOf("contents", value.Bytes(content), "check_cmd", t.CheckCmd, "tmp_dir", t.TmpDir, "tmp_ext", t.TmpExt))
	}
	if value.Truth(t.Backup) {
		keywords.Set("backup", "minion")
	}
	if t.Mode == nil && (t.holdsKey || strings.Contains(content, pki.KeyBlock)) && !files.Exists(t.Name) {
		keywords.Update(value.DictOf("mode", "600", "dir_mode", cmp.Or[value.Value](t.DirMode, "755")))
	}
	return fileManaged().Plan(ctx, env, keywords)
}

var fileManaged = sync.OnceValue(file.Managed)

// replace plans content that is made only when the plan is applied. The comments are formats for the name.
func (t target) replace(env state.Env, changes *value.Dict, would, done string, generate func(context.Context) (string, error)) state.Plan {
	if !t.Create && !files.Exists(t.Name) {
		return state.Unchanged("File %s is not present and is not set for creation", t.Name)
	}
	return plans.Change(changes, func(ctx context.Context) error {
		content, err := generate(ctx)
		if err != nil {
			return err
		}
		plan, err := t.manage(ctx, env, content)
		if err != nil {
			return err
		}
		result, err := plan.Run(ctx)
		if err == nil && result.Status != state.Succeeded {
			err = errors.New(result.Comment)
		}
		return err
	}, would, done, t.Name)
}
