package cli

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"natron/internal/config"
	"natron/internal/value"
	"natron/master"
	"natron/minion"
	"natron/proxy"
	"natron/transport"
)

//go:embed demo
var demoTree embed.FS

func demoCommand() *cobra.Command {
	var shell bool
	command := &cobra.Command{
		Use:     "demo [flags]",
		Short:   "Start a small fleet in a temporary folder, and show it at work",
		Example: "  natron demo\n  natron demo --shell",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			folder, err := os.MkdirTemp("", "natron-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(folder)
			return demo{folder}.run(command.Context(), shell)
		},
	}
	command.Flags().BoolVar(&shell, "shell", false, "keep the fleet up, and open a shell in which salt works")
	return command
}

// demo is a master and its minions in this process, driven through the real commands.
type demo struct{ folder string }

func (d demo) path(parts ...string) string { return filepath.Join(d.folder, filepath.Join(parts...)) }

func (d demo) run(ctx context.Context, shell bool) error {
	if err := d.layOut(); err != nil {
		return err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx)) // Ctrl-C in the shell must not end the fleet
	fleet, life := errgroup.WithContext(life)
	err := d.start(life, fleet)
	if err == nil && shell {
		err = d.shell()
	} else if err == nil {
		err = d.tour(ctx)
	}
	stop()
	return errors.Join(fleet.Wait(), err)
}

func (d demo) layOut() error {
	tree, _ := fs.Sub(demoTree, "demo") // the name is valid
	program, err := os.Executable()
	settings, _ := value.JSON(value.DictOf("root_dir", d.path("master"), "interface", "127.0.0.1", "ret_port", -1, "auto_accept", true,
		"file_roots", value.DictOf("base", value.ListOf(d.path("salt"))), "pillar_roots", value.DictOf("base", value.ListOf(d.path("pillar")))), value.JSONOptions{})
	err = errors.Join(err, os.CopyFS(d.folder, tree))
	for _, folder := range []string{"bin", "etc", "web1", "web2", "db1"} {
		err = errors.Join(err, os.Mkdir(d.path(folder), 0o700))
	}
	for _, name := range []string{"natron", "salt", "salt-run", "salt-key", "salt-cp"} {
		err = errors.Join(err, os.Symlink(program, d.path("bin", name)))
	}
	for _, id := range []string{"web1", "web2"} {
		err = errors.Join(err, os.WriteFile(d.path(id, "web.conf"), []byte("listen 80\nworkers 2\n"), 0o644))
	}
	return errors.Join(err, os.WriteFile(d.path("etc", "master"), []byte(settings), 0o600))
}

func (d demo) start(ctx context.Context, fleet *errgroup.Group) error {
	common := &commonFlags{configDir: d.path("etc"), logLevel: "error"}
	settings, err := common.load(config.Master, "salt-master", nil)
	if err != nil {
		return err
	}
	options, err := masterOptions(common, settings, "")
	if err != nil {
		return err
	}
	options.Ready = func(port int) {
		for _, id := range []string{"web1", "web2", "db1", "switch1"} {
			fleet.Go(func() error { return d.serveMinion(ctx, id, port) })
		}
	}
	fleet.Go(func() error { return master.Run(ctx, options) })
	fmt.Println("Starting a master, three minions and a proxy minion in", d.folder)
	return d.awaitMinions(ctx)
}

func (d demo) awaitMinions(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("the fleet did not come up"))
	defer cancel()
	for {
		if up, _ := d.command(ctx, "salt-run", "manage.up").Output(); strings.Count(string(up), "\n") == 4 {
			return nil
		} else if err := transport.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

func (d demo) serveMinion(ctx context.Context, id string, port int) error {
	common := &commonFlags{configDir: d.path(id), logLevel: "error"}
	role := config.Minion
	if id == "switch1" {
		role = config.Proxy
	}
	settings, err := common.load(role, "salt-"+string(role), value.DictOf("id", id, "root_dir", d.path(id), "master", "127.0.0.1", "master_port", port,
		"grains", value.DictOf("home", d.path(id), "fqdn", id, "domain", "", "fqdns", value.ListOf(), "fqdn_ip4", value.ListOf(), "fqdn_ip6", value.ListOf())))
	if err != nil {
		return err
	}
	options, err := minionOptions(common, settings, "")
	if err != nil {
		return err
	} else if role == config.Proxy {
		return proxy.Serve(ctx, id, options)
	}
	return minion.Serve(ctx, options)
}

func (d demo) environment() []string {
	return append(os.Environ(), "SALT_CONFIG_DIR="+d.path("etc"), "PATH="+d.path("bin")+":"+os.Getenv("PATH"))
}

func (d demo) command(ctx context.Context, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, d.path("bin", words[0]), words[1:]...)
	command.Env = d.environment()
	return command
}

func (d demo) show(ctx context.Context, purpose string, words ...string) error {
	fmt.Printf("\n# %s\n$ %s\n", purpose, strings.NewReplacer(" * ", " '*' ").Replace(strings.Join(words, " ")))
	command := d.command(ctx, words...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	err := command.Run()
	fmt.Printf("(%d ms)\n", time.Since(start).Milliseconds())
	return err
}

func (d demo) tour(ctx context.Context) error {
	for _, step := range [][]string{
		{"Who is there?", "salt", "*", "test.ping", "--out=txt"},
		{"A dry run shows each diff, and changes nothing.", "salt", "web1", "state.apply", "test=True"},
		{"The highstate makes the changes.", "salt", "*", "state.apply", "--state-output=terse"},
		{"A second run finds nothing to do.", "salt", "*", "state.apply", "--output-diff"},
		{"Every job is kept.", "natron", "job"},
	} {
		if err := d.show(ctx, step[0], step[1:]...); err != nil {
			return err
		}
	}
	first, err := d.command(ctx, "natron", "job", "--function=test.ping").Output()
	if err != nil {
		return err
	}
	_, row, _ := strings.Cut(string(first), "\n")
	jid, _, _ := strings.Cut(row, " ")
	err = d.show(ctx, "So are its results.", "salt-run", "jobs.lookup_jid", jid)
	fmt.Println("\nThe fleet is gone again. To try it yourself: natron demo --shell")
	return err
}

func (d demo) shell() error {
	fmt.Printf("The states are in salt/ and the pillar in pillar/. Try: salt '*' state.apply test=True\nLeave the shell to end the fleet.\n")
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is the shell's
	shell := exec.Command(cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	shell.Dir, shell.Env, shell.Stdin, shell.Stdout, shell.Stderr = d.folder, d.environment(), os.Stdin, os.Stdout, os.Stderr
	err := shell.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil // that is only the status of the user's last command
	}
	return err
}
