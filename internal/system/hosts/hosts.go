// Package hosts edits the machine's tables of names: /etc/hosts and /etc/aliases.
package hosts

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/textedit"
)

// Entry is an address with all its names.
type Entry struct {
	Address string
	Names   []string
	Comment string
}

// Table is a hosts file.
type Table struct{ *textedit.File }

// Load reads the file that the setting hosts.file names, or /etc/hosts.
func Load(env *job.Env) (Table, error) {
	file, err := textedit.LoadOrEmpty(cmp.Or(env.Config.Text("hosts.file"), "/etc/hosts"))
	return Table{file}, err
}

func parse(row string) (entry Entry) {
	data, comment, _ := strings.Cut(row, "#")
	if words := strings.Fields(data); len(words) > 0 {
		entry = Entry{words[0], words[1:], strings.TrimSpace(comment)}
	}
	return entry
}

func (e Entry) String() string {
	if e.Comment != "" {
		return e.Address + "\t\t" + strings.Join(e.Names, " ") + "\t\t# " + e.Comment
	}
	return e.Address + "\t\t" + strings.Join(e.Names, " ")
}

// Entries returns one entry for each address, in the file's order.
func (t Table) Entries() []Entry { return merge(t.Rows()) }

// AddressesOf returns the addresses that have a name, in the file's order.
func (t Table) AddressesOf(name string) (addresses []string) {
	for _, entry := range merge(t.RowsWith(name)) {
		if slices.Contains(entry.Names, name) {
			addresses = append(addresses, entry.Address)
		}
	}
	return addresses
}

func merge(rows []string) (entries []Entry) {
	index := map[string]int{}
	for _, row := range rows {
		entry := parse(row)
		if at, seen := index[entry.Address]; seen {
			entries[at].Names = append(entries[at].Names, entry.Names...)
			entries[at].Comment = cmp.Or(entry.Comment, entries[at].Comment)
		} else if entry.Address != "" {
			index[entry.Address], entries = len(entries), append(entries, entry)
		}
	}
	return entries
}

// Entry returns the entry of an address, which has no names if the file lacks it.
func (t Table) Entry(address string) Entry {
	for _, entry := range merge(t.RowsWith(address)) {
		if entry.Address == address {
			return entry
		}
	}
	return Entry{Address: address}
}

// Has reports whether an address has a name.
func (t Table) Has(address, name string) bool { return slices.Contains(t.Entry(address).Names, name) }

// Put replaces the lines of an address, or removes them if it has no names. As in Salt, every other
// entry is laid out afresh.
func (t Table) Put(entry Entry) error {
	if _, err := netip.ParseAddr(entry.Address); err != nil && len(entry.Names) > 0 {
		return fmt.Errorf("Invalid IP Address for %s (%s)", strings.Join(entry.Names, " "), entry.Address)
	}
	row := entry.String()
	if err := textedit.OneLine(row); err != nil {
		return err
	}
	if len(entry.Names) == 0 {
		row = ""
	}
	t.PutRow(row, func(old string) bool { return parse(old).Address == entry.Address && entry.Address != "" })
	rows := t.Rows()
	for i, row := range rows {
		if other := parse(row); other.Address != "" {
			rows[i] = other.String()
		}
	}
	t.SetRows(rows)
	return nil
}

// Add gives an address another name.
func (t Table) Add(address, name string) error {
	if len(strings.Fields(name)) != 1 || strings.Contains(name, "#") {
		return fmt.Errorf("'%s' is not the name of a host", name)
	}
	entry := t.Entry(address)
	if slices.Contains(entry.Names, name) {
		return nil
	}
	entry.Names = append(entry.Names, name)
	return t.Put(entry)
}

// Remove takes a name from an address.
func (t Table) Remove(address, name string) error {
	if !t.Has(address, name) {
		return nil
	}
	entry := t.Entry(address)
	entry.Names = slices.DeleteFunc(entry.Names, func(other string) bool { return other == name })
	return t.Put(entry)
}
