package mounts

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/textedit"
)

// Table is an fstab.
type Table struct{ *textedit.File }

// LoadTable reads an fstab.
func LoadTable(path string) (Table, error) {
	file, err := textedit.LoadOrEmpty(path)
	return Table{file}, err
}

// fields returns an entry's fields by the names that match_on has for them.
func (e Entry) fields() map[string]string {
	return map[string]string{
		"name": filepath.Clean(e.Point), "device": e.Device, "fstype": e.Type, "dump": e.Dump, "pass_num": e.Pass,
		"opts": strings.Join(slices.Sorted(slices.Values(e.OptionList())), ","),
	}
}

// Matching says which line of fstab an entry takes the place of.
type Matching struct {
	Fields   []string `arg:"match_on,keyword" doc:"The fields by which its line in fstab is known."`
	KeepLine bool     `arg:"not_change,keyword" doc:"Leave a matching line as it is."`
}

// Set puts an entry in place of the one that matches, and returns "present", "new" or "change". By
// default a swap space is known by its device, and anything else by its mount point.
func (t Table) Set(entry Entry, by Matching) (string, error) {
	if len(by.Fields) == 0 || by.Fields[0] == "auto" {
		if by.Fields = []string{"name"}; !filepath.IsAbs(entry.Point) {
			by.Fields = []string{"device"}
		}
	}
	wanted, rows := entry.fields(), t.Rows()
	for _, name := range by.Fields {
		if _, known := wanted[name]; !known {
			return "", fmt.Errorf("match_on has the unknown field '%s'", name)
		}
	}
	for i, row := range rows {
		old, ok := parse(row)
		held := old.fields()
		if !ok || slices.ContainsFunc(by.Fields, func(name string) bool { return held[name] != wanted[name] }) {
			continue
		} else if by.KeepLine || maps.Equal(held, wanted) {
			return "present", nil
		}
		rows[i] = entry.String()
		t.SetRows(rows)
		return "change", nil
	}
	t.SetRows(append(rows, entry.String()))
	return "new", nil
}

// HasSwap reports whether a device is listed as swap space, under whatever name.
func (t Table) HasSwap(device string) bool {
	return slices.ContainsFunc(t.Rows(), func(row string) bool {
		old, _ := parse(row)
		return old.Type == "swap" && Resolve(old.Device) == Resolve(device)
	})
}

// Remove removes a point's entries, or only those of a device. It reports whether there were any.
func (t Table) Remove(point, device string) bool {
	return t.PutRow("", func(row string) bool {
		old, ok := parse(row)
		return ok && filepath.Clean(old.Point) == filepath.Clean(point) && (device == "" || old.Device == device)
	})
}
