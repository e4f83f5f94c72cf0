package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/value"
)

// dynamicBranch stands for the branch that is named like the pillar environment.
const dynamicBranch = "__env__"

// readEnvironments reads the lists of environments, and their options from the weakest up.
func (r *Remote) readEnvironments(layers ...value.Value) error {
	r.allow = slices.Concat(value.Strings(r.options.Get("saltenv_whitelist")), value.Strings(r.options.Get("env_whitelist")))
	r.deny = slices.Concat(value.Strings(r.options.Get("saltenv_blacklist")), value.Strings(r.options.Get("env_blacklist")))
	r.environment = map[string]*value.Dict{}
	for _, layer := range layers {
		byName, err := optionsOf(layer, nil)
		if err != nil {
			return fmt.Errorf("saltenv: %w", err)
		}
		for name, listed := range byName.Named() {
			options, err := optionsOf(listed, []string{"ref", "root", "mountpoint"})
			if err != nil {
				return fmt.Errorf("saltenv '%s': %w", name, err)
			}
			r.environment[name] = cmp.Or(r.environment[name], &value.Dict{})
			r.environment[name].Update(options)
		}
	}
	return nil
}

func (r *Remote) exposes(saltenv string) bool {
	matches := func(pattern string) bool { return glob.MatchExpression(pattern, saltenv) }
	return (len(r.allow) == 0 || slices.ContainsFunc(r.allow, matches)) && !slices.ContainsFunc(r.deny, matches)
}

func (r *Remote) refTypes() []string { return value.Strings(r.options.Get("ref_types")) }

// refOf returns the ref that an environment stands for, or "".
func (r *Remote) refOf(saltenv string) string {
	if ref := cmp.Or(r.options.Text("all_saltenvs"), r.environment[saltenv].Text("ref")); ref != "" {
		return ref
	} else if saltenv == "base" {
		return r.options.Text("base")
	} else if value.Truth(r.options.Get("disable_saltenv_mapping")) {
		return ""
	}
	return saltenv
}

func (r *Remote) folder(saltenv, option string) string {
	if own := r.environment[saltenv]; own.Has(option) {
		return folderOf(own.Text(option))
	}
	return folderOf(r.options.Text(option))
}

// Envs returns the environments that the remote's refs make.
func (r *Remote) Envs(refs Refs) (envs []string) {
	mapped := map[string]bool{r.options.Text("base"): true}
	for name, options := range r.environment {
		mapped[options.Text("ref")] = true
		envs = append(envs, name)
	}
	for ref := range refs {
		if kind, name, _ := strings.Cut(ref, "/"); slices.Contains(r.refTypes(), kind) && !mapped[name] {
			envs = append(envs, name)
		}
	}
	return slices.DeleteFunc(append(envs, "base"), func(saltenv string) bool {
		ref := r.refOf(saltenv)
		return !r.exposes(saltenv) || refs.named(ref, r.refTypes()) == "" && !isCommitID(ref)
	})
}

// Files returns what the remote serves to minions as an environment, or nil. Whatever the pillar
// remotes read from the same repository is left out.
func (r *Remote) Files(ctx context.Context, refs Refs, saltenv string, pillars []*Remote) (*Mount, error) {
	ref := r.refOf(saltenv)
	if !r.exposes(saltenv) || ref == "" || r.onlyNamesHiddenEnvs(saltenv) {
		return nil, nil
	}
	mount, err := r.mount(ctx, refs, saltenv, ref)
	if mount == nil {
		return nil, err
	}
	for _, pillar := range pillars {
		if pillar.from.place() != r.from.place() {
			continue
		}
		// A pillar in a folder is in that folder on every branch. One at the top has a branch to
		// itself, whose earlier commits a tag or an id could name.
		root := pillar.folder("", "root")
		own, other := refs["branch/"+pillar.Branch], refs["branch/"+mount.ref]
		if root != "" || other == "" && r.sharesHistory(ctx, refs, mount.commit, pillar.Branch) || own == mount.commit || pillar.Branch == dynamicBranch {
			mount.hidden = append(mount.hidden, root)
		}
	}
	return mount, nil
}

// onlyNamesHiddenEnvs reports whether a name is the ref of other environments, none of which is exposed.
func (r *Remote) onlyNamesHiddenEnvs(name string) bool {
	users := slices.DeleteFunc(append(slices.Collect(maps.Keys(r.environment)), "base"), func(saltenv string) bool { return r.refOf(saltenv) != name })
	return len(users) > 0 && r.refOf(name) == name && !slices.ContainsFunc(users, r.exposes)
}

// sharesHistory reports whether a commit is the pillar's ref, or one that only that ref leads to.
func (r *Remote) sharesHistory(ctx context.Context, refs Refs, commit, pillarRef string) bool {
	if commit == refs.named(pillarRef, []string{"branch", "tag"}) {
		return true
	}
	branches, err := r.git(ctx, nil, "for-each-ref", "--format=%(refname)", "--contains", commit, "refs/remotes/origin")
	return err != nil || strings.TrimSpace(string(branches)) == "refs/remotes/origin/"+pillarRef
}

func (r *Remote) mount(ctx context.Context, refs Refs, saltenv, ref string) (*Mount, error) {
	for _, ref := range []string{ref, r.options.Text("fallback")} {
		commit := refs.named(ref, r.refTypes())
		if commit == "" && isCommitID(ref) && slices.Contains(r.refTypes(), "sha") {
			commit = r.commitWithID(ctx, ref)
		}
		if commit != "" {
			return &Mount{Repository: r.Repository, Point: r.folder(saltenv, "mountpoint"), ref: ref, commit: commit, root: r.folder(saltenv, "root")}, nil
		}
	}
	return nil, ctx.Err()
}

func isCommitID(ref string) bool { return len(ref) >= 7 && strings.Trim(ref, "0123456789abcdef") == "" }

// PillarEnv returns the pillar environment that the remote fills when wanted is asked for.
func (r *Remote) PillarEnv(wanted string) string {
	ref := r.pillarRef(wanted)
	switch {
	case r.Branch == dynamicBranch && r.options.Has("all_saltenvs"):
		return wanted
	case r.options.Text("env") != "":
		return r.options.Text("env")
	case ref == r.options.Text("base"):
		return "base"
	}
	return ref
}

func (r *Remote) pillarRef(wanted string) string {
	if r.Branch == dynamicBranch {
		return r.refOf(wanted)
	}
	return r.Branch
}

// Pillar returns the remote's pillar tree. It is nil if the remote follows the environment and has
// no branch for this one.
func (r *Remote) Pillar(ctx context.Context, refs Refs, wanted string) (*Mount, error) {
	mount, err := r.mount(ctx, refs, wanted, r.pillarRef(wanted))
	switch {
	case err != nil:
	case mount == nil && (r.Branch != dynamicBranch || r.options.Has("all_saltenvs")):
		err = fmt.Errorf("%s has no branch or tag '%s'", r.URL(), r.pillarRef(wanted))
	case mount != nil && r.Branch != dynamicBranch:
		if s := (search{Mount: mount}); s.locate(mount.Point) == nil {
			err = cmp.Or(s.err, fmt.Errorf("%s has no folder '%s' in '%s'", r.URL(), mount.root, mount.ref))
		}
	}
	return mount, err
}
