package minion

import (
	"context"
	"fmt"

	"natron/fileserver"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state/pillar"
)

// localLink serves a masterless minion from its own trees.
type localLink struct{ source *fileserver.Source }

// NewLocalRunner is NewRunner for a minion that uses its own trees. It sets options.Link itself.
func NewLocalRunner(ctx context.Context, options Options) (*Runner, error) {
	source, err := fileserver.NewSource(options.Config, options.Process, nil)
	if err != nil {
		return nil, err
	}
	source.Log, options.Link = options.Log, localLink{source}
	return NewRunner(ctx, options)
}

func (l localLink) Files(*job.Env) job.Files { return l.source.View() }

func (l localLink) CompilePillar(ctx context.Context, env *job.Env, pillarenv string) (*value.Dict, error) {
	return pillar.Compile(ctx, env, pillarenv)
}

func (l localLink) Tops(ctx context.Context, env *job.Env) (*value.Dict, error) {
	return pillar.Tops(ctx, env)
}

func (l localLink) PublishGrains(context.Context, *value.Dict) error { return nil }

func (l localLink) Ask(_ context.Context, service string, _ *value.Dict) (value.Value, error) {
	return nil, fmt.Errorf("%s: %w", service, job.ErrNoMaster)
}
