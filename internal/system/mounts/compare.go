package mounts

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"natron/internal/system/files"
)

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
func (e Entry) Lacking(active Entry) []string {
	shown := []string{"ro", "rw", "nosuid", "nodev", "noexec", "noatime", "nodiratime", "sync"}
	return slices.DeleteFunc(e.OptionList(), func(option string) bool {
		if key, text, hasValue := strings.Cut(option, "="); hasValue {
			return !active.differsIn(key, text)
		}
		isOpposite := slices.Contains(shown, "no"+option) && slices.Contains(active.Options, "no"+option)
		return slices.Contains(active.Options, option) || !slices.Contains(shown, option) && !isOpposite
	})
}

// differsIn compares the settings that the kernel shows as they were given, and that a remount can change.
func (e Entry) differsIn(key, wanted string) bool {
	for _, option := range e.Options {
		if held, found := strings.CutPrefix(option, key+"="); found && key == "size" {
			return kibibytes(wanted) > 0 && kibibytes(wanted) != kibibytes(held)
		} else if found && (key == "commit" && wanted != "0" || key == "errors") {
			return wanted != held
		}
	}
	return false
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
