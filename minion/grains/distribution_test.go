package grains

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"natron/internal/diff"
	"natron/internal/value"
)

func TestDistributionsAreNamedAsInSalt(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/releases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, sample := range archive.Files[1:] {
		grains := &value.Dict{}
		addDistribution(grains, fields(string(sample.Data), "="))
		var texts []string
		for name := range strings.FieldsSeq("os os_family osfullname osrelease osmajorrelease oscodename osfinger") {
			texts = append(texts, grains.Text(name))
		}
		got += sample.Name + " " + strings.Join(texts, "|") + "\n"
	}
	if change := diff.Unified(string(archive.Files[0].Data), got); change != "" {
		t.Error(change)
	}
}
