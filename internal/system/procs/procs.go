// Package procs lists the machine's processes.
package procs

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"natron/internal/pyre"
	"natron/internal/system/files"
)

// Process is a running process.
type Process struct {
	PID, UID      int
	Name, Command string
}

// List returns every process but this one, whose command line would match what it searches for.
func List() (all []Process, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, notNumber := strconv.Atoi(entry.Name())
		if notNumber != nil || pid == os.Getpid() {
			continue
		}
		folder := "/proc/" + entry.Name()
		name, _ := os.ReadFile(folder + "/comm") // the process may have ended
		command, _ := os.ReadFile(folder + "/cmdline")
		if info, found := files.Stat(folder); found {
			all = append(all, Process{pid, int(info.Uid), strings.TrimSpace(string(name)), strings.TrimSpace(strings.ReplaceAll(string(command), "\x00", " "))})
		}
	}
	slices.SortFunc(all, func(a, b Process) int { return a.PID - b.PID })
	return all, err
}

// Matching returns the processes in whose command line a regular expression is found.
func Matching(pattern string) ([]Process, error) {
	expression, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	all, err := List()
	return slices.DeleteFunc(all, func(p Process) bool {
		match, _ := expression.Search(p.Command) // a search that times out found nothing
		return match == nil
	}), err
}
