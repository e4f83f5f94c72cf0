package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/release"
	"natron/internal/value"
)

// Database is what can be set of a database.
type Database struct {
	Tablespace   string `arg:"tablespace,keyword" doc:"The database's default tablespace."`
	Encoding     string `arg:"encoding,keyword" doc:"The character encoding of a new database."`
	Collate      string `arg:"lc_collate,keyword" doc:"The collation of a new database."`
	CType        string `arg:"lc_ctype,keyword" doc:"The character classes of a new database."`
	Owner        string `arg:"owner,keyword" doc:"The role that owns the database."`
	OwnerRecurse bool   `arg:"owner_recurse,keyword" doc:"A new owner also gets the schemas, tables, sequences and functions."`
	Template     string `arg:"template,keyword" doc:"The database to copy."`
}

// Create returns the statement that makes the database.
func (d Database) Create(name string) string {
	return "CREATE DATABASE " + Name(name) + clause("TABLESPACE", Name, d.Tablespace) + clause("OWNER", Name, d.Owner) +
		clause("TEMPLATE", Name, d.Template) + clause("ENCODING", Text, d.Encoding) + clause("LC_COLLATE", Text, d.Collate) + clause("LC_CTYPE", Text, d.CType)
}

// handOver has the server write a statement for each of the users' objects. A sequence that
// belongs to a table follows it.
const handOver = `SELECT format('ALTER %%s %%s OWNER TO %%I', kind, name, %s) FROM (
	SELECT 'SCHEMA' kind, quote_ident(nspname) AS name, oid space FROM pg_namespace
	UNION ALL SELECT 'TABLE', oid::regclass::text, relnamespace FROM pg_class c WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
		AND NOT (relkind = 'S' AND EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype IN ('a', 'i')))
	UNION ALL SELECT 'ROUTINE', oid::regprocedure::text, pronamespace FROM pg_proc
) o JOIN pg_namespace n ON n.oid = space WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' \gexec
`

// AlterDatabase sets a database's owner and tablespace.
func (c Client) AlterDatabase(ctx context.Context, name string, d Database) error {
	var statements []string
	for _, change := range []string{clause("OWNER TO", Name, d.Owner), clause("SET TABLESPACE", Name, d.Tablespace)} {
		if change != "" {
			statements = append(statements, "ALTER DATABASE "+Name(name)+change)
		}
	}
	if d.Owner != "" && d.OwnerRecurse {
		if err := c.in(name).Exec(ctx, "BEGIN", fmt.Sprintf(handOver, Text(d.Owner)), "COMMIT"); err != nil {
			return err
		}
	}
	return c.Exec(ctx, statements...)
}

// CreateSchema returns the statement that makes a schema.
func CreateSchema(name, owner string) string {
	return "CREATE SCHEMA " + Name(name) + clause("AUTHORIZATION", Name, owner)
}

// Tablespace is what can be set of a tablespace.
type Tablespace struct {
	Location string      `arg:"directory|location,required" doc:"The tablespace's folder, which must exist."`
	Options  *value.Dict `arg:"options" doc:"Settings such as seq_page_cost."`
	Owner    string      `arg:"owner" doc:"The role that owns the tablespace."`
}

// Create returns the statements that make the tablespace.
func (t Tablespace) Create(name string) []string {
	statements := []string{"CREATE TABLESPACE " + Name(name) + clause("OWNER", Name, t.Owner) + " LOCATION " + Text(t.Location)}
	for option, setting := range t.Options.Named() {
		statements = append(statements, SetTablespaceOption(name, option, setting))
	}
	return statements
}

// SetTablespaceOption returns the statement that changes one setting.
func SetTablespaceOption(name, option string, setting value.Value) string {
	return fmt.Sprintf("ALTER TABLESPACE %s SET (%s = %s)", Name(name), Name(option), Text(value.Str(setting)))
}

// Extension is what can be set of an extension.
type Extension struct {
	Schema  string           `arg:"schema,keyword" doc:"The schema to hold the extension's objects."`
	Version string           `arg:"ext_version,keyword" doc:"The version to install or upgrade to."`
	_       args.Ignored     `arg:"if_not_exists"`
	_       args.Unsupported `arg:"from_version"`
}

// Statements returns what brings the extension about from its current row, which may be nil.
func (e Extension) Statements(name string, current *value.Dict) (statements []string) {
	if current == nil {
		return []string{"CREATE EXTENSION " + Name(name) + clause("SCHEMA", Name, e.Schema) + clause("VERSION", Text, e.Version)}
	}
	if e.Schema != "" && current.Text("extrelocatable") == "t" && current.Text("schema_name") != e.Schema {
		statements = append(statements, "ALTER EXTENSION "+Name(name)+" SET SCHEMA "+Name(e.Schema))
	}
	if e.Version != "" && release.Compare(current.Text("extversion"), e.Version) < 0 {
		statements = append(statements, "ALTER EXTENSION "+Name(name)+" UPDATE TO "+Text(e.Version))
	}
	return statements
}

// Removal says how to drop an extension.
type Removal struct {
	Cascade  bool         `arg:"cascade,keyword" doc:"Also drop what depends on the extension."`
	Restrict bool         `arg:"restrict,keyword" doc:"Refuse if anything depends on the extension, as is the default."`
	_        args.Ignored `arg:"if_exists"`
}

// Statement returns what drops the extension.
func (r Removal) Statement(name string) string {
	if r.Cascade && !r.Restrict {
		return "DROP EXTENSION " + Name(name) + " CASCADE"
	}
	return "DROP EXTENSION " + Name(name)
}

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
