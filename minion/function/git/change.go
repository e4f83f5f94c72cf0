package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/argv"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/gitclient"
)

func changing() []job.Function {
	return []job.Function{
		job.Define("git.init", "Make an empty repository.", initialise).Ordered("cwd", "bare", "template", "separate_git_dir", "shared", "opts", "git_opts", "user"),
		command("add", output, func(a fileArgs) []string { return a.line("add --verbose", "--", a.File) }, "filename"),
		command("rm", output, func(a fileArgs) []string { return a.line("rm", "--", a.File) }, "filename"),
		command("commit", output, commit, "message"),
		command("branch", done, func(a nameArgs) []string { return a.line("branch", a.Name) }, "name"),
		command("checkout", talk, checkout, "rev", "force"),
		command("merge", output, func(a operandArgs) []string { return a.line("merge", a.Rev) }, "rev"),
		command("rebase", output, func(a operandArgs) []string { return a.line("rebase", strings.Fields(cmp.Or(a.Rev, "master"))...) }, "rev"),
		command("rev_parse", output, func(a operandArgs) []string { return a.line("rev-parse", a.Rev) }, "rev"),
		command("reset", output, func(a commandArgs) []string { return a.line("reset") }),
		command("stash", output, func(a actionArgs) []string { return a.line("stash " + cmp.Or(a.Action, "save")) }, "action"),
		command("submodule", output, func(a actionArgs) []string { return a.line("submodule " + a.Action) }, "command"),
		command("symbolic_ref", output, symbolicRef, "ref", "value"),
		command("tag", talk, tag, "name", "ref", "message"),
		command("archive", done, archive, "output", "rev", "prefix"),
		job.Define("git.discard_local_changes", "Undo the changes to a path that are not staged.", running(talk, discard)).Ordered("cwd", "path", "user"),
	}
}

// command returns the function for one of git's commands. Its operands come after cwd.
func command[T opener](name string, read func(process.Result) value.Value, words func(T) []string, operands ...string) job.Function {
	return job.Define("git."+name, "Run git "+strings.ReplaceAll(name, "_", "-")+".", running(read, words)).
		Ordered(slices.Concat([]string{"cwd"}, operands, []string{"opts", "git_opts", "user"})...)
}

type fileArgs struct {
	commandArgs
	File string `arg:"filename,required" doc:"The file or folder."`
}

type nameArgs struct {
	commandArgs
	Name string `arg:"name" doc:"The name of the branch or tag."`
}

type operandArgs struct {
	commandArgs
	Rev string `arg:"rev" doc:"The branch, tag or commit."`
}

type actionArgs struct {
	commandArgs
	Action string `arg:"action|command" doc:"The subcommand."`
}

func initialise(ctx context.Context, env *job.Env, a struct {
	repoArgs
	Bare bool `arg:"bare" doc:"Make a repository without a checkout."`
	gitclient.Layout
	optionArgs
}) (value.Value, error) {
	repo := a.In(env, "")
	repo.Options = a.GitOpts
	return repo.Run(ctx, slices.Concat(a.Init(a.Bare), a.Opts, []string{"--", a.Cwd})...)
}

func commit(a struct {
	commandArgs
	Message string   `arg:"message,required" doc:"The commit's message."`
	Files   []string `arg:"filename" doc:"The only files to commit."`
}) []string {
	return append(a.line("commit", "--message="+a.Message, "--"), a.Files...)
}

func checkout(a struct {
	operandArgs
	Force bool `arg:"force" doc:"Discard uncommitted changes."`
}) []string {
	return slices.Insert(a.line("checkout", a.Rev), 1, argv.When(a.Force, "--force")...)
}

func symbolicRef(a struct {
	commandArgs
	Ref    string `arg:"ref,required" doc:"The symbolic reference, such as HEAD."`
	Target string `arg:"value" doc:"What to point it at."`
}) []string {
	return a.line("symbolic-ref", a.Ref, a.Target)
}

func tag(a struct {
	nameArgs
	Ref     string `arg:"ref" doc:"The commit to tag; HEAD by default."`
	Message string `arg:"message" doc:"The message of an annotated tag."`
}) []string {
	return a.line("tag", append(argv.When(a.Message != "", "--message="+a.Message), a.Name, a.Ref)...)
}

func archive(a struct {
	operandArgs
	Output string  `arg:"output,required" doc:"The archive to write."`
	Prefix *string `arg:"prefix" doc:"What each name starts with; the checkout's name and a slash by default."`
	Format string  `arg:"format" doc:"The archive's format; by default it goes by the suffix."`
}) []string {
	prefix := *cmp.Or(a.Prefix, new(filepath.Base(a.Cwd)+"/"))
	return a.line("archive", append(argv.When(a.Format != "", "--format="+a.Format), "--prefix="+prefix, "--output="+a.Output, cmp.Or(a.Rev, "HEAD"))...)
}

func discard(a struct {
	repoArgs
	Path string `arg:"path" default:"." doc:"The file or folder."`
}) []string {
	return []string{"checkout", "--", a.Path}
}
