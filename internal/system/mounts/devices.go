package mounts

import (
	"context"
	"os"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Swaps describes the active swap spaces.
func Swaps() *value.Dict {
	text, _ := os.ReadFile("/proc/swaps") // a kernel without it has no swap
	swaps := value.NewDict(0)
	for row := range strings.Lines(string(text)) {
		if f := strings.Fields(row); len(f) == 5 && f[0] != "Filename" {
			swaps.Set(Unescape(f[0]), value.DictOf("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return swaps
}

// SwapOn activates a swap space. The priority may be nil.
func SwapOn(ctx context.Context, env *job.Env, device string, priority *int) error {
	argv := []string{"swapon"}
	if priority != nil {
		argv = append(argv, "--priority="+strconv.Itoa(*priority))
	}
	_, err := process.Output(ctx, env, append(argv, "--", device)...)
	return err
}

// Tags returns the UUID, LABEL, TYPE and so on of block devices: of all, or of the one that a path
// or a tag such as LABEL=data names.
func Tags(ctx context.Context, env *job.Env, selector string) (*value.Dict, error) {
	argv := []string{"blkid"}
	if strings.HasPrefix(selector, "/") {
		argv = append(argv, selector)
	} else if selector != "" {
		argv = append(argv, "-t", selector)
	}
	result, err := process.Command{Argv: argv}.Run(ctx, env) // it fails if there are none
	devices := value.NewDict(0)
	for line := range strings.Lines(result.Stdout) {
		device, rest, _ := strings.Cut(line, ": ")
		tags, _ := process.Split(rest)
		devices.Set(device, value.NewDict(len(tags)))
		for _, tag := range tags {
			key, text, _ := strings.Cut(tag, "=")
			devices.Dict(device).Set(key, text)
		}
	}
	return devices, err
}
