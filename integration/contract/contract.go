// Package contract tests what every state function promises. A family adds a test that hands its
// rows to Check, and TestEveryStateHasARow fails until it does.
//
//   - A dry run writes nothing, and shows a change: a diff where existing text changes.
//   - The real run makes that change.
//   - A second run changes nothing, unless the function always acts.
//   - A failure leaves everything as it was.
//   - With show_changes: False, no content appears in a result or in the log.
package contract

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/diff"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/minion"
	"natron/minion/function"
	"natron/minion/grains"
)

// Row is one state to hold to the contract. In its texts, $W is a folder that starts empty, and
// the folder $W/../salt is served.
type Row struct {
	Function string // such as file.managed
	Args     string // the items of the state's YAML list, such as "name: $W/f, contents: x"
	Setup    string // a shell script, run in $W
	Config   string // more minion settings
	Probe    string // a shell script that prints what the state manages outside $W
	Verify   string // a shell script, run in $W, that succeeds once the change is made
	Shows    string // what the changes of the dry run and the real run both hold, as Python prints them
	Secret   string // what no result and no log may hold
	Fails    string // if set, the real run has to fail with this in its comment
	Always   bool   // the function acts on every run
	Settled  bool   // the function only checks, or waits for a watch: it succeeds and changes nothing
	Root     bool   // the row needs root
}

// Check holds each row to the contract, in a subtest.
func Check(t *testing.T, rows []Row) {
	for _, row := range rows {
		t.Run(row.Function, func(t *testing.T) {
			if row.Root && os.Geteuid() != 0 {
				t.Skip("needs root")
			}
			newTrial(t, row).run()
		})
	}
}

type trial struct {
	*testing.T
	Row
	root, work string
}

func newTrial(t *testing.T, row Row) *trial {
	root := t.TempDir()
	x := &trial{T: t, Row: row, root: root, work: root + "/work"}
	settings := fmt.Sprintf("id: web1\nfile_client: local\nroot_dir: %s/minion\nfile_roots: {base: [%[1]s/salt]}\n%s\n", root, row.Config)
	for path, text := range map[string]string{"etc/minion": settings, "salt/row.sls": "row:\n  " + row.Function + ": [" + row.Args + "]\n"} {
		path = filepath.Join(root, path)
		x.must(os.MkdirAll(filepath.Dir(path), 0o755))
		x.must(os.WriteFile(path, []byte(x.expand(text)), 0o644))
	}
	x.must(os.Mkdir(x.work, 0o755))
	x.shell(row.Setup)
	return x
}

func (x *trial) run() {
	before := x.snapshot()
	dry := x.apply(true)
	x.unchanged("the dry run", before)
	done := x.apply(false)
	if x.Fails != "" {
		x.expect("the real run", done, done.Get("result") == false && strings.Contains(done.Text("comment"), x.expand(x.Fails)))
		x.unchanged("the failed run", before)
		return
	}
	if x.Settled {
		x.expect("the dry run", dry, dry.Get("result") != false && dry.Dict("changes").Len() == 0)
		x.expect("the real run", done, done.Get("result") == true && done.Dict("changes").Len() == 0)
		x.unchanged("the real run", before)
		return
	}
	x.expect("the dry run", dry, dry.Get("result") == nil && x.showsChange(dry))
	x.expect("the real run", done, done.Get("result") == true && x.showsChange(done))
	x.shell(x.Verify)
	if x.Always {
		return
	}
	after := x.snapshot()
	for _, dryRun := range []bool{true, false} {
		again := x.apply(dryRun)
		x.expect("a later run", again, again.Get("result") == true && again.Dict("changes").Len() == 0)
		x.unchanged("a later run", after)
	}
}

func (x *trial) showsChange(result *value.Dict) bool {
	changes := result.Dict("changes")
	return changes.Len() > 0 && strings.Contains(value.Repr(changes), x.expand(x.Shows))
}

func (x *trial) apply(dryRun bool) *value.Dict {
	settings, err := config.Load(config.Minion, x.root+"/etc", nil)
	x.must(err)
	var log bytes.Buffer
	options := minion.Options{
		Config: settings, Functions: function.Builtin(), Process: &job.Store{}, Grains: collectGrains,
		Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	step := job.Step{Function: "state.apply", Call: args.Of("row").With("test", dryRun)}
	outcome, err := minion.Call(x.Context(), options, job.Request{JID: "1", Steps: []job.Step{step}})
	x.must(err)
	if x.Secret != "" && strings.Contains(value.Repr(outcome.Value)+log.String(), x.Secret) {
		x.Errorf("%q leaked: %s\n%s", x.Secret, value.Repr(outcome.Value), &log)
	}
	results, _ := outcome.Value.(*value.Dict)
	for key := range results.Named() {
		return results.Dict(key)
	}
	x.Fatalf("no state ran: %s", value.Str(outcome.Value))
	return nil
}

func collectGrains(_ context.Context, settings *config.Config) (*value.Dict, error) {
	return grains.Complete(grains.Machine(settings), settings)
}

// snapshot describes everything that the state may touch.
func (x *trial) snapshot() string {
	var listing strings.Builder
	x.must(filepath.WalkDir(x.work, func(path string, _ fs.DirEntry, err error) error {
		info, _ := files.Lstat(path)
		if fmt.Fprintf(&listing, "%s %o %d:%d", path, info.Mode, info.Uid, info.Gid); !info.IsDir() {
			fmt.Fprint(&listing, " ", info.Ino, info.Size, info.Ctim)
		}
		listing.WriteString("\n")
		return err
	}))
	return listing.String() + x.shell(x.Probe)
}

func (x *trial) unchanged(what, before string) {
	x.Helper()
	if change := diff.Unified(before, x.snapshot()); change != "" {
		x.Errorf("%s changed something:\n%s", what, change)
	}
}

func (x *trial) expect(what string, result *value.Dict, holds bool) {
	x.Helper()
	if !holds {
		x.Fatalf("%s of [%s] gave %s", what, x.Args, value.Repr(result))
	}
}

func (x *trial) shell(script string) string {
	x.Helper()
	if script == "" {
		return ""
	}
	cmd := exec.CommandContext(x.Context(), "sh", "-ec", x.expand(script))
	cmd.Dir = x.work
	output, err := cmd.CombinedOutput()
	if err != nil {
		x.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (x *trial) expand(text string) string { return strings.ReplaceAll(text, "$W", x.work) }

func (x *trial) must(err error) {
	x.Helper()
	if err != nil {
		x.Fatal(err)
	}
}
