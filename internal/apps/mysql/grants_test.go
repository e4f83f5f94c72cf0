package mysql

import (
	"regexp"
	"testing"
)

func TestPrivilegesRefuseOtherSQL(t *testing.T) {
	for _, list := range []string{"", "select; drop", "select (a", "select,,insert", "select -- x"} {
		if items, err := privileges(list); err == nil {
			t.Errorf("%q gave %q", list, items)
		}
	}
}

func FuzzPrivileges(f *testing.F) {
	f.Add("select (id, `a;b`), ALL")
	quoted := regexp.MustCompile("^[A-Z_ ]+( \\((`[^`]*`)+\\))?$")
	f.Fuzz(func(t *testing.T, list string) {
		items, _ := privileges(list)
		for _, item := range items {
			if !quoted.MatchString(item) {
				t.Errorf("%q gave the unquoted %q", list, item)
			}
		}
	})
}
