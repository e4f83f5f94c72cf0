// Package version says which Natron this is, and which Salt it stands in for.
package version

import (
	"runtime/debug"
)

// The Salt release whose behaviour Natron follows, as trees that check for one expect to find it.
const (
	Salt      = "3006.0"
	SaltMajor = 3006
)

// release is set by the linker in packaged builds.
var release = "0.1.0"

// Natron returns this build's version.
func Natron() string { return release }

// commit is set by the linker, for builds that carry no version-control data.
var commit = "unknown"

// Commit returns the commit that this build was made from.
func Commit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value[:min(12, len(setting.Value))]
			}
		}
	}
	return commit
}
