package file

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/digest"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

type findArgs struct {
	Path     string `arg:"path,required" doc:"The folder, or a glob for several."`
	Action   string `arg:"action" doc:"print, or delete for the same as delete=f."`
	Name     string `arg:"name,keyword" doc:"A glob for the name."`
	IName    string `arg:"iname,keyword" doc:"A glob for the name, in either case."`
	Regex    string `arg:"regex,keyword" doc:"A regular expression for the start of the name."`
	IRegex   string `arg:"iregex,keyword" doc:"The same, in either case."`
	Type     string `arg:"type,keyword" doc:"Letters for the kinds: f, d, l, b, c, p, s, or a for all."`
	Owner    string `arg:"owner,keyword" doc:"Users, with commas between them."`
	Group    string `arg:"group,keyword" doc:"Groups, with commas between them."`
	Size     string `arg:"size,keyword" doc:"A size such as 10k; with + at least, with - at most."`
	Mtime    string `arg:"mtime,keyword" doc:"An age such as 1w2d3h; with - at most, otherwise at least."`
	Grep     string `arg:"grep,keyword" doc:"A regular expression for the content."`
	MinDepth int    `arg:"mindepth,keyword" doc:"The least depth."`
	MaxDepth *int   `arg:"maxdepth,keyword" doc:"The greatest depth."`
	Print    string `arg:"print,keyword" default:"path" doc:"What to return of each: path, name, size, type, mode, mtime, user, group or md5."`
	Delete   string `arg:"delete,keyword" doc:"Letters for the kinds to delete; a folder only if it is empty."`
	Exec     string `arg:"exec,keyword" doc:"A command to run for each, in which {} stands for its path; the result is its output."`
}

type test func(path string, info files.Info) bool

func find(ctx context.Context, env *job.Env, a findArgs) (value.Value, error) {
	if a.Action == "delete" {
		a.Delete = cmp.Or(a.Delete, "f")
	} else if a.Action != "" && a.Action != "print" {
		return nil, fmt.Errorf("'%s' is neither print nor delete", a.Action)
	}
	tests, err := a.tests(ctx, env)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, root := range glob.Paths(accounts.Of(env).ExpandHome(ctx, a.Path)) {
		found = append(found, a.walk(ctx, root, tests)...)
	}
	slices.Sort(found)
	if a.Delete != "" {
		return deleteFound(found, a.Delete)
	}
	if a.Exec != "" {
		return runForEach(ctx, env, a.Exec, found)
	}
	results := value.ListOf()
	for _, path := range found {
		results.Append(a.describe(ctx, env, path))
	}
	slices.SortStableFunc(results.Items, func(a, b value.Value) int { order, _ := value.Compare(a, b); return order })
	return results, context.Cause(ctx)
}

func (a *findArgs) walk(ctx context.Context, root string, tests []test) (found []string) {
	start := root
	if files.IsDir(root) {
		start += "/" // a root that is a link is followed
	}
	_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		depth := 0
		if path == start {
			path = root
		} else {
			relative, _ := filepath.Rel(root, path)
			depth = strings.Count(relative, "/") + 1
		}
		info, exists := files.Stat(path)
		if !exists {
			info, _ = files.Lstat(path)
		}
		if err == nil && depth >= a.MinDepth && !slices.ContainsFunc(tests, func(t test) bool { return !t(path, info) }) {
			found = append(found, path)
		}
		if err == nil && entry.IsDir() && a.MaxDepth != nil && depth >= *a.MaxDepth {
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return found
}

func isOfType(letters, path string, info files.Info) bool {
	return strings.ContainsAny(letters, "a"+kindOf(info)[:min(1, len(kindOf(info)))]) || strings.Contains(letters, "l") && files.IsLink(path)
}

func (a *findArgs) tests(ctx context.Context, env *job.Env) (tests []test, err error) {
	add := func(given string, t test) {
		if given != "" {
			tests = append(tests, t)
		}
	}
	pattern := func(given, prefix string, flags pyre.Flags, text func(path string) string) {
		re, compileErr := pyre.Compile(prefix+given, flags)
		err = cmp.Or(err, compileErr)
		add(given, func(path string, _ files.Info) bool { match, _ := re.Search(text(path)); return match != nil })
	}
	among := func(list, name string, id uint32) bool {
		return slices.ContainsFunc(strings.Split(strings.ReplaceAll(list, " ", ","), ","), func(item string) bool { return item == name || item == fmt.Sprint(id) })
	}
	add(a.Name, func(path string, _ files.Info) bool { return glob.Match(a.Name, filepath.Base(path)) })
	add(a.IName, func(path string, _ files.Info) bool {
		return glob.Match(strings.ToLower(a.IName), strings.ToLower(filepath.Base(path)))
	})
	pattern(a.Regex, `\A`, 0, filepath.Base)
	pattern(a.IRegex, `\A`, pyre.IgnoreCase, filepath.Base)
	add(a.Type, func(path string, info files.Info) bool { return isOfType(a.Type, path, info) })
	add(a.Owner, func(_ string, info files.Info) bool {
		return among(a.Owner, accounts.Of(env).UserName(ctx, int(info.Uid)), info.Uid)
	})
	add(a.Group, func(_ string, info files.Info) bool {
		return among(a.Group, accounts.Of(env).GroupName(ctx, int(info.Gid)), info.Gid)
	})
	size, sizeErr := measure(a.Size, "bkmgt", []float64{1, 1 << 10, 1 << 20, 1 << 30, 1 << 40}, 1)
	add(a.Size, func(_ string, info files.Info) bool {
		actual := float64(info.Size)
		return actual == size || a.Size[0] == '+' && actual > size || a.Size[0] == '-' && actual < size
	})
	age, ageErr := measure(a.Mtime, "smhdw", []float64{1, 60, 3600, 86400, 604800}, 86400)
	add(a.Mtime, func(_ string, info files.Info) bool {
		return time.Since(time.Unix(info.Mtim.Unix())).Seconds() <= age == (a.Mtime[0] == '-')
	})
	pattern(a.Grep, "", pyre.Multiline, func(path string) string { text, _ := files.ReadText(path); return text })
	return tests, cmp.Or(err, sizeErr, ageErr)
}

// measure adds up numbers that each have a unit's letter after them, such as 1d12h.
func measure(text, letters string, units []float64, bare float64) (total float64, err error) {
	for rest := strings.ToLower(strings.ReplaceAll(strings.TrimLeft(text, "+-"), " ", "")); rest != ""; {
		digits, unit := rest, bare
		if rest = ""; strings.ContainsAny(digits, letters) {
			cut := strings.IndexAny(digits, letters)
			digits, unit, rest = digits[:cut], units[strings.IndexByte(letters, digits[cut])], digits[cut+1:]
		}
		number, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			return 0, fmt.Errorf("'%s' is not a number with one of the units %s", text, letters)
		}
		total += number * unit
	}
	return total, nil
}

func (a *findArgs) describe(ctx context.Context, env *job.Env, path string) value.Value {
	if a.Print == "path" {
		return path
	}
	stats, _ := statsArgs{pathArgs: pathArgs{path}, Follow: true}.stats(ctx, env)
	info, _ := files.Stat(path)
	fields := value.ListOf()
	for _, field := range strings.FieldsFunc(a.Print, func(r rune) bool { return r == ',' || r == ' ' }) {
		v := cmp.Or(map[string]value.Value{
			"path": path, "name": filepath.Base(path), "type": fmt.Sprintf("%.1s", kindOf(info)), "mtime": int(info.Mtim.Sec), "mode": int(info.Perm() & 0o777),
		}[field], stats.Get(field))
		if field == "md5" {
			v, _ = digest.OfFile("md5", path)
		}
		fields.Append(v)
	}
	if len(fields.Items) == 1 {
		return fields.Items[0]
	}
	return fields
}

func deleteFound(found []string, letters string) (value.Value, error) {
	var deleted []string
	for _, path := range slices.Backward(found) {
		switch info, _ := files.Lstat(path); {
		case !isOfType(letters, path, info), info.IsDir() && files.Rmdir(path) != nil:
			continue
		case !info.IsDir():
			if err := files.RemoveAll(path); err != nil {
				return nil, err
			}
		}
		deleted = append(deleted, path)
	}
	slices.Reverse(deleted)
	return value.ListFrom(deleted), nil
}

// runForEach splits the command before it fills the path in, so that no name can add a word.
func runForEach(ctx context.Context, env *job.Env, line string, found []string) (value.Value, error) {
	pattern, err := process.Split(line)
	outputs := value.ListOf()
	for i := 0; i < len(found) && err == nil; i++ {
		words := slices.Clone(pattern)
		for at := range words {
			words[at] = strings.ReplaceAll(words[at], "{}", found[i])
		}
		var result process.Result
		result, err = process.Command{Argv: words}.Run(ctx, env)
		outputs.Append(strings.ReplaceAll(line, "{}", found[i]) + ":\n" + result.Stdout + "\n")
	}
	return outputs, err
}
