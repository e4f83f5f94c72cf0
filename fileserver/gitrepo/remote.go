// Package gitrepo keeps bare copies of the git remotes that hold states and pillar, and reads their
// commits without checking them out. It drives the git program, which costs nothing at start-up and
// honours the site's own git and SSH configuration.
package gitrepo

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
)

// Remote is one entry of gitfs_remotes or of the git external pillar.
type Remote struct {
	*Repository
	Name     string
	Branch   string // for pillar: the ref, or __env__
	Interval time.Duration

	options     *value.Dict // the remote's own over the global ones
	environment map[string]*value.Dict
	allow, deny []string // patterns of environments
}

const (
	sharedOptions = "base fallback root mountpoint ssl_verify refspecs update_interval user password pubkey privkey passphrase insecure_auth name all_saltenvs "
	filesOptions  = sharedOptions + "saltenv saltenv_whitelist saltenv_blacklist env_whitelist env_blacklist disable_saltenv_mapping ref_types"
	pillarOptions = sharedOptions + "env"
	// otherSettings exist only globally. Most tune Salt's choice of library and its locks.
	otherSettings = "remotes branch includes provider global_lock verify_config"
)

// FileRemotes reads gitfs_remotes.
func FileRemotes(settings *config.Config, process *job.Store) ([]*Remote, error) {
	entries, isList := value.Items(settings.Get("gitfs_remotes"))
	if !isList && settings.Bool("gitfs_remotes") {
		return nil, errors.New("gitfs_remotes must be a list")
	}
	return reader{settings, process, "gitfs", strings.Fields(filesOptions)}.remotes(entries)
}

// PillarRemotes reads the settings of one git entry of ext_pillar.
func PillarRemotes(settings *config.Config, process *job.Store, entries []value.Value) ([]*Remote, error) {
	if len(entries) == 0 {
		return nil, errors.New("the git external pillar takes a list of 'BRANCH URL'")
	}
	return reader{settings, process, "git_pillar", strings.Fields(pillarOptions)}.remotes(entries)
}

type reader struct {
	settings *config.Config
	process  *job.Store
	kind     string
	known    []string
}

func (r reader) remotes(entries []value.Value) ([]*Remote, error) {
	global := value.DictOf("base", "master", "ssl_verify", true, "update_interval", 60, "ref_types", value.ListOf("branch", "tag", "sha"))
	for key, setting := range r.settings.Values().Named() {
		if name, ok := strings.CutPrefix(key, r.kind+"_"); ok && setting != nil {
			if !slices.Contains(r.known, name) && !slices.Contains(strings.Fields(otherSettings), name) {
				return nil, fmt.Errorf("Natron does not support the setting '%s'", key)
			}
			global.Set(name, setting)
		}
	}
	remotes := make([]*Remote, len(entries))
	for i, entry := range entries {
		var err error
		if remotes[i], err = r.remote(entry, global); err != nil {
			return nil, fmt.Errorf("%s remote %d: %w", r.kind, i+1, err)
		}
	}
	return remotes, nil
}

func (r reader) remote(entry value.Value, global *value.Dict) (*Remote, error) {
	address, own, err := r.split(entry)
	if err != nil {
		return nil, err
	}
	remote := &Remote{Name: own.Text("name"), options: global.Copy()}
	remote.options.Update(own)
	if r.kind == "git_pillar" {
		remote.Branch = cmp.Or(global.Text("branch"), "master")
		if branch, rest, ok := strings.Cut(address, " "); ok {
			remote.Branch, address = branch, strings.TrimSpace(rest)
		}
	}
	seconds, _ := value.Float(remote.options.Get("update_interval"))
	if remote.Interval = clock.Seconds(seconds); remote.Interval <= 0 {
		return nil, errors.New("update_interval must be a number of seconds above 0")
	}
	if err := remote.readEnvironments(global.Get("saltenv"), own.Get("saltenv")); err != nil {
		return nil, err
	}
	from, err := newOrigin(r.settings, r.process, address, remote.options)
	if err != nil {
		return nil, err
	}
	remote.Repository = job.Slot[pool](r.process).repository(r.process, r.settings.CachePath("git", "v1"), from)
	return remote, nil
}

// split returns an entry's address and its own options.
func (r reader) split(entry value.Value) (address string, own *value.Dict, err error) {
	detailed, ok := entry.(*value.Dict)
	if !ok {
		return strings.TrimSpace(value.Str(entry)), &value.Dict{}, nil
	}
	if detailed.Len() != 1 {
		return "", nil, errors.New("its options must be a list, indented below the URL")
	}
	key := detailed.Keys()[0]
	listed, _ := detailed.Lookup(key)
	own, err = optionsOf(listed, r.known)
	return strings.TrimSpace(value.Str(key)), own, err
}

// optionsOf joins Salt's list of one-key dicts. Nil for known allows every key.
func optionsOf(listed value.Value, known []string) (*value.Dict, error) {
	items := value.Listed(listed)
	options := &value.Dict{}
	for _, item := range items {
		pairs, ok := item.(*value.Dict)
		if !ok {
			return nil, errors.New("options must be a list of 'name: value'")
		}
		for key, option := range pairs.All() {
			name := value.Str(key)
			if known != nil && !slices.Contains(known, name) {
				return nil, fmt.Errorf("Natron does not support the option '%s': %w", name, args.UnknownError(name, known))
			}
			options.Set(name, option)
		}
	}
	return options, nil
}

// folderOf returns a root or a mountpoint as a clean relative path, which is "" for the top.
func folderOf(text string) string {
	return path.Clean("/" + strings.TrimPrefix(text, "salt://"))[1:]
}
