package postgres

import (
	"context"
	"fmt"

	"natron/internal/args"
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
		if err := c.HandOver(ctx, name, d.Owner); err != nil {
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
	Schema  string       `arg:"schema,keyword" doc:"The schema to hold the extension's objects."`
	Version string       `arg:"ext_version,keyword" doc:"The version to install or upgrade to."`
	_       args.Ignored `arg:"if_not_exists"`
	From    string       `arg:"from_version,keyword" doc:"The version of the loose objects to adopt, before PostgreSQL 13."`
}

// Statements returns what brings the extension about from its current row, which may be nil.
func (e Extension) Statements(name string, current *value.Dict) (statements []string) {
	if current == nil {
		return []string{"CREATE EXTENSION " + Name(name) + clause("SCHEMA", Name, e.Schema) + clause("VERSION", Text, e.Version) + clause("FROM", Text, e.From)}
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

// DropLanguage drops a procedural language, which is usually an extension of the same name.
func (c Client) DropLanguage(ctx context.Context, name string) error {
	return c.Exec(ctx, "DROP EXTENSION IF EXISTS "+Name(name), "DROP LANGUAGE IF EXISTS "+Name(name))
}

// HandOver gives a role the schemas, tables, sequences and functions of a database.
func (c Client) HandOver(ctx context.Context, database, owner string) error {
	return c.in(database).Exec(ctx, "BEGIN", fmt.Sprintf(handOver, Text(owner)), "COMMIT")
}
