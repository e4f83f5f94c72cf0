// Package sources holds the master's side of git and Vault: the runners that fetch remotes, and the
// service through which minions reach their secrets.
package sources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/fileserver/gitrepo"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/value"
	"natron/internal/vault"
	"natron/master"
	"natron/master/access"
	"natron/master/runner"
)

// Start offers Vault to the minions that peer_run lets ask for a token, as in Salt.
func Start(term *master.Term) error {
	term.Offer(vault.Service, func(ctx context.Context, id string, request *value.Dict) (value.Value, error) {
		rules := access.For(term.Config.Dict("peer_run"), func(pattern string) bool { return pyre.Matches(pattern, id) })
		if !rules.AllowFunction(job.Step{Function: "vault.generate_token"}) && !rules.AllowFunction(job.Step{Function: "vault.generate_new_token"}) {
			return nil, fmt.Errorf("the master's peer_run setting does not let %s run vault.generate_token", id)
		}
		env := term.MinionEnv(id, term.Fleet.Grains(id))
		defer env.Job.Close()
		env.Pillar = func(ctx context.Context) (*value.Dict, error) {
			pillar, err := term.PillarOf(ctx, id)
			if err != nil { // whose text may quote other minions' secrets
				return nil, errors.New("the minion's Vault policies depend on its pillar, which does not compile")
			}
			return pillar, nil
		}
		secret, err := vault.DoFor(ctx, env, vault.RequestOf(request))
		if secret == nil {
			return nil, err
		}
		return secret, err
	})
	return nil
}

// Runners returns the functions that fetch git remotes.
func Runners() []job.Function {
	return []job.Function{
		job.Define("fileserver.update", "Fetches the gitfs remotes now.", runner.On(updateFiles)),
		job.Define("git_pillar.update", "Fetches the pillar's git remotes now, and says which have changed.", runner.On(updatePillar)),
	}
}

func updateFiles(ctx context.Context, host *master.Host, a struct {
	Backend []string `arg:"backend" doc:"The back ends, if not all. Only gitfs has anything to fetch."`
	Remotes []string `arg:"remotes" doc:"The URLs or names of the remotes, if not all."`
}) (value.Value, error) {
	if len(a.Backend) > 0 && !strings.Contains(strings.Join(a.Backend, ","), "git") {
		return true, nil
	}
	remotes := slices.DeleteFunc(slices.Clone(host.Files.Remotes), func(r *gitrepo.Remote) bool {
		return len(a.Remotes) > 0 && !slices.ContainsFunc(a.Remotes, r.IsCalled)
	})
	if len(remotes) == 0 && len(a.Remotes) > 0 {
		return nil, errors.New("gitfs_remotes has no such remote")
	}
	_, err := gitrepo.UpdateAll(ctx, remotes)
	return err == nil, err
}

func updatePillar(ctx context.Context, host *master.Host, a struct {
	Branch string `arg:"branch" doc:"Fetches only the remotes with this branch."`
	Repo   string `arg:"repo" doc:"Fetches only the remotes with this URL or name."`
}) (value.Value, error) {
	if len(host.Files.PillarRemotes) == 0 {
		return nil, errors.New("No git_pillar remotes are configured")
	}
	remotes := slices.DeleteFunc(slices.Clone(host.Files.PillarRemotes), func(r *gitrepo.Remote) bool {
		return a.Branch != "" && a.Branch != r.Branch || a.Repo != "" && !r.IsCalled(a.Repo)
	})
	if len(remotes) == 0 {
		return nil, errors.New("Specified git branch/repo not found in ext_pillar config")
	}
	changed, err := gitrepo.UpdateAll(ctx, remotes)
	report := &value.Dict{}
	for _, remote := range remotes {
		if report.Set(remote.Branch+" "+remote.URL(), nil); changed[remote.Repository] {
			report.Set(remote.Branch+" "+remote.URL(), true)
		}
	}
	return report, err
}
