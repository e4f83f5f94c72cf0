package received

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"natron/internal/config"
	"natron/internal/value"
)

type fixture struct {
	t        *testing.T
	top      string
	settings *config.Config
}

func newFixture(t *testing.T) fixture {
	top := t.TempDir()
	return fixture{t, top, config.New(value.DictOf("cachedir", top+"/cache", "file_recv", true, "file_recv_max_size", 1))}
}

func (f fixture) send(pairs ...value.Value) error {
	request := value.DictOf("transfer", "T", "path", "etc/app.conf", "data", value.Bytes("abc"))
	request.Update(value.DictOf(pairs...))
	return receive(f.settings, "web1", request)
}

// stored returns "path=content" for every file, sorted.
func (f fixture) stored() string {
	var all []string
	err := filepath.WalkDir(f.top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			all = append(all, strings.TrimPrefix(path, f.top+"/cache/minions/web1/")+"="+string(content))
		}
		return err
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return strings.Join(all, " ")
}

func TestOldFileStaysUntilTheNewIsWhole(t *testing.T) {
	f := newFixture(t)
	for i, step := range []struct {
		piece []value.Value
		want  string
	}{
		{[]value.Value{"data", "old", "last", true}, "files/etc/app.conf=old"},
		{nil, "files/etc/app.conf=old incoming/T=abc"},
		{[]value.Value{"offset", 3}, "files/etc/app.conf=old incoming/T=abcabc"},
		{[]value.Value{"offset", 3}, "files/etc/app.conf=old incoming/T=abcabc"},
		{[]value.Value{"offset", 6, "data", "", "last", true}, "files/etc/app.conf=abcabc"},
	} {
		if err := f.send(step.piece...); err != nil || f.stored() != step.want {
			t.Fatalf("step %d: got %q, %v", i, f.stored(), err)
		}
	}
}

func TestBadPiecesLeaveNothing(t *testing.T) {
	for _, bad := range [][]value.Value{
		{"path", "../../web2/files/x"}, {"path", "a/../../incoming/x"}, {"path", "/x"}, {"path", ""}, {"path", "."}, {"path", "a\x00b"},
		{"path", strings.Repeat("a/", maxDepth) + "a"}, {"path", value.ListOf("a")}, {"transfer", "../files"}, {"transfer", ""},
		{"offset", -1}, {"offset", 1}, {"offset", math.MaxInt}, {"size", 1<<20 + 1}, {"data", strings.Repeat("x", 1<<20+1)},
	} {
		f := newFixture(t)
		if err := f.send(append(bad, "last", true)...); err == nil || f.stored() != "" {
			t.Errorf("%.60v: got %.60q, %v", bad, f.stored(), err)
		}
	}
}

func TestSizeCountsEveryPiece(t *testing.T) {
	f := newFixture(t)
	if err := f.send("data", strings.Repeat("x", 1<<20)); err != nil {
		t.Fatal(err)
	}
	if err := f.send("offset", 1<<20, "last", true); err == nil || !strings.Contains(err.Error(), "file_recv_max_size") || f.stored() != "" {
		t.Errorf("got %.60q, %v", f.stored(), err)
	}
}

func TestLinkDoesNotLeadOut(t *testing.T) {
	f := newFixture(t)
	if err := f.send("path", "x", "last", true); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(f.top, f.top+"/cache/minions/web1/files/etc"); err != nil {
		t.Fatal(err)
	}
	if err := f.send("last", true); err == nil || f.stored() != "files/x=abc" {
		t.Errorf("got %q, %v", f.stored(), err)
	}
}

func TestUnfinishedTransfersAreBounded(t *testing.T) {
	f := newFixture(t)
	for i := range 2 * maxUnfinished {
		if err := f.send("transfer", strconv.Itoa(i)); err != nil {
			t.Fatal(err)
		}
	}
	if kept := strings.Count(f.stored(), "incoming/"); kept != maxUnfinished {
		t.Errorf("%d are kept", kept)
	}
}
