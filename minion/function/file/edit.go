package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/diff"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/textedit"
	"natron/internal/value"
)

func editing() []job.Function {
	return []job.Function{
		action("file.write", "Replace a file's content with some lines.", write),
		action("file.append", "Add lines to the end of a file.", adding((*textedit.File).Append, "Wrote")),
		action("file.prepend", "Add lines to the start of a file.", adding((*textedit.File).Prepend, "Prepended")),
		action("file.replace", "Replace what a regular expression matches, and return the diff.", replace),
		action("file.line", "Insert, replace or delete a line, and return the diff.", line),
		action("file.blockreplace", "Replace the text between two marker lines, and return the diff.", blockreplace).
			Ordered("path", "marker_start", "marker_end", "content", "append_if_not_found", "prepend_if_not_found", "backup", "dry_run", "show_changes",
				"append_newline", "insert_before_match", "insert_after_match"),
		action("file.comment", "Comment out the lines that match.", commenting(true)).Ordered("path", "regex", "char", "backup"),
		action("file.uncomment", "Uncomment the lines that match.", commenting(false)).Ordered("path", "regex", "char", "backup"),
		action("file.comment_line", "Comment out the lines that match, or with cmnt=False uncomment them.", commenting(true)).Ordered("path", "regex", "char", "cmnt", "backup"),
		query("file.search", "Return whether a regular expression matches in a file.", search),
		query("file.contains", "Return whether a file holds some text.", contains),
		query("file.contains_regex", "Return whether a regular expression matches in any line of a file.", containsRegex),
		query("file.contains_glob", "Return whether a glob matches a file's whole text.", containsGlob),
		action("file.sed", "Substitute in a file with the sed command, and return what cmd.run_all does.", sed),
		job.Define("file.sed_contains", "Return whether a pattern in sed's syntax matches in a file.", sedContains),
		job.Define("file.grep", "Run grep on a file or a glob, and return what cmd.run_all does.", grep),
	}
}

type linesArgs struct {
	pathArgs
	Rest []value.Value `arg:",rest"`
	Args []value.Value `arg:"args" doc:"The lines, if they look like keywords."`
}

func (a linesArgs) lines() []string { return value.Strings(value.Tuple(slices.Concat(a.Rest, a.Args))) }

func write(_ context.Context, env *job.Env, path string, a linesArgs) (value.Value, error) {
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(a.lines()), path), files.WriteText(env, path, textedit.Terminated(a.lines()), files.Perms{})
}

// edit loads a file and changes it, and saves it unless this is a dry run.
func edit(env *job.Env, path string, dryRun bool, change func(*textedit.File) error) (*textedit.File, error) {
	file, err := textedit.Load(path)
	if err == nil {
		err = change(file)
	}
	if err == nil && !dryRun {
		err = file.Save(env)
	}
	return cmp.Or(file, &textedit.File{}), err
}

func adding(add func(*textedit.File, []string), verb string) func(context.Context, *job.Env, string, linesArgs) (value.Value, error) {
	return func(_ context.Context, env *job.Env, path string, a linesArgs) (value.Value, error) {
		file, err := textedit.Load(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		add(file, a.lines())
		return fmt.Sprintf(`%s %d lines to "%s"`, verb, len(a.lines()), path), file.Save(env)
	}
}

type replaceArgs struct {
	pathArgs
	textedit.Replace
	DryRun     bool         `arg:"dry_run" doc:"Only return the diff."`
	SearchOnly bool         `arg:"search_only" doc:"Only return whether the pattern matches."`
	_          args.Ignored `arg:"preserve_inode,keyword"`
}

func replace(_ context.Context, env *job.Env, path string, a replaceArgs) (value.Value, error) {
	if a.SearchOnly || a.IgnoreIfMissing && !files.Exists(path) {
		return search(path, searchArgs{Pattern: a.Pattern, Flags: a.Flags, IgnoreIfMissing: a.IgnoreIfMissing})
	}
	file, err := edit(env, path, a.DryRun, a.Apply)
	return file.Report(a.ShowChanges), err
}

type lineArgs struct {
	pathArgs
	textedit.Line
}

func line(_ context.Context, env *job.Env, path string, a lineArgs) (value.Value, error) {
	if a.Quiet && !files.IsFile(path) {
		return false, nil
	}
	file, err := edit(env, path, false, a.Apply)
	return file.Report(a.ShowChanges && file.Changed()), err
}

type blockArgs struct {
	pathArgs
	textedit.Block
	DryRun bool `arg:"dry_run" doc:"Only return the diff."`
}

func blockreplace(_ context.Context, env *job.Env, path string, a blockArgs) (value.Value, error) {
	file, err := edit(env, path, a.DryRun, a.Apply)
	return file.Report(a.ShowChanges), err
}

type commentArgs struct {
	pathArgs
	textedit.Comment
	Cmnt *bool `arg:"cmnt" doc:"Whether to comment, or to uncomment."`
}

// commenting returns a function whose diff, as in Salt, holds only the lines that changed.
func commenting(add bool) func(context.Context, *job.Env, string, commentArgs) (value.Value, error) {
	return func(_ context.Context, env *job.Env, path string, a commentArgs) (value.Value, error) {
		change := a.Remove
		if *cmp.Or(a.Cmnt, &add) {
			change = a.Add
		}
		file, err := edit(env, path, false, change)
		if err != nil || !file.Changed() {
			return false, err
		}
		var before, after []string
		now := append(diff.Lines(file.Text), "")
		for i, old := range diff.Lines(file.Before) {
			if old != now[i] {
				before, after = append(before, old), append(after, now[i])
			}
		}
		return diff.OfLines(before, after), nil
	}
}

type searchArgs struct {
	pathArgs
	Pattern         string       `arg:"pattern,required" doc:"A Python regular expression."`
	Flags           value.Value  `arg:"flags" default:"MULTILINE" doc:"The pattern's flags, as a number or names."`
	_               args.Ignored `arg:"bufsize"`
	IgnoreIfMissing bool         `arg:"ignore_if_missing" doc:"Return False if the file is missing."`
	Multiline       bool         `arg:"multiline" doc:"Add the MULTILINE flag."`
}

func search(path string, a searchArgs) (value.Value, error) {
	file, err := textedit.Load(path)
	if errors.Is(err, fs.ErrNotExist) && a.IgnoreIfMissing {
		return false, nil
	}
	flags, flagsErr := pyre.ParseFlags(a.Flags)
	if err = cmp.Or(err, flagsErr); err != nil {
		return nil, err
	}
	if a.Multiline {
		flags |= pyre.Multiline
	}
	return file.Search(a.Pattern, flags)
}

type containsArgs struct {
	pathArgs
	Text string `arg:"text|regex|glob_expr,required" doc:"What to look for."`
}

func contains(path string, a containsArgs) (value.Value, error) {
	text, err := files.ReadText(path)
	return err == nil && strings.Contains(text, strings.TrimSpace(a.Text)), nil
}

func containsGlob(path string, a containsArgs) (value.Value, error) {
	text, err := files.ReadText(path)
	return err == nil && glob.Match(a.Text, text), nil
}

func containsRegex(path string, a struct {
	containsArgs
	Lead string `arg:"lchar" doc:"Characters to take off the start of each line first."`
}) (value.Value, error) {
	re, err := pyre.Compile(a.Text, 0)
	if err != nil {
		return nil, err
	}
	text, _ := files.ReadText(path)
	for line := range strings.Lines(text) {
		if match, err := re.Search(strings.TrimLeft(line, a.Lead)); match != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}

type grepArgs struct {
	pathArgs
	Pattern string   `arg:"pattern,required" doc:"The pattern, in grep's syntax."`
	Options []string `arg:",rest"`
}

func grep(ctx context.Context, env *job.Env, a grepArgs) (value.Value, error) {
	paths := glob.Paths(a.expanded(ctx, env))
	if len(paths) == 0 {
		paths = []string{a.Path}
	}
	words := slices.Concat([]string{"grep"}, strings.Fields(strings.Join(a.Options, " ")), []string{"--", a.Pattern}, paths)
	return runAll(ctx, env, words)
}

type sedArgs struct {
	pathArgs
	Before  string `arg:"before,required" doc:"The pattern, in sed's syntax."`
	After   string `arg:"after,required" doc:"The replacement."`
	Limit   string `arg:"limit" doc:"A pattern for the only lines to change."`
	Backup  string `arg:"backup" default:".bak" doc:"The suffix of a copy of the old file."`
	Options string `arg:"options" default:"-r -e" doc:"Options of sed."`
	Flags   string `arg:"flags" default:"g" doc:"Flags of the substitution."`
	Literal bool   `arg:"escape_all" doc:"Take the patterns and the replacement as plain text."`
	Negate  bool   `arg:"negate_match" doc:"Change the lines that limit does not match."`
}

func sed(ctx context.Context, env *job.Env, path string, a sedArgs) (value.Value, error) {
	options, err := process.Split(a.Options)
	if err != nil || !files.Exists(path) {
		return false, err
	}
	escape := func(text string) string { return escapeForSed(text, a.Literal) }
	script := "s/" + escape(a.Before) + "/" + escape(a.After) + "/" + a.Flags
	if a.Negate {
		script = "!" + script
	}
	if a.Limit != "" {
		script = "/" + escape(a.Limit) + "/ " + script
	}
	if a.Backup == "False" {
		a.Backup = ""
	}
	return runAll(ctx, env, slices.Concat([]string{"sed", "-i" + a.Backup}, options, []string{script, path}))
}

func escapeForSed(text string, literal bool) string {
	special := "/"
	if literal {
		special += "^.[$()|*+?{"
	}
	for _, char := range special {
		text = strings.ReplaceAll(text, string(char), `\`+string(char))
	}
	return text
}

func sedContains(ctx context.Context, env *job.Env, a struct {
	containsArgs
	Limit string `arg:"limit" doc:"A pattern for the only lines to look in."`
	Flags string `arg:"flags" default:"g" doc:"Flags of the match, such as I."`
}) (value.Value, error) {
	path, script := a.expanded(ctx, env), "s/"+escapeForSed(a.Text, false)+"/$/p"+a.Flags
	if !files.Exists(path) {
		return false, nil
	} else if a.Limit != "" {
		script = "/" + escapeForSed(a.Limit, false) + "/ " + script
	}
	matching, err := process.Output(ctx, env, "sed", "-nre", script, "--", path)
	return matching != "", err
}
