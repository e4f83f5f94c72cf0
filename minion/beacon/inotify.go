package beacon

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/value"
)

// inotify uses the system calls, as Salt's masks and event names are the kernel's own.
type inotify struct {
	settings *value.Dict // by path
	coalesce bool

	mu      sync.Mutex
	fd      int // -1 once closed
	watches map[int32]watched
}

type watched struct{ path, root string }

// maskNames holds the name of each of inotify's bits, from the lowest.
func maskNames() []string {
	return []string{"access", "modify", "attrib", "close_write", "close_nowrite", "open", "moved_from", "moved_to", "create", "delete", "delete_self", "move_self"}
}

func newInotify(ctx context.Context, settings *value.Dict) (sensor, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	n := &inotify{settings: settings.Dict("files"), coalesce: value.Truth(settings.Get("coalesce")), fd: fd, watches: map[int32]watched{}}
	context.AfterFunc(ctx, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		unix.Close(n.fd)
		n.fd = -1
	})
	return n, nil
}

func (n *inotify) mask(root string) (uint32, error) {
	names := value.Strings(n.settings.Dict(root).Get("mask"))
	if names == nil {
		names = []string{"create", "delete", "modify"}
	}
	var mask uint32
	for _, name := range names {
		bit := slices.Index(maskNames(), name)
		if bit < 0 {
			return 0, fmt.Errorf("%s: '%s' is not one of %s", root, name, strings.Join(maskNames(), ", "))
		}
		mask |= 1 << bit
	}
	return mask, nil
}

// add watches a path and, if asked, the folders below it.
func (n *inotify) add(path, root string) error {
	mask, err := n.mask(root)
	if err != nil {
		return err
	}
	return filepath.WalkDir(path, func(below string, entry fs.DirEntry, err error) error {
		if err != nil || below != path && !entry.IsDir() {
			return nil // it may not exist yet
		} else if below != path && !value.Truth(n.settings.Dict(root).Get("recurse")) {
			return fs.SkipAll
		}
		watch, err := unix.InotifyAddWatch(n.fd, below, mask|unix.IN_CREATE)
		if err == nil {
			n.watches[int32(watch)] = watched{path: below, root: root}
		} else if errors.Is(err, unix.ENOENT) {
			return nil // it was removed since the listing
		}
		return err
	})
}

func (n *inotify) poll(context.Context, *job.Env) (events []*value.Dict, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	buffer, seen := make([]byte, 4<<10), map[[2]string]bool{}
	for size, _ := unix.Read(n.fd, buffer); size > 0; size, _ = unix.Read(n.fd, buffer) {
		for rest := buffer[:size]; len(rest) > 0; {
			var header unix.InotifyEvent
			_, _ = binary.Decode(rest, binary.NativeEndian, &header) // the kernel writes whole events
			name := string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:][:header.Len], "\x00"))
			rest = rest[unix.SizeofInotifyEvent+header.Len:]
			event, fault := n.event(header, name)
			err = errors.Join(err, fault)
			if key := [2]string{event.Text("path"), event.Text("change")}; event != nil && !seen[key] {
				events, seen[key] = append(events, event), n.coalesce
			}
		}
	}
	// A watch ends with its file, which an editor replaces; the new file gets a new one.
	rooted := map[string]bool{}
	for _, at := range n.watches {
		rooted[at.root] = rooted[at.root] || at.path == at.root
	}
	for root := range n.settings.Named() {
		if !rooted[root] && n.fd >= 0 {
			err = errors.Join(err, n.add(root, root))
		}
	}
	return events, err
}

func (n *inotify) event(header unix.InotifyEvent, name string) (_ *value.Dict, err error) {
	at, known := n.watches[header.Wd]
	if header.Mask&unix.IN_Q_OVERFLOW != 0 {
		return nil, errors.New("the kernel dropped events, as they came too fast")
	} else if !known || header.Mask&unix.IN_IGNORED != 0 {
		delete(n.watches, header.Wd)
		return nil, nil
	}
	path, settings := filepath.Join(at.path, name), n.settings.Dict(at.root)
	if header.Mask == unix.IN_CREATE|unix.IN_ISDIR && value.Truth(settings.Get("auto_add")) {
		err = n.add(path, at.root)
	}
	wanted, _ := n.mask(at.root) // checked when the watch was added
	if header.Mask&wanted == 0 || isExcluded(settings, path) {
		return nil, err
	}
	change := "IN_" + strings.ToUpper(maskNames()[bits.TrailingZeros32(header.Mask)])
	if header.Mask&unix.IN_ISDIR != 0 {
		change += "|IN_ISDIR"
	}
	return value.DictOf("tag", at.path, "path", path, "change", change), err
}

func isExcluded(settings *value.Dict, path string) bool {
	rules, _ := value.Items(settings.Get("exclude"))
	return slices.ContainsFunc(rules, func(rule value.Value) bool {
		expressions, ok := rule.(*value.Dict)
		if !ok {
			return strings.HasPrefix(path, value.Str(rule)) || glob.Match(value.Str(rule), path)
		}
		for expression := range expressions.Named() {
			if pattern, err := pyre.Compile(expression, 0); err == nil {
				if match, _ := pattern.Search(path); match != nil {
					return true
				}
			}
		}
		return false
	})
}
