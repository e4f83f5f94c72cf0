package file

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/pyre"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
)

type tidiedArgs struct {
	Name           string          `arg:"name,required" doc:"The folder."`
	Age            *int            `arg:"age" doc:"Remove what is at least this many days old."`
	Size           *byteSize       `arg:"size" doc:"Remove what is at least this large, such as 10M."`
	Matches        []prefixPattern `arg:"matches" doc:"Regular expressions for the start of the names to remove."`
	Exclude        []prefixPattern `arg:"exclude" doc:"Regular expressions for the start of the names to spare."`
	RemoveDirs     bool            `arg:"rmdirs" doc:"Remove folders too, once they are empty."`
	RemoveLinks    bool            `arg:"rmlinks" default:"true" doc:"Remove symbolic links too."`
	FullPathMatch  bool            `arg:"full_path_match" doc:"Match whole paths, not names."`
	TimeComparison string          `arg:"time_comparison" default:"atime" doc:"atime, mtime or ctime."`
	Operator       string          `arg:"age_size_logical_operator" default:"OR" doc:"AND or OR: how age and size combine."`
	Only           string          `arg:"age_size_only" doc:"age or size: the only one to go by."`
	FollowLinks    bool            `arg:"followlinks" doc:"Also tidy the folders that links lead to."`
}

type prefixPattern struct{ *pyre.Regexp }

func (p *prefixPattern) UnmarshalArg(v value.Value) (err error) {
	p.Regexp, err = pyre.Compile(value.Str(v), 0)
	return err
}

// byteSize reads 512, 10K and 10KiB in powers of 1024, and 10KB in powers of 1000.
type byteSize float64

func (s *byteSize) UnmarshalArg(v value.Value) error {
	text := strings.ToUpper(value.Str(v))
	digits := strings.TrimRight(text, "KMGTPIB ")
	number, err := strconv.ParseFloat(digits, 64)
	unit, base := strings.TrimSpace(text[len(digits):])+"B", 1024.0
	if unit[1:] == "BB" {
		base = 1000
	}
	*s = byteSize(number * math.Pow(base, float64(max(strings.IndexByte("BKMGTP", unit[0]), 0))))
	return err
}

func tidied(ctx context.Context, env state.Env, a tidiedArgs) (state.Plan, error) {
	root, err := absolute(ctx, env, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if !files.IsDir(root) {
		return state.Plan{}, fmt.Errorf("%s does not exist or is not a directory.", root)
	}
	if len(a.Matches) == 0 && a.Age == nil && a.Size == nil || filepath.Clean(root) == "/" {
		if err := files.CheckCleanable(root); err != nil {
			return state.Plan{}, err
		}
	}
	search := files.Sweep{Selects: a.selects, FollowLinks: a.FollowLinks}
	doomed, _, err := search.Below(root)
	if len(doomed) == 0 {
		return state.Unchanged("Nothing to remove from directory %s", root), err
	}
	changes := value.DictOf("removed", value.ListFrom(doomed))
	return state.Change(state.Would(changes, "%s is set for tidy", root), state.Done(changes, "Removed %d files or directories from directory %s", len(doomed), root),
		func(context.Context) error { return files.RemoveSwept(doomed) }), err
}

func (a *tidiedArgs) selects(path string, info *files.Info) bool {
	if !a.FullPathMatch {
		path = filepath.Base(path)
	}
	matches := func(p prefixPattern) bool { match, _ := p.Match(path); return match != nil }
	if info.IsDir() && !a.RemoveDirs || info.IsLink() && !a.RemoveLinks || slices.ContainsFunc(a.Exclude, matches) {
		return false
	}
	return (a.Matches == nil || slices.ContainsFunc(a.Matches, matches)) && a.isOldOrLarge(info)
}

func (a *tidiedArgs) isOldOrLarge(info *files.Info) bool {
	stamp := info.Atim
	switch strings.ToLower(a.TimeComparison) {
	case "mtime":
		stamp = info.Mtim
	case "ctime":
		stamp = info.Ctim
	}
	old := a.Age == nil || daysSince(stamp.Sec) >= *a.Age
	large := a.Size == nil || *a.Size == 0 || info.IsFile() && byteSize(info.Size) >= *a.Size
	switch only := strings.ToLower(a.Only); {
	case only == "age":
		return old
	case only == "size":
		return large
	case strings.EqualFold(a.Operator, "AND") || a.Age == nil || a.Size == nil:
		return old && large
	}
	return old || large
}

// daysSince counts midnights, in the minion's time zone.
func daysSince(seconds int64) int {
	date := func(t time.Time) time.Time { return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC) }
	return max(int(date(time.Now()).Sub(date(time.Unix(seconds, 0))).Hours()/24), 0)
}

type prunedArgs struct {
	Name         string `arg:"name,required" doc:"The folder."`
	Recurse      bool   `arg:"recurse" doc:"First remove the empty folders in it."`
	IgnoreErrors bool   `arg:"ignore_errors" doc:"Recurse, and succeed even if the folder is left because it holds files."`
	OlderThan    int    `arg:"older_than" doc:"Remove only folders that have not changed for this many days."`
}

func pruned(ctx context.Context, env state.Env, a prunedArgs) (state.Plan, error) {
	root, err := absolute(ctx, env, a.Name)
	info, _ := files.Lstat(root)
	if !info.IsDir() {
		return state.Unchanged("Directory %s is not present", root), err
	}
	recursive := a.Recurse || a.IgnoreErrors
	old := func(info *files.Info) bool { return daysSince(info.Mtim.Sec) >= a.OlderThan }
	search := files.Sweep{Selects: func(_ string, info *files.Info) bool { return recursive && info.IsDir() && old(info) }}
	doomed, emptied, err := search.Below(root)
	if emptied && old(&info) {
		doomed, err = append(doomed, root), files.CheckRemovable(root)
	} else if !emptied && !a.IgnoreErrors && a.OlderThan == 0 {
		err = fmt.Errorf("Failed to remove directory %s, which is not empty", root)
	}
	if len(doomed) == 0 {
		return state.Unchanged("Nothing to remove from directory %s", root), err
	}
	done := state.Done(value.DictOf("deleted", root), "Removed directory %s", root)
	if recursive {
		done = state.Done(value.DictOf("deleted", value.ListFrom(slices.Sorted(slices.Values(doomed)))), "Recursively removed empty directories under %s", root)
	}
	return state.Change(state.Would(done.Changes, "Directory %s is set for removal", root), done, func(context.Context) error { return files.RemoveSwept(doomed) }), err
}
