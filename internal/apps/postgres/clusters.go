package postgres

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// Cluster is one of Debian's PostgreSQL instances.
type Cluster struct {
	Version     string `arg:"version,required" doc:"PostgreSQL's major version."`
	Name        string `arg:"name" default:"main" doc:"The cluster's name."`
	Port        string `arg:"port" doc:"The port to listen on."`
	Locale      string `arg:"locale" doc:"The cluster's locale."`
	Encoding    string `arg:"encoding" doc:"The cluster's character encoding."`
	DataDir     string `arg:"datadir" doc:"The folder for the data."`
	GroupAccess bool   `arg:"allow_group_access" doc:"Let the owner's group read the data."`
	Checksums   bool   `arg:"data_checksums" doc:"Keep checksums of data pages."`
	WALSize     string `arg:"wal_segsize" doc:"The size of a WAL segment in megabytes."`
}

// Key returns version/name.
func (c Cluster) Key() string { return c.Version + "/" + c.Name }

// Clusters describes every cluster by its Key.
func Clusters(ctx context.Context, env *job.Env) (*value.Dict, error) {
	listing, err := program.New(env, "pg_lsclusters").Ask(ctx, "--no-header")
	clusters := &value.Dict{}
	for line := range strings.Lines(listing) {
		if f := strings.Fields(line); len(f) >= 7 {
			port, _ := strconv.Atoi(f[2])
			clusters.Set(f[0]+"/"+f[1], value.DictOf("port", port, "status", f[3], "user", f[4], "datadir", f[5], "log", f[6]))
		}
	}
	return clusters, err
}

// Create makes the cluster.
func (c Cluster) Create(ctx context.Context, env *job.Env) error {
	if err := program.CheckNames(c.Version, c.Name); err != nil {
		return err
	}
	tool := program.New(env, "pg_createcluster").Option("--port", c.Port).Option("--locale", c.Locale).Option("--encoding", c.Encoding).
		Option("--datadir", c.DataDir).With(c.Version, c.Name, "--").
		Flag("--allow-group-access", c.GroupAccess).Flag("--data-checksums", c.Checksums).Option("--wal-segsize", c.WALSize)
	tool.KeepLocale = true // The machine's locale is the cluster's default.
	return tool.Do(ctx)
}

// Remove deletes the cluster with its data.
func (c Cluster) Remove(ctx context.Context, env *job.Env, stop bool) error {
	return program.New(env, "pg_dropcluster").Flag("--stop", stop).Do(ctx, "--", c.Version, c.Name)
}

// DataDir is the arguments of initdb.
type DataDir struct {
	Path      string `arg:"name,required" doc:"The folder for the data."`
	Auth      string `arg:"auth" default:"password" doc:"The authentication method for local connections."`
	User      string `arg:"user" doc:"The superuser's name; by default that of runas."`
	Password  string `arg:"password" doc:"The superuser's password."`
	Encoding  string `arg:"encoding" default:"UTF8" doc:"The default character encoding."`
	Locale    string `arg:"locale" doc:"The default locale."`
	WALDir    string `arg:"waldir" doc:"A folder for the write-ahead log."`
	Checksums bool   `arg:"checksums" doc:"Keep checksums of data pages."`
	RunAs     string `arg:"runas" default:"postgres" doc:"The system user that runs initdb."`
}

// Exists reports whether the folder has been initialized.
func (d DataDir) Exists() bool {
	return files.IsFile(d.Path+"/PG_VERSION") && files.IsFile(d.Path+"/postgresql.conf")
}

// Create initializes the folder.
func (d DataDir) Create(ctx context.Context, env *job.Env) error {
	tool := program.New(env, cmp.Or(Path(ctx, env, "initdb"), "initdb")).As(d.RunAs).Option("--pgdata", d.Path).
		Option("--username", cmp.Or(d.User, d.RunAs)).Option("--auth", d.Auth).Option("--encoding", d.Encoding).
		Option("--locale", d.Locale).Option("-X", d.WALDir).Flag("--data-checksums", d.Checksums)
	if d.Password != "" {
		owner, err := tool.Owner(ctx)
		if err != nil {
			return err
		}
		path, err := files.WriteTemp("", "", strings.NewReader(d.Password+"\n"), owner)
		if err != nil {
			return err
		}
		defer os.Remove(path)
		tool = tool.Option("--pwfile", path)
	}
	return tool.Do(ctx)
}
