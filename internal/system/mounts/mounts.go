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
	"natron/internal/system/process"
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

// Unescape reads a field of fstab or of one of the kernel's tables.
func Unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(field)
}

func parse(row string) (Entry, bool) {
	fields := strings.Fields(row)
	if len(fields) < 3 || fields[0][0] == '#' {
		return Entry{}, false
	}
	fields = append(fields, []string{"defaults", "0", "0"}[min(3, len(fields)-3):]...)
	return Entry{Device: Unescape(fields[0]), Point: Unescape(fields[1]), Type: fields[2], Options: strings.Split(fields[3], ","), Dump: fields[4], Pass: fields[5]}, true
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
	argv := []string{"mount", "-o", strings.Join(append(further, e.OptionText()), ",")}
	if e.Device == "" { // mount finds the rest in fstab
		argv = append(argv, "--target", e.Point)
	} else {
		argv = append(argv, "-t", cmp.Or(e.Type, "auto"), "--", e.Device, e.Point)
	}
	_, err := process.Command{Argv: argv, User: user, Survive: true}.Output(ctx, env)
	return err
}

// Unmount unmounts a point.
func Unmount(ctx context.Context, env *job.Env, point, user string) error {
	_, err := process.Command{Argv: []string{"umount", "--", point}, User: user}.Output(ctx, env)
	return err
}

// Holding returns what is mounted where a path lies.
func Holding(path string) (*Entry, error) {
	for path = filepath.Join("/", Resolve(path)); ; path = filepath.Dir(path) {
		if entry, err := At(path); entry != nil || err != nil {
			return entry, err
		} else if path == "/" {
			return &Entry{Point: "/"}, nil // as in a chroot
		}
	}
}
