package cp

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// receive is the minion's end of salt-cp.
func receive(_ context.Context, env *job.Env, a struct {
	Files *value.Dict `arg:"files,required" doc:"The contents by relative path."`
	Dest  string      `arg:"dest,required" doc:"The folder to put them in or, for one file, its new name."`
}) (value.Value, error) {
	if !filepath.IsAbs(a.Dest) {
		return nil, fmt.Errorf("the destination %s is not an absolute path", a.Dest)
	}
	written := &value.Dict{}
	for name, content := range a.Files.Named() {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%s leads out of the destination", name)
		}
		path := filepath.Join(a.Dest, name)
		if a.Files.Len() == 1 && name == filepath.Base(name) && !files.IsDir(a.Dest) && !strings.HasSuffix(a.Dest, "/") {
			path = a.Dest
		} else if err := files.MkdirAll(env, filepath.Dir(path), files.Perms{}); err != nil {
			return nil, err
		}
		data, isBytes := content.(value.Bytes)
		if !isBytes {
			data = value.Bytes(value.Str(content))
		}
		if err := files.WriteText(env, path, string(data), files.Perms{}); err != nil {
			return nil, err
		}
		written.Set(path, true)
	}
	return written, nil
}
