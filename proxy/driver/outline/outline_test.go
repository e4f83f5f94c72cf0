package outline

import (
	"math/rand/v2"
	"strings"
	"testing"

	"natron/proxy/driver"
)

func TestTarget(t *testing.T) {
	const running = "hostname a\nbanner motd ^C\n!hello\n^C\ninterface e0\n description old\n shutdown\nip access-list standard A\n deny 1\n permit any\n"
	for _, test := range []struct {
		text    string
		replace bool
		want    string
	}{
		{"interface e0\n    shutdown\n!\nend\n", false, ""},
		{"interface e0\n no shutdown\n", false, "- shutdown\n"},
		{"interface e0\n description new\n", false, "- description old\n"},
		{"no ip domain lookup\n", false, "+no ip domain lookup\n"},
		{strings.TrimPrefix(running, "hostname a\n"), true, ""},
		{strings.Replace(running, "!hello", "!bye", 1), true, "+!bye\n"},
		{strings.Replace(running, " deny 1\n permit any\n", " permit any\n deny 1\n", 1), true, "@@"},
	} {
		got := Diff(Parse(running), Target(running, driver.Change{Texts: []string{test.text}, Replace: test.replace}, []string{"hostname "}))
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%q: wanted %q, got:\n%s", test.text, test.want, got)
		}
	}
}

func TestMergingWhatIsMissingLeavesNothingMissing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	config := func() *Section {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(strings.Repeat(" ", random.IntN(4)) + string(rune('a'+random.IntN(5))) + "\n")
		}
		return Parse(text.String())
	}
	for range 500 {
		have, want := config(), config()
		if have.Merge(Missing(have, want).String()); len(Missing(have, want).Children) > 0 {
			t.Fatalf("%s\nstill lacks some of\n%s", have, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("banner motd ^C\nx\n^C\naccess-list 1 permit any\ninterface e0\n no shutdown\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, line := range Lines(text) {
			Negate(line.Text)
		}
		Parse(text).Merge(text)
		if difference := Diff(Parse(text), Parse(text)); difference != "" {
			t.Fatalf("a configuration differs from itself:\n%s", difference)
		}
	})
}
