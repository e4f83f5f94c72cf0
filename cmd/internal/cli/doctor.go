package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/config"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/master"
	"natron/minion"
	"natron/minion/grains"
	"natron/state/lint"
	"natron/transport"
)

func doctorCommand() *cobra.Command {
	var d doctor
	command := &cobra.Command{
		Use:     "doctor [flags]",
		Short:   "Say what of this machine's Salt configuration will work, and why a minion cannot reach its master",
		Example: "  natron doctor\n  natron doctor --id web1   # on a master: check the trees as this minion sees them",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return d.examine(command.Context()) },
	}
	command.Flags().StringArrayVar(&d.ids, "id", nil, "check the trees for this minion `id` (default this machine's)")
	d.common.add(command)
	return command
}

type doctor struct {
	common commonFlags
	ids    []string
	failed bool
}

func (d *doctor) say(verdict, format string, a ...any) {
	d.failed = d.failed || verdict == "FAIL"
	fmt.Printf("  %-5s %s\n", verdict, output.Clean(fmt.Sprintf(format, a...)))
}

func (d *doctor) examine(ctx context.Context) error {
	folder, found := config.Folder(d.common.configDir), false
	for _, role := range []config.Role{config.Master, config.Minion, config.Proxy} {
		main := filepath.Join(folder, string(role))
		// A master needs no settings, but one that has run has left its key.
		hasRun := role == config.Master && folder == config.UsualFolder && files.Exists(master.IdentityPath(config.New(config.Defaults(role))))
		if hasRun || files.Exists(main) || files.Exists(main+".d") {
			found = true
			fmt.Println(main)
			d.examineRole(ctx, role)
		}
	}
	if !found {
		return fmt.Errorf("%s holds no master, minion or proxy configuration; name another folder with -c", folder)
	} else if d.failed {
		return exitWith(output.ExitFailed, "")
	}
	return nil
}

func (d *doctor) examineRole(ctx context.Context, role config.Role) {
	settings, err := d.common.load(role, "natron", nil)
	if err != nil {
		d.say("FAIL", "%v", err)
		return
	}
	problems := settings.Problems()
	for _, problem := range problems {
		d.say(map[bool]string{true: "FAIL", false: "warn"}[problem.Refused], "%s", problem.Message)
	}
	if problems == nil {
		d.say("ok", "every setting is honoured, or has no meaning here")
	}
	if role == config.Master {
		d.examineMaster(ctx, settings)
	}
	if role == config.Master || settings.Masterless() {
		d.examineTrees(ctx, settings)
	} else if role == config.Minion {
		d.examineLink(ctx, grains.WithID(settings))
	}
}

func (d *doctor) examineMaster(ctx context.Context, settings *config.Config) {
	address := transport.Address(settings.Text("interface"), settings.Int("ret_port"))
	err := master.Client{Operator: transport.Operator{Socket: master.SocketPath(settings)}}.Tell(ctx, master.CommandCheck)
	if err == nil {
		d.say("ok", "the master is running on %s", address)
	} else if !errors.Is(err, transport.ErrNoMaster) {
		d.say("FAIL", "%v", err)
	} else if listener, err := net.Listen("tcp", address); err != nil {
		d.say("FAIL", "%v. If Salt's master has that port, give Natron another: natron: {ret_port: 4516}", err)
	} else {
		listener.Close()
		d.say("ok", "the master is not running, and %s is free", address)
	}
}

func (d *doctor) examineTrees(ctx context.Context, settings *config.Config) {
	scratch, err := os.MkdirTemp("", "natron-doctor-")
	if err != nil {
		d.say("FAIL", "%v", err)
		return
	}
	defer os.RemoveAll(scratch)
	masterless := config.New(config.Defaults(config.Minion)).With(settings.Values()).With(
		value.DictOf("__cli", "salt-call", "file_client", "local", "cachedir", scratch, "data_dir", scratch))
	ids := d.ids
	if ids == nil {
		ids = []string{grains.WithID(masterless).Text("id")}
	}
	for _, id := range ids {
		findings, err := lintWith(ctx, masterless.With(value.DictOf("id", id)), nil, nil)
		for _, finding := range findings {
			d.say(map[lint.Severity]string{lint.Error: "FAIL", lint.Warning: "warn", lint.Unchecked: "note"}[finding.Severity], "%s", finding)
		}
		if err != nil {
			d.say("FAIL", "%v", err)
		} else if findings == nil {
			d.say("ok", "the states and pillar of %s compile, with this machine's grains", id)
		}
	}
}

func (d *doctor) examineLink(ctx context.Context, settings *config.Config) {
	own, err := grains.Complete(grains.Machine(settings), settings)
	var login transport.Login
	if err == nil {
		login, err = minion.LoginOf(settings, own)
	}
	if err != nil {
		d.say("FAIL", "%v", err)
		return
	}
	for _, address := range login.Masters {
		one := login
		one.Masters = []string{address}
		if skew, err := greet(ctx, one); err != nil {
			d.say("FAIL", "%v\n        %s", err, advice(err, login))
		} else if d.say("ok", "%s accepts this minion, %s", address, login.ID); skew.Abs() > 5*time.Second {
			d.say("warn", "this clock is %v from the master's. Jobs work all the same, but schedules and logs follow it", skew.Round(time.Second))
		}
	}
}

// greet logs in, and returns how far this machine's clock is ahead of the master's.
func greet(ctx context.Context, login transport.Login) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	client := transport.NewClient(login, nil, slog.New(slog.DiscardHandler))
	if err := client.Connect(ctx); err != nil {
		return 0, err
	}
	go client.Stay(ctx, time.Second)
	var welcome transport.Welcome
	err := client.Call(ctx, transport.OpHello, transport.Hello{}, &welcome)
	return time.Since(time.Unix(0, welcome.Now)), err
}

func advice(err error, login transport.Login) string {
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, impostor := errors.AsType[*transport.WrongMasterError](err)
	connecting, _ := errors.AsType[*net.OpError](err)
	switch {
	case unresolved:
		return "The master's name does not resolve. Correct 'master', or add the name to DNS or /etc/hosts."
	case errors.Is(err, syscall.ECONNREFUSED):
		return "Nothing listens on that port. Start the master, or make 'master_port' equal its 'ret_port'."
	case connecting != nil && connecting.Op == "dial":
		return "The port cannot be reached. Look at the route and the firewall."
	case impostor:
		return "Another master answers there than the one that this minion knows."
	case errors.Is(err, transport.ErrNotAccepted):
		return fmt.Sprintf("On the master, check that salt-key -f %s prints %s, and accept it with salt-key -a.", login.ID, login.Identity.Public().Fingerprint())
	}
	return "Something answers there, but not as a Natron master that is in charge. Salt's own master on that port looks like this."
}
