package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"natron/internal/args"
	"natron/internal/pyre"
	"natron/internal/system/files"
	"natron/internal/textedit"
	"natron/internal/value"
	"natron/state"
)

const noChanges = "No changes needed to be made"

// load reads the file that a state edits.
func load(ctx context.Context, env state.Env, name string) (*textedit.File, error) {
	path, err := absolute(ctx, env, name)
	if err != nil {
		return nil, err
	}
	return textedit.Load(path)
}

// planEdit returns the plan that saves an edited file.
func planEdit(env state.Env, file *textedit.File, shown value.Value, dry, done string) state.Plan {
	changes := value.DictOf("diff", shown)
	return state.Change(state.Would(changes, "%s", dry), state.Done(changes, "%s", done), func(context.Context) error { return file.Save(env.Env) })
}

func planChanges(env state.Env, file *textedit.File, show bool, dry string) state.Plan {
	if !file.Changed() {
		return state.Unchanged(noChanges)
	}
	return planEdit(env, file, file.Report(show), dry, "Changes were made")
}

type replaceArgs struct {
	Name string `arg:"name,required" doc:"The file."`
	textedit.Replace
}

func replace(ctx context.Context, env state.Env, a replaceArgs) (state.Plan, error) {
	file, err := load(ctx, env, a.Name)
	if errors.Is(err, fs.ErrNotExist) && a.IgnoreIfMissing {
		return state.Unchanged(noChanges), nil
	}
	if err == nil {
		err = a.Apply(file)
	}
	if err != nil {
		return state.Plan{}, err
	}
	return planChanges(env, file, a.ShowChanges, "Changes would have been made"), nil
}

type lineArgs struct {
	Name string `arg:"name,required" doc:"The file."`
	textedit.Line
	Create bool `arg:"create" doc:"Make the file if it is missing."`
	Owner
	FileMode *files.Mode `arg:"file_mode" doc:"The file's mode."`
}

func line(ctx context.Context, env state.Env, a lineArgs) (state.Plan, error) {
	file, err := load(ctx, env, a.Name)
	isNew := errors.Is(err, fs.ErrNotExist) && a.Create
	if err == nil || isNew {
		err = a.Apply(file)
	}
	if err != nil {
		return state.Plan{}, err
	}
	changes := &value.Dict{}
	if file.Changed() {
		changes.Set("diff", file.Report(a.ShowChanges))
	} else if isNew {
		changes.Set("new", file.Path)
	}
	var ownerErr error
	file.Perms, ownerErr = a.Perms(ctx, env, a.FileMode)
	if info, found := files.Stat(file.Path); found {
		a.Differences(changes, &info, file.Perms)
	}
	if changes.Len() == 0 {
		return state.Unchanged(noChanges), nil
	}
	return state.Change(state.Would(changes, "Changes would be made"), state.Done(changes, "Changes were made"), func(context.Context) error {
		if ownerErr != nil {
			return ownerErr
		}
		return file.Save(env.Env)
	}), nil
}

type blockArgs struct {
	Name string `arg:"name,required" doc:"The file."`
	textedit.Block
	textSources
}

func blockreplace(ctx context.Context, env state.Env, a blockArgs) (state.Plan, error) {
	file, err := load(ctx, env, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	texts, err := a.read(ctx, env)
	if err != nil {
		return state.Plan{}, err
	}
	for _, text := range accumulatorsOf(env).forBlock(file.Path, env.StateID) {
		if a.Content != "" {
			a.Content += "\n"
		}
		a.Content += text
	}
	a.Content += strings.Join(texts, "")
	if err := a.Apply(file); err != nil {
		return state.Plan{}, fmt.Errorf("Encountered error managing block: %w", err)
	}
	return planChanges(env, file, a.ShowChanges, "Changes would be made"), nil
}

type uncommentArgs struct {
	Name string `arg:"name,required" doc:"The file."`
	textedit.Comment
}

type commentArgs struct {
	uncommentArgs
	IgnoreMissing bool `arg:"ignore_missing" doc:"Succeed if no line matches."`
}

func comment(ctx context.Context, env state.Env, a commentArgs) (state.Plan, error) {
	file, err := load(ctx, env, a.Name)
	if err == nil {
		err = a.Add(file)
	}
	if err != nil {
		return state.Plan{}, err
	}
	if file.Changed() {
		return planEdit(env, file, file.Report(true), "File "+file.Path+" is set to be updated", "Commented lines successfully"), nil
	}
	bare := a.Unanchored()
	switch found, err := file.Search(a.Char+bare, pyre.Multiline); {
	case found || err != nil:
		return state.Unchanged("Pattern already commented"), err
	case a.IgnoreMissing:
		return state.Unchanged("Pattern not found and ignore_missing set to True"), nil
	}
	return state.Plan{}, fmt.Errorf("%s: Pattern not found", bare)
}

func uncomment(ctx context.Context, env state.Env, a uncommentArgs) (state.Plan, error) {
	file, err := load(ctx, env, a.Name)
	if err == nil {
		err = a.Remove(file)
	}
	if err != nil {
		return state.Plan{}, err
	}
	if file.Changed() {
		return planEdit(env, file, file.Report(true), "File "+file.Path+" is set to be updated", "Uncommented lines successfully"), nil
	}
	if found, err := file.Search(`^[ \t]*`+strings.TrimLeft(a.Regex, "^"), pyre.Multiline); found || err != nil {
		return state.Unchanged("Pattern already uncommented"), err
	}
	return state.Plan{}, fmt.Errorf("%s: Pattern not found", a.Regex)
}

type keyvalueArgs struct {
	Name  string      `arg:"name,required" doc:"The file."`
	Key   value.Value `arg:"key" doc:"The key to set."`
	Value value.Value `arg:"value" doc:"Its value."`
	textedit.KeyValues
	ShowChanges     bool             `arg:"show_changes" default:"true" doc:"False keeps the content out of the result."`
	IgnoreIfMissing bool             `arg:"ignore_if_missing" doc:"Succeed if the file is missing."`
	_               args.Unsupported `arg:"search_only"`
}

func keyvalue(ctx context.Context, env state.Env, a keyvalueArgs) (state.Plan, error) {
	if a.Key != nil && a.Value != nil {
		if a.Values != nil {
			return state.Plan{}, errors.New("file.keyvalue can not combine key_values with key and value")
		}
		a.Values = value.DictOf(value.Str(a.Key), a.Value)
	} else if a.Values.Len() == 0 {
		return state.Plan{}, errors.New("file.keyvalue key and value not supplied and key_values is empty")
	}
	file, err := load(ctx, env, a.Name)
	if errors.Is(err, fs.ErrNotExist) && a.IgnoreIfMissing {
		return state.Unchanged("unable to open %s", file.Path), nil
	} else if err != nil {
		return state.Plan{}, err
	}
	report, count := a.Apply(file)
	if !file.Changed() {
		return state.Unchanged(""), nil
	}
	dry, done := fmt.Sprintf("File %s is set to be changed (%d lines)", file.Path, count), fmt.Sprintf("Changed %d lines", count)
	if !a.ShowChanges {
		return planEdit(env, file, "<show_changes=False>", dry, done), nil
	}
	return planEdit(env, file, strings.Join(report, ""), dry+"\nPredicted diff:\n\r\t\t"+strings.Join(report, "\r\t\t"), done), nil
}
