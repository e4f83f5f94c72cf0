package file

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/value"
)

// naming returns the functions that only work names out.
func naming() []job.Function {
	return []job.Function{
		job.Query("file.basename", "Return the last part of a path.", onText(func(path string) string { return path[strings.LastIndexByte(path, '/')+1:] })),
		job.Query("file.dirname", "Return a path without its last part.", onText(dirname)),
		job.Query("file.normpath", "Return a path without needless slashes and dots.", onText(filepath.Clean)),
		job.Query("file.pardir", "Return the name of a parent folder.", func(context.Context, *job.Env, job.NoArgs) (value.Value, error) { return "..", nil }),
		job.Query("file.join", "Join the parts of a path.", join),
		job.Query("file.user_to_uid", "Return a user's number, or empty text.", numberOf((*accounts.Directory).UID, os.Geteuid)),
		job.Query("file.group_to_gid", "Return a group's number, or empty text.", numberOf((*accounts.Directory).GID, nil)),
		job.Query("file.uid_to_user", "Return the name of a user.", userName),
		job.Query("file.gid_to_group", "Return the name of a group.", groupName),
	}
}

func onText(change func(string) string) func(context.Context, *job.Env, pathArgs) (value.Value, error) {
	return func(_ context.Context, _ *job.Env, a pathArgs) (value.Value, error) { return change(a.Path), nil }
}

func dirname(path string) string {
	head := path[:strings.LastIndexByte(path, '/')+1]
	return cmp.Or(strings.TrimRight(head, "/"), head)
}

type joinArgs struct {
	Parts []string `arg:",rest"`
}

// join is Python's, which starts again at an absolute part and tidies nothing.
func join(_ context.Context, _ *job.Env, a joinArgs) (value.Value, error) {
	path := ""
	for _, part := range a.Parts {
		if strings.HasPrefix(part, "/") {
			path = ""
		} else if path != "" && !strings.HasSuffix(path, "/") {
			path += "/"
		}
		path += part
	}
	return path, nil
}

type accountArgs struct {
	Name *string `arg:"user|group,required" doc:"The account's name."`
}

func numberOf(find func(*accounts.Directory, context.Context, string) (int, error), own func() int) func(context.Context, *job.Env, accountArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a accountArgs) (value.Value, error) {
		if a.Name == nil && own != nil {
			return own(), nil
		}
		id, err := find(accounts.Of(env), ctx, *cmp.Or(a.Name, new("")))
		if errors.Is(err, accounts.ErrUnknown) {
			return "", nil
		}
		return id, err
	}
}

type namer func(*accounts.Directory, context.Context, int) string

// of returns an account's name, or its number, as a number, if it has none.
func (name namer) of(ctx context.Context, env *job.Env, id int) value.Value {
	if text := name(accounts.Of(env), ctx, id); text != strconv.Itoa(id) {
		return text
	}
	return id
}

func groupName(ctx context.Context, env *job.Env, a struct {
	Key string `arg:"gid,required" doc:"The group's number or name."`
}) (value.Value, error) {
	id, err := accounts.Of(env).GID(ctx, a.Key)
	if errors.Is(err, accounts.ErrUnknown) {
		return "", nil
	}
	return namer((*accounts.Directory).GroupName).of(ctx, env, id), err
}

func userName(ctx context.Context, env *job.Env, a struct {
	ID int `arg:"uid,required" doc:"The user's number."`
}) (value.Value, error) {
	return namer((*accounts.Directory).UserName).of(ctx, env, a.ID), nil
}
