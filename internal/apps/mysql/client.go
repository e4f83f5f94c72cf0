// Package mysql manages a MySQL or MariaDB server through its client. SQL goes to standard input,
// with every name and text quoted, and the password goes in a private file.
package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/value"
)

// Connection is how to reach a server.
type Connection struct {
	ServerHost  string           `arg:"connection_host,keyword" doc:"The server's host."`
	ServerPort  string           `arg:"connection_port,keyword" doc:"The server's port."`
	Socket      string           `arg:"connection_unix_socket,keyword" doc:"The server's socket."`
	Login       string           `arg:"connection_user,keyword" doc:"The user to connect as."`
	Pass        string           `arg:"connection_pass,keyword" doc:"The password to connect with."`
	DB          string           `arg:"connection_db,keyword" doc:"The database to connect to."`
	DefaultFile string           `arg:"connection_default_file,keyword" doc:"An option file to read, in place of the mysql.* settings."`
	Group       string           `arg:"connection_default_group,keyword" doc:"A further group of that file to read."`
	_           args.Ignored     `arg:"connection_charset|connection_use_unicode|client_flags|password_column"`
	_           args.Unsupported `arg:"connection_conv"`
}

// Client talks to one server.
type Client struct {
	tool    program.Tool
	options string // the text of its option file
}

// Open returns a client, with the mysql.* settings for what the connection leaves open.
func (c Connection) Open(ctx context.Context, env *job.Env) Client {
	setting := func(given, key string) string {
		if given != "" || c.DefaultFile != "" {
			return given
		}
		return program.Setting(ctx, env, "mysql."+key)
	}
	client := Client{tool: program.New(env, cmp.Or(program.First(env, "mariadb", "mysql"), "mysql"))}
	client.tool.User = "" // Only the minion's user can read the option file.
	if file := setting(c.DefaultFile, "default_file"); file != "" {
		client.options = "!include " + file + "\n" + asClientGroup(file, setting(c.Group, "default_group"))
	}
	client.options += "[client]\n"
	for _, option := range [][2]string{
		{"host", setting(c.ServerHost, "host")}, {"socket", setting(c.Socket, "unix_socket")}, {"port", setting(c.ServerPort, "port")},
		{"user", setting(c.Login, "user")}, {"password", setting(c.Pass, "pass")}, {"database", setting(c.DB, "db")},
	} {
		if option[1] != "" {
			client = client.with(option[0], option[1])
		}
	}
	return client
}

// asClientGroup returns one group of an option file under the name that the client reads.
func asClientGroup(file, group string) string {
	if group == "" {
		return ""
	}
	text, _ := files.ReadText(file) // The client reports a file that it cannot include.
	options, inside := "[client]\n", false
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			inside = strings.HasPrefix(line, "["+group+"]")
		} else if inside {
			options += line + "\n"
		}
	}
	return options
}

func (c Client) with(option, text string) Client {
	c.options += option + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(text) + "\"\n"
	return c
}

// In returns a client for a database, unless that is "".
func (c Client) In(database string) Client {
	if database == "" {
		return c
	}
	return c.with("database", database)
}

// Name quotes an identifier.
func Name(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Text quotes a string.
func Text(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\0`).Replace(text) + "'"
}

// plainQuoting makes the server read and write quotes as Name and Text do.
const plainQuoting = "SET sql_mode = REPLACE(REPLACE(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), 'ANSI_QUOTES', ''), 'ANSI', '');\n"

func (c Client) send(ctx context.Context, sql string, flags ...string) (string, error) {
	path, err := files.WriteTemp("", ".cnf", strings.NewReader(c.options), files.Perms{})
	if err != nil {
		return "", err
	}
	defer os.Remove(path)
	c.tool.Stdin = strings.NewReader(sql)
	result, err := c.tool.With("--defaults-file="+path, "--batch", "--binary-mode", "--default-character-set=utf8mb4").Try(ctx, flags...)
	if err == nil && result.Code != 0 {
		// What comes before the error repeats the statement, which may hold a password.
		message := result.Stderr[max(0, strings.LastIndex("\n"+result.Stderr, "\nERROR")):]
		err = errors.New("MySQL Error " + strings.TrimSpace(strings.TrimPrefix(message, "ERROR")))
	}
	return result.Stdout, err
}

// Exec runs statements up to the first that fails.
func (c Client) Exec(ctx context.Context, statements ...string) error {
	defer observed.Forget(c.tool.Env)
	_, err := c.send(ctx, plainQuoting+strings.Join(statements, ";\n")+";\n")
	return err
}

// Step returns Exec as the step of a plan.
func (c Client) Step(statements ...string) func(context.Context) error {
	return func(ctx context.Context) error { return c.Exec(ctx, statements...) }
}

// cells cuts the client's output into rows of text.
func cells(output string) (rows [][]string) {
	unescape := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\0`, "\x00")
	for line := range strings.Lines(output) {
		row := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i := range row {
			row[i] = unescape.Replace(row[i])
		}
		rows = append(rows, row)
	}
	return rows
}

// Rows returns the rows of a statement, with every value as text.
func (c Client) Rows(ctx context.Context, query string) (rows []*value.Dict, err error) {
	output, err := c.send(ctx, plainQuoting+query)
	if err != nil {
		return nil, &program.NotReady{Err: err}
	}
	table := cells(output)
	for i := 1; i < len(table); i++ {
		row := &value.Dict{}
		for column, cell := range table[i][:min(len(table[i]), len(table[0]))] {
			row.Set(table[0][column], cell)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// Ask is Rows for a query that is asked once until something changes. The caller must not change the rows.
func (c Client) Ask(ctx context.Context, query string) ([]*value.Dict, error) {
	return program.Remember(c.tool, c.options+query, func() ([]*value.Dict, error) { return c.Rows(ctx, query) })
}

// Query runs the caller's own SQL, and describes the outcome as Salt does.
func (c Client) Query(ctx context.Context, sql string) (*value.Dict, error) {
	defer observed.Forget(c.tool.Env)
	start := time.Now()
	output, err := c.send(ctx, strings.TrimPrefix(sql, "\ufeff")+"\n;\nSELECT ROW_COUNT();\n", "--quick")
	table, elapsed := cells(output), time.Since(start)
	if err != nil || len(table) < 2 {
		return nil, cmp.Or(err, errors.New("The SQL ends inside a quote or a comment"))
	}
	result := value.DictOf("query time", value.DictOf("human", elapsed.Round(100*time.Microsecond).String(), "raw", fmt.Sprintf("%.5f", elapsed.Seconds())))
	if len(table) == 2 {
		affected, _ := strconv.Atoi(table[1][0])
		result.Set("rows affected", max(affected, 0))
		return result, nil
	}
	rows := value.Tuple{}
	for _, texts := range table[1 : len(table)-2] {
		row := value.ListFrom(texts).Items
		for i := range row {
			if row[i] == "NULL" {
				row[i] = nil
			}
		}
		rows = append(rows, value.Tuple(row))
	}
	result.Update(value.DictOf("rows returned", len(rows), "columns", value.Tuple(value.ListFrom(table[0]).Items), "results", rows))
	return result, nil
}

// Database is a database and its defaults.
type Database struct {
	Name    string `arg:"name,required" doc:"The database."`
	Charset string `arg:"character_set" doc:"Its default character set."`
	Collate string `arg:"collate" doc:"Its default collation."`
}

// Statement returns a CREATE or ALTER statement for the database.
func (d Database) Statement(verb string) string {
	sql := verb + " DATABASE " + Name(d.Name)
	if d.Charset != "" {
		sql += " CHARACTER SET " + Text(d.Charset)
	}
	if d.Collate != "" {
		sql += " COLLATE " + Text(d.Collate)
	}
	return sql
}

// Databases returns every database.
func (c Client) Databases(ctx context.Context) (all []Database, err error) {
	rows, err := c.Ask(ctx, "SELECT schema_name n, default_character_set_name s, default_collation_name c FROM information_schema.schemata ORDER BY 1")
	for _, row := range rows {
		all = append(all, Database{row.Text("n"), row.Text("s"), row.Text("c")})
	}
	return all, err
}

// Database returns one database, or nil.
func (c Client) Database(ctx context.Context, name string) (*Database, error) {
	all, err := c.Databases(ctx)
	if i := slices.IndexFunc(all, func(d Database) bool { return d.Name == name }); i >= 0 {
		return &all[i], nil
	}
	return nil, err
}

// Tables returns the names of a database's tables.
func (c Client) Tables(ctx context.Context, database string) (names []string, err error) {
	rows, err := c.Ask(ctx, "SELECT table_name t FROM information_schema.tables WHERE table_schema = "+Text(database)+" ORDER BY 1")
	for _, row := range rows {
		names = append(names, row.Text("t"))
	}
	return names, err
}
