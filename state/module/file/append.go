package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"natron/internal/diff"
	"natron/internal/system/files"
	"natron/internal/textedit"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

// textSources are the arguments of the states that take some text for a file from other files.
type textSources struct {
	Source       []string    `arg:"source" doc:"The URL or path of the text."`
	SourceHash   []string    `arg:"source_hash" doc:"The checksum of the source."`
	Sources      []string    `arg:"sources" doc:"The URLs or paths of several texts."`
	SourceHashes []string    `arg:"source_hashes" doc:"The checksum of each of the sources."`
	Template     value.Value `arg:"template" default:"jinja" doc:"The engine that renders the sources."`
	source.Variables
}

func (s *textSources) read(ctx context.Context, env state.Env) (texts []string, err error) {
	if len(s.Source) > 0 && len(s.Sources) > 0 {
		return nil, errors.New("source and sources are mutually exclusive")
	}
	hashes := slices.Concat(s.SourceHash, s.SourceHashes)
	engine, _ := s.Template.(string)
	for i, url := range slices.Concat(s.Source, s.Sources) {
		options := source.Options{SkipVerify: i >= len(hashes)}
		if i < len(hashes) {
			options.Hash = hashes[i]
		}
		content, err := source.Find(ctx, env.Env, url, options, "")
		if err == nil {
			content, err = content.Render(ctx, env.Env, engine, s.Over(nil))
		}
		var text string
		if err == nil {
			text, err = content.Read(ctx)
		}
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

type addingArgs struct {
	Name     string      `arg:"name,required" doc:"The file."`
	Text     value.Value `arg:"text" doc:"The text, or a list of texts, each added unless the file has it."`
	MakeDirs bool        `arg:"makedirs" doc:"Make missing parent folders."`
	textSources
}

// open returns the file, which may be missing, and the texts to add.
func (a *addingArgs) open(ctx context.Context, env state.Env) (*textedit.File, []string, error) {
	file, err := load(ctx, env, a.Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	texts, err := a.read(ctx, env)
	if err == nil && texts == nil {
		if texts = value.Strings(a.Text); a.Text == nil {
			err = errors.New("No text found to add. Nothing added")
		}
	}
	return file, texts, err
}

func (a *addingArgs) plan(env state.Env, file *textedit.File, shown, done string) state.Plan {
	if !file.Changed() && !file.Missing {
		return state.Unchanged("File %s is in correct state", file.Path)
	}
	changes := value.DictOf("diff", shown)
	preview := state.Would(changes, "File %s is set to be updated", file.Path)
	if file.Missing {
		preview = toBeCreated(file.Path)
	}
	return state.Change(preview, state.Done(changes, "%s", done), func(context.Context) error {
		if err := ensureParent(env, file.Path, a.MakeDirs, files.Perms{}, file.Path+": file not found"); err != nil {
			return err
		}
		return file.Save(env.Env)
	})
}

type appendArgs struct {
	addingArgs
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true" doc:"Find the text in the file however it is spaced."`
}

func appendText(ctx context.Context, env state.Env, a appendArgs) (state.Plan, error) {
	file, texts, err := a.open(ctx, env)
	if err != nil {
		return state.Plan{}, err
	}
	has := file.HasSpaced
	if !a.IgnoreWhitespace {
		has = file.HasExactly
	}
	lines := textedit.SplitAll(file.Lacking(texts, has))
	if len(lines) == 0 {
		return a.plan(env, file, "", "Appended 0 lines"), nil
	}
	file.Append(lines)
	return a.plan(env, file, spacedDiff(file), fmt.Sprintf("Appended %d lines", len(lines))), nil
}

// spacedDiff is the layout that Salt gives the diff of file.append alone: a blank line after each
// heading, and no newline at the end.
func spacedDiff(file *textedit.File) string {
	plain := func(text string) string { return textedit.Terminated(textedit.SplitAll([]string{text})) }
	lines := diff.Lines(diff.Unified(plain(file.Before), plain(file.Text)))
	for i, line := range lines {
		if i < 2 || strings.HasPrefix(line, "@@") {
			lines[i] += "\n"
		}
	}
	return strings.TrimSuffix(strings.Join(lines, ""), "\n")
}

type prependArgs struct {
	addingArgs
	Header bool `arg:"header" doc:"Add the text unless the file starts with it, even if it is elsewhere."`
}

func prependText(ctx context.Context, env state.Env, a prependArgs) (state.Plan, error) {
	file, texts, err := a.open(ctx, env)
	if err != nil {
		return state.Plan{}, err
	}
	if !a.Header {
		texts = file.Lacking(texts, file.HasSpaced)
	}
	lines := textedit.SplitAll(texts)
	if existing := textedit.SplitAll([]string{file.Text}); !slices.Equal(lines, existing[:min(len(lines), len(existing))]) {
		file.Prepend(lines)
	}
	return a.plan(env, file, diff.Unified(file.Before, file.Text), fmt.Sprintf("Prepended %d lines", len(lines))), nil
}
