package bench

import (
	"fmt"
	"strings"
	"testing"
)

// history makes a repository with a number of SLS files and of commits, each of which changes one.
func (c *contest) history(files, commits int) {
	var stream strings.Builder
	for n := range commits {
		sls := fmt.Sprintf("s%d:\n  test.nop: [{name: n%d}]\n", n%files, n)
		fmt.Fprintf(&stream, "commit refs/heads/master\ncommitter a <a@example.test> %d +0000\ndata 0\nM 644 inline app/d%d/s%d.sls\ndata %d\n%s\n",
			1_600_000_000+n, n%files%20, n%files, len(sls), sls)
	}
	c.Write("history", stream.String())
	c.Shell("git init -q --bare -b master origin; git -C origin fast-import --quiet < history; for n in $(seq 50); do git -C origin tag v$n master~$n; done; git -C origin gc -q")
}

// Salt needs GitPython or pygit2 for its side.
func BenchmarkGitfs(b *testing.B) {
	compare(b, func(c *contest) {
		c.masterless()
		c.history(200, 20_000)
		c.Write("local/minion.d/git.conf", "fileserver_backend: [gitfs]\ngitfs_remotes: ['file://$SITE/origin']\n")
		apply := call("Succeeded: 200\n", "state.apply", "app.*")
		c.time("gitfs, 200 SLS, 20,000 commits: fetched before", 10, apply)
		apply.before = c.remove("local/var")
		c.time("gitfs, 200 SLS, 20,000 commits: first fetch", 2, apply)
	})
}
