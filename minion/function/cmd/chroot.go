package cmd

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

type chrootArgs struct {
	Folder string `arg:"root,required" doc:"The folder that becomes the root."`
	runArgs
	Binds []string `arg:"binds,keyword" doc:"Folders of the machine to show at the same paths inside."`
}

// enterScript takes the root, the user, the folders to bind, "--" and the command. Its mounts are in
// a namespace of its own, so they end with the command whatever happens to the minion.
const enterScript = `set -e
root=$1 user=$2; shift 2
for folder in /dev /proc /sys; do
	if [ -d "$root$folder" ] && [ ! -L "$root$folder" ]; then mount --rbind "$folder" "$root$folder"; fi
done
while [ "$1" != -- ]; do mount --rbind -- "$1" "$root/$1"; shift; done; shift
exec chroot ${user:+"--userspec=$user"} "$root" "$@"`

func runChroot(ctx context.Context, env *job.Env, a chrootArgs) (value.Value, error) {
	if !filepath.IsAbs(a.Folder) {
		return nil, fmt.Errorf("The root '%s' is not an absolute path", a.Folder)
	}
	line, err := a.Render(ctx, env, a.Cmd)
	if err == nil {
		err = checkPermitted(ctx, env, line)
	}
	if err != nil {
		return nil, err
	}
	inner := value.Strings(line)
	if _, isList := value.Items(line); !isList {
		inner = []string{a.shell(), "-c", value.Str(line)}
	}
	if a.Cwd != "" {
		inner = append([]string{"/bin/sh", "-c", `cd -- "$0" && exec "$@"`, a.Cwd}, inner...)
	}
	account := strings.TrimSuffix(cmp.Or(a.RunAs, env.RunAs)+":"+a.Group, ":") // as the root itself knows them
	outside := *env
	outside.RunAs, a.RunAs, a.Group, a.Cwd = "", "", "", ""
	words := slices.Concat([]string{"unshare", "--mount", "/bin/sh", "-c", enterScript, "sh", a.Folder, account}, a.Binds, []string{"--"}, inner)
	result, err := a.Run(ctx, &outside, value.ListFrom(words))
	return exit(a.Options, result.Dict(), result.Code), err
}

func (a chrootArgs) shell() string {
	if a.Shell == "" && files.IsFile(a.Folder+"/bin/bash") {
		return "/bin/bash"
	}
	return cmp.Or(a.Shell, "/bin/sh")
}
