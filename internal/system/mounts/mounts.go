// Package mounts mounts file systems and edits fstab.
package mounts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/textedit"
	"natron/internal/value"
)

// Entry is a line of fstab or of the kernel's table, and the arguments that describe one.
type Entry struct {
	Point   string   `arg:"name,required" doc:"The mount point."`
	Device  string   `arg:"device,required" doc:"The device, UUID=…, LABEL=… or remote path."`
	Type    string   `arg:"fstype" doc:"The kind of file system."`
	Options []string `arg:"opts" doc:"The mount options, as a list or with commas."`
	Dump    string   `arg:"dump" default:"0" doc:"The fifth field of fstab."`
	Pass    string   `arg:"pass_num" default:"0" doc:"The order in which it is checked at boot."`
}

// OptionText returns the options, joined by commas.
func (e Entry) OptionText() string { return cmp.Or(strings.Join(e.Options, ","), "defaults") }

// OptionList returns the options one by one.
func (e Entry) OptionList() []string { return strings.Split(e.OptionText(), ",") }

func (e Entry) String() string {
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`).Replace
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%s %s", escape(e.Device), escape(e.Point), escape(cmp.Or(e.Type, "auto")), escape(e.OptionText()), escape(e.Dump), escape(e.Pass))
}

func parse(row string) (Entry, bool) {
	fields := strings.Fields(row)
	if len(fields) < 4 || fields[0][0] == '#' {
		return Entry{}, false
	}
	fields = append(fields, "0", "0")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	return Entry{Device: unescape(fields[0]), Point: unescape(fields[1]), Type: fields[2], Options: strings.Split(fields[3], ","), Dump: fields[4], Pass: fields[5]}, true
}

// Read returns the entries of fstab, or of the kernel's table if the path is "".
func Read(path string) (entries []Entry, err error) {
	text, err := os.ReadFile(cmp.Or(path, "/proc/self/mounts"))
	for row := range strings.Lines(string(text)) {
		if entry, ok := parse(row); ok {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// Resolve follows links, and finds the device that UUID=… or LABEL=… names.
func Resolve(path string) string {
	if tag, id, found := strings.Cut(path, "="); found && slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag) {
		path = "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.Trim(id, `"`)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
		return resolved
	}
	return cmp.Or(strings.TrimRight(path, "/"), path)
}

// At returns what is mounted uppermost at a point, or nil.
func At(point string) (*Entry, error) {
	active, err := Read("")
	point = Resolve(point)
	for _, entry := range slices.Backward(active) {
		if entry.Point == point {
			return &entry, err
		}
	}
	return nil, err
}

// Mount mounts an entry, with any further options, as a user if one is given.
func (e Entry) Mount(ctx context.Context, env *job.Env, user string, further ...string) error {
	argv := []string{"mount", "-o", strings.Join(append(further, e.OptionText()), ","), "-t", cmp.Or(e.Type, "auto"), "--", e.Device, e.Point}
	_, err := process.Command{Argv: argv, User: user, Survive: true}.Output(ctx, env)
	return err
}

// Unmount unmounts a point.
func Unmount(ctx context.Context, env *job.Env, point, user string) error {
	_, err := process.Command{Argv: []string{"umount", "--", point}, User: user}.Output(ctx, env)
	return err
}

// Swaps describes the active swap spaces.
func Swaps() *value.Dict {
	text, _ := os.ReadFile("/proc/swaps") // a kernel without it has no swap
	swaps := value.NewDict(0)
	for row := range strings.Lines(string(text)) {
		if f := strings.Fields(row); len(f) == 5 && f[0] != "Filename" {
			swaps.Set(f[0], value.DictOf("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return swaps
}

// Table is an fstab.
type Table struct{ *textedit.File }

// LoadTable reads an fstab.
func LoadTable(path string) (Table, error) {
	file, err := textedit.LoadOrEmpty(path)
	return Table{file}, err
}

func (e Entry) field(name string) string {
	return map[string]string{"name": filepath.Clean(e.Point), "device": e.Device, "fstype": e.Type, "opts": e.OptionText(), "dump": e.Dump, "pass_num": e.Pass}[name]
}

// Set puts an entry in place of the one with the same fields of matchOn, and returns "present", "new"
// or "change". By default a swap space is known by its device, and anything else by its mount point.
func (t Table) Set(wanted Entry, matchOn []string) (string, error) {
	if len(matchOn) == 0 || matchOn[0] == "auto" {
		if matchOn = []string{"name"}; !filepath.IsAbs(wanted.Point) {
			matchOn = []string{"device"}
		}
	}
	if at := slices.IndexFunc(matchOn, func(name string) bool {
		return (Entry{Point: "x", Device: "x", Type: "x", Dump: "x", Pass: "x"}).field(name) == ""
	}); at >= 0 {
		return "", fmt.Errorf("match_on has the unknown field '%s'", matchOn[at])
	}
	rows := t.Rows()
	for i, row := range rows {
		old, ok := parse(row)
		if !ok || slices.ContainsFunc(matchOn, func(name string) bool { return old.field(name) != wanted.field(name) }) {
			continue
		}
		if old.Type == wanted.Type && old.Device == wanted.Device && old.Dump == wanted.Dump && old.Pass == wanted.Pass && old.field("name") == wanted.field("name") &&
			slices.Equal(slices.Sorted(slices.Values(old.Options)), slices.Sorted(slices.Values(wanted.OptionList()))) {
			return "present", nil
		}
		rows[i] = wanted.String()
		t.SetRows(rows)
		return "change", nil
	}
	t.SetRows(append(rows, wanted.String()))
	return "new", nil
}

// Remove removes a point's entries, or only those of a device. It reports whether there were any.
func (t Table) Remove(point, device string) bool {
	return t.PutRow("", func(row string) bool {
		old, ok := parse(row)
		return ok && filepath.Clean(old.Point) == filepath.Clean(point) && (device == "" || old.Device == device)
	})
}

// Shows reports whether what is mounted comes from the entry's device.
func (e Entry) Shows(active Entry) bool {
	if slices.Contains(e.OptionList(), "bind") || slices.Contains(e.OptionList(), "rbind") {
		source, _ := files.Stat(e.Device)
		target, _ := files.Stat(e.Point)
		return source.Dev == target.Dev && source.Ino == target.Ino
	}
	if loop, found := strings.CutPrefix(active.Device, "/dev/loop"); found && files.IsFile(e.Device) {
		backing, _ := os.ReadFile("/sys/block/loop" + loop + "/loop/backing_file")
		return strings.TrimSpace(string(backing)) == Resolve(e.Device)
	}
	// Only block devices can be compared: the kernel names remote and virtual sources in its own way.
	wanted, isThere := files.Stat(Resolve(e.Device))
	if point, _ := files.Stat(e.Point); isThere && wanted.Rdev != 0 {
		return point.Dev == wanted.Rdev || Resolve(active.Device) == Resolve(e.Device)
	}
	return Resolve(active.Device) == Resolve(e.Device) || !strings.HasPrefix(e.Device, "/dev/") && !strings.HasPrefix(active.Type, "nfs") && active.Type != "cifs"
}

// Lacking returns the entry's options that the mounted file system plainly does not have. An option
// that the kernel does not show is taken to be in effect.
func (e Entry) Lacking(active Entry) (lacking []string) {
	shown := []string{"ro", "rw", "nosuid", "nodev", "noexec", "noatime", "nodiratime", "sync"}
	for _, option := range e.OptionList() {
		key, text, hasValue := strings.Cut(option, "=")
		at := slices.IndexFunc(active.Options, func(other string) bool { return strings.HasPrefix(other, key+"=") })
		switch {
		case slices.Contains(active.Options, option):
		case slices.Contains(shown, option), slices.Contains(shown, "no"+option) && slices.Contains(active.Options, "no"+option),
			hasValue && key == "size" && at >= 0 && kibibytes(text) > 0 && kibibytes(text) != kibibytes(active.Options[at][len("size="):]):
			lacking = append(lacking, option)
		}
	}
	return lacking
}

// kibibytes reads a size such as 2G, or returns 0.
func kibibytes(size string) int {
	var number int
	var unit string
	if _, err := fmt.Sscanf(strings.ToLower(size), "%d%s", &number, &unit); err != nil || !strings.Contains("kmgt", unit) {
		return 0
	}
	return number << (10 * strings.Index("kmgt", unit))
}
