package postgres

import (
	"context"

	"natron/internal/apps/postgres"
	"natron/internal/job"
	"natron/internal/value"
)

type clustersArgs struct {
	Verbose bool `arg:"verbose" doc:"Describe each cluster."`
}

func listClusters(ctx context.Context, env *job.Env, a clustersArgs) (value.Value, error) {
	clusters, err := postgres.Clusters(ctx, env)
	if a.Verbose {
		return clusters, err
	}
	return value.ListOf(clusters.Keys()...), err
}

func clusterExists(ctx context.Context, env *job.Env, a postgres.Cluster) (value.Value, error) {
	clusters, err := postgres.Clusters(ctx, env)
	return clusters.Has(a.Key()), err
}

func createCluster(ctx context.Context, env *job.Env, a postgres.Cluster) (value.Value, error) {
	return true, a.Create(ctx, env)
}

type removeClusterArgs struct {
	Version string `arg:"version,required" doc:"PostgreSQL's major version."`
	Name    string `arg:"name" default:"main" doc:"The cluster's name."`
	Stop    bool   `arg:"stop" doc:"Stop the cluster first."`
}

func removeCluster(ctx context.Context, env *job.Env, a removeClusterArgs) (value.Value, error) {
	return true, postgres.Cluster{Version: a.Version, Name: a.Name}.Remove(ctx, env, a.Stop)
}

func dataDirExists(_ context.Context, _ *job.Env, a postgres.DataDir) (value.Value, error) {
	return a.Exists(), nil
}

func createDataDir(ctx context.Context, env *job.Env, a postgres.DataDir) (value.Value, error) {
	if a.Exists() {
		return false, nil
	}
	return true, a.Create(ctx, env)
}
