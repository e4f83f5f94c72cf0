package pillar

import (
	"cmp"
	"context"
	"slices"

	"natron/fileserver"
	"natron/fileserver/gitrepo"
	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/value"
)

// gitTree is one remote's part of a pillar environment.
type gitTree struct {
	saltenv string
	mount   *gitrepo.Mount
}

// gitSource renders each remote as a pillar tree of its own. One with a mountpoint only lends its
// files to the others.
func gitSource(ctx context.Context, c *compiler, call args.Call, _ *value.Dict) (*value.Dict, error) {
	trees, err := c.gitTrees(ctx, call.Positional)
	if err != nil {
		return nil, err
	}
	data := &value.Dict{}
	for _, tree := range trees {
		if tree.mount.Point != "" {
			continue
		}
		mounts := []*gitrepo.Mount{tree.mount}
		for _, other := range trees {
			if other != tree && other.saltenv == tree.saltenv && c.env.Config.Get("git_pillar_includes") != false {
				mounts = append(mounts, other.mount)
			}
		}
		data = c.merge(data, c.mountedTree(ctx, tree.saltenv, mounts))
	}
	return data, nil
}

func (c *compiler) gitTrees(ctx context.Context, entries []value.Value) (trees []gitTree, err error) {
	remotes, err := gitrepo.PillarRemotes(c.env.Config, c.env.Process, entries)
	if err != nil {
		return nil, err
	}
	wanted := cmp.Or(c.pillarenv, c.env.Config.Text("saltenv"), "base")
	remotes = slices.DeleteFunc(remotes, func(r *gitrepo.Remote) bool { return c.pillarenv != "" && r.PillarEnv(wanted) != c.pillarenv })
	refs, err := gitrepo.RefsOf(ctx, c.env.Log, remotes)
	if err != nil {
		return nil, err
	}
	for i, remote := range remotes {
		mount, err := remote.Pillar(ctx, refs[i], wanted)
		if err != nil {
			return nil, err
		} else if mount != nil {
			trees = append(trees, gitTree{remote.PillarEnv(wanted), mount})
		}
	}
	return trees, nil
}

// mountedTree is tree for one environment that comes from git.
func (c *compiler) mountedTree(ctx context.Context, saltenv string, mounts []*gitrepo.Mount) *value.Dict {
	env, inner := *c.env, *c
	env.Files = fileserver.NewMounted(saltenv, mounts)
	inner.env, inner.pillarenv, inner.roots = &env, saltenv, []config.Root{{Env: saltenv}}
	data := inner.tree(ctx)
	c.failures, c.layers = inner.failures, inner.layers
	return data
}
