package file

import (
	"context"
	"io"
	"os"
	"slices"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/source"
)

// raw returns the functions that work on a file's bytes, or through another program.
func raw() []job.Function {
	return []job.Function{
		query("file.seek_read", "Return some bytes of a file.", seekRead),
		action("file.seek_write", "Write over some bytes of a file, and return how many.", seekWrite),
		action("file.truncate", "Cut a file to a length.", truncate),
		action("file.patch", "Run the patch command, and return what cmd.run_all does.", patch),
		job.Query("file.source_list", "Return the first of some sources that exists, with its checksum argument.", sourceList),
	}
}

type seekReadArgs struct {
	pathArgs
	Size   int `arg:"size,required" doc:"The most bytes to return."`
	Offset int `arg:"offset,required" doc:"Where they start."`
}

func seekRead(path string, a seekReadArgs) (value.Value, error) {
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, int64(a.Offset), int64(max(a.Size, 0))))
	return value.Bytes(data), err
}

type seekWriteArgs struct {
	pathArgs
	Data   string `arg:"data,required" doc:"What to write."`
	Offset int    `arg:"offset,required" doc:"Where it starts."`
}

func seekWrite(_ context.Context, _ *job.Env, path string, a seekWriteArgs) (value.Value, error) {
	return len(a.Data), files.InPlace(path, 0, func(file *os.File) error {
		_, err := file.WriteAt([]byte(a.Data), int64(a.Offset))
		return err
	})
}

type truncateArgs struct {
	pathArgs
	Length int `arg:"length,required" doc:"The new length in bytes."`
}

func truncate(_ context.Context, _ *job.Env, path string, a truncateArgs) (value.Value, error) {
	return nil, files.InPlace(path, 0, func(file *os.File) error { return file.Truncate(int64(a.Length)) })
}

type patchArgs struct {
	Original string `arg:"originalfile,required" doc:"The file or folder to patch."`
	Patch    string `arg:"patchfile,required" doc:"The patch, on the minion."`
	Options  string `arg:"options" doc:"More options for the command."`
	DryRun   bool   `arg:"dry_run" doc:"Only report what would happen."`
}

func (a patchArgs) expanded(context.Context, *job.Env) string { return a.Original }

func patch(ctx context.Context, env *job.Env, path string, a patchArgs) (value.Value, error) {
	options, err := process.Split(a.Options)
	if err != nil {
		return nil, err
	}
	if a.DryRun {
		options = append(options, "--dry-run")
	}
	if files.IsDir(path) {
		path = "--directory=" + path
	}
	return runAll(ctx, env, slices.Concat([]string{"patch", "--forward", "--reject-file=-"}, options, []string{"--input=" + a.Patch, path}))
}

type sourcesArgs struct {
	Source  value.Value `arg:"source,required" doc:"A source, or a list of them."`
	Hash    value.Value `arg:"source_hash" doc:"Returned as it is."`
	Saltenv string      `arg:"saltenv" doc:"The environment of salt:// URLs."`
}

func sourceList(ctx context.Context, env *job.Env, a sourcesArgs) (value.Value, error) {
	if _, isList := value.Items(a.Source); !isList {
		return value.Tuple{a.Source, a.Hash}, nil
	}
	content, err := source.Find(ctx, source.WithSaltenv(env, a.Saltenv), a.Source, source.Options{SkipVerify: true}, "")
	if err != nil {
		return nil, err
	}
	return value.Tuple{content.URL, a.Hash}, nil
}
