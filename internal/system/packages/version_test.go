package packages

import (
	"math/rand/v2"
	"os/exec"
	"testing"
)

func TestDebianOrderIsDpkgs(t *testing.T) {
	if _, err := exec.LookPath("dpkg"); err != nil {
		t.Skip("needs dpkg")
	}
	random := rand.New(rand.NewPCG(1, 2))
	version := func() string {
		text := []string{"1", "1", "1:1"}[random.IntN(3)]
		for range random.IntN(4) {
			text += []string{"0", "9", "10", ".", "~", "+", "a", "Z", "-1", "-0"}[random.IntN(10)]
		}
		return text
	}
	for range 200 {
		a, b := version(), version()
		relation := []string{"lt", "eq", "gt"}[apt{}.compare(a, b)+1]
		if err := exec.Command("dpkg", "--compare-versions", a, relation, b).Run(); err != nil {
			t.Errorf("dpkg denies %s %s %s", a, relation, b)
		}
	}
}

func TestRPMOrder(t *testing.T) {
	rising := []string{"1.0~rc1", "1.0", "1.0^git1", "1.0a", "1.0.1", "1.9-1", "1.9-2.el9", "1.10", "1:0.1"}
	for i, older := range rising {
		for _, newer := range rising[i+1:] {
			if (dnf{}).compare(older, newer) != -1 || (dnf{}).compare(newer, older) != 1 {
				t.Errorf("%s is not older than %s", older, newer)
			}
		}
	}
}
