package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/target"
	"natron/internal/value"
	"natron/master"
	"natron/renderer"
)

// Host is a roster's entry, with the defaults filled in. What is empty is left to ssh_config.
type Host struct {
	ID, Address, Port, User   string
	Password, Key, Passphrase string
	Sudo, IdentitiesOnly      bool
	SudoUser, Folder          string
	Path, Umask, Forwards     string
	Seconds                   float64
	Options                   []string
	Grains, MinionOptions     *value.Dict

	fault error // why nothing can run there
}

const defaultTimeout = time.Minute

func (h *Host) timeout() time.Duration {
	if h.Seconds <= 0 {
		return defaultTimeout
	}
	return clock.Seconds(h.Seconds)
}

// RosterFile returns the roster's path.
func (c *Client) RosterFile() string {
	return expandHome(cmp.Or(c.Config.Text("roster_file"), filepath.Join(c.Config.Text("config_dir"), "roster")))
}

func (c *Client) readRoster(ctx context.Context) error {
	if kind := cmp.Or(c.Config.Text("roster"), "flat"); kind != "flat" {
		return fmt.Errorf("there is no '%s' roster; write a flat one, which may be a template", kind)
	}
	source, err := os.ReadFile(c.RosterFile())
	if errors.Is(err, fs.ErrNotExist) && c.Config.Text("roster_file") == "" {
		return nil
	} else if err != nil {
		return fmt.Errorf("the roster: %w", err)
	}
	env := c.newEnv(c.Config.Text("id"), c.Grains())
	defer env.Job.Close()
	document, err := renderer.Data(ctx, env, renderer.Request{Path: c.RosterFile(), Source: source})
	if err != nil {
		return err
	}
	entries, ok := document.Value.(*value.Dict)
	if !ok {
		return document.Locate().Errorf("a roster maps ids to hosts; this is a %s", value.TypeName(document.Value))
	}
	for id, entry := range entries.All() {
		host, err := c.newHost(value.Str(id), entry)
		if err != nil {
			host.fault = document.Locate(id).Errorf("%v", err)
		}
		c.Roster = append(c.Roster, host)
	}
	return nil
}

// newHost takes each setting from the entry, else from roster_defaults, else from the master's ssh_* settings.
func (c *Client) newHost(id string, entry value.Value) (*Host, error) {
	h := &Host{ID: id, Address: id, Grains: &value.Dict{}}
	given := c.Config.Dict("roster_defaults").Copy()
	switch entry := entry.(type) {
	case nil:
	case string:
		given.Set("host", entry)
	case *value.Dict:
		given.Update(entry)
	default:
		return h, fmt.Errorf("expected an address or a mapping, not a %s", value.TypeName(entry))
	}
	for _, field := range []struct {
		key, setting string
		into         any
	}{
		{"host", "", &h.Address}, {"port", "ssh_port", &h.Port}, {"user", "ssh_user", &h.User},
		{"passwd", "ssh_passwd", &h.Password}, {"priv", "ssh_priv", &h.Key}, {"priv_passwd", "ssh_priv_passwd", &h.Passphrase},
		{"sudo", "ssh_sudo", &h.Sudo}, {"sudo_user", "ssh_sudo_user", &h.SudoUser}, {"thin_dir", "thin_dir", &h.Folder},
		{"identities_only", "ssh_identities_only", &h.IdentitiesOnly}, {"timeout", "ssh_timeout", &h.Seconds},
		{"ssh_options", "ssh_options", &h.Options}, {"remote_port_forwards", "ssh_remote_port_forwards", &h.Forwards},
		{"set_path", "", &h.Path}, {"cmd_umask", "", &h.Umask}, {"grains", "", &h.Grains}, {"minion_opts", "", &h.MinionOptions},
	} {
		setting := given.Get(field.key)
		if setting == nil {
			setting = c.Config.Get(field.setting)
		}
		if setting == nil {
			continue
		}
		if err := args.Convert(setting, field.into); err != nil {
			return h, fmt.Errorf("%s: %w", field.key, err)
		}
	}
	h.Key = c.keyFile(h.Key)
	for _, key := range []string{"ssh_pre_flight", "winrm"} {
		if value.Truth(given.Get(key)) {
			return h, fmt.Errorf("'%s' is not supported in a roster", key)
		}
	}
	return h, nil
}

func (c *Client) keyFile(given string) string {
	switch {
	case given == "agent-forwarding":
		return ""
	case given != "":
		return expandHome(given)
	case c.Config.Bool("ssh_use_home_key"):
		return expandHome("~/.ssh/id_rsa")
	}
	return c.ownKey()
}

// ownKey is where Salt keeps the key that it deploys.
func (c *Client) ownKey() string {
	return filepath.Join(c.Config.Text("pki_dir"), "ssh", "salt-ssh.rsa")
}

// expandHome returns an absolute path, with ~ as the operator's home.
func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	path, _ = filepath.Abs(path)
	return path
}

// Select returns the hosts of a target. A listed id that the roster lacks is among them, and fails.
func (c *Client) Select(chosen master.Target) ([]*Host, error) {
	if members := c.Config.Dict("ssh_list_nodegroups").Get(chosen.Expression); chosen.Kind == "nodegroup" && members != nil {
		chosen.Kind, chosen.Expression = "list", strings.Join(value.Strings(members), ",")
	}
	matcher, err := target.Parse(chosen.Kind, chosen.Expression, c.Config.Dict("nodegroups"))
	if err != nil {
		return nil, err
	}
	if matcher.UsesGrains || matcher.UsesPillar {
		return nil, errors.New("salt-ssh selects by id only: a host's grains and pillar are not known before it is reached")
	}
	hosts := slices.DeleteFunc(slices.Clone(c.Roster), func(h *Host) bool { return !matcher.Matches(target.Minion{ID: h.ID}) })
	named := matcher.Listed
	if len(hosts) == 0 && chosen.Kind == "glob" && strings.Contains(chosen.Expression, "@") {
		named = []string{chosen.Expression}
	}
	found := map[string]bool{}
	for _, host := range hosts {
		found[host.ID] = true
	}
	for _, name := range named {
		if found[name] {
			continue
		}
		if host := c.unlisted(name); !found[host.ID] {
			found[host.ID], hosts = true, append(hosts, host)
		}
	}
	return hosts, nil
}

// unlisted reads user@host. A bare name is never tried as an address, as it may be a slip of the hand.
func (c *Client) unlisted(name string) *Host {
	user, id, ok := strings.Cut(name, "@")
	if !ok {
		return &Host{ID: name, fault: fmt.Errorf("the roster %s has no such host", c.RosterFile())}
	}
	if at := slices.IndexFunc(c.Roster, func(h *Host) bool { return h.ID == id }); at >= 0 {
		host := *c.Roster[at]
		host.User = user
		return &host
	}
	host, err := c.newHost(id, value.DictOf("user", user))
	host.fault = err
	return host
}
