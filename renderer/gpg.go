package renderer

import (
	"context"
	"errors"

	"natron/internal/gpg"
)

func gpgStage(ctx context.Context, r *rendering, in content, _ string) (content, error) {
	plain, err := gpg.Decrypt(ctx, r.env.Config, r.env.Process, in.value)
	if failed, ok := errors.AsType[*gpg.Error](err); ok {
		return content{}, Document{file: r.Path, locate: in.locate}.Locate(failed.Path...).Errorf("%v", err)
	}
	in.value = plain
	return in, err
}
