package returner

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/syslog"
	"net/url"
	"strings"
	"time"

	"github.com/lib/pq"

	"natron/internal/value"
	"natron/master"
)

// setting finds a returner's option in any of Salt's spellings: flat with dots, or nested.
func setting(term *master.Term, returner, key, standard string) string {
	for _, name := range []string{"returner." + returner + "." + key, returner + "." + key, "master_job_cache.postgres." + key} {
		if found, ok := value.Traverse(term.Config.Values(), name, "."); ok {
			return value.Str(found)
		} else if flat := term.Config.Text(name); flat != "" {
			return flat
		}
	}
	return standard
}

func open(ctx context.Context, name string, term *master.Term) (destination, error) {
	option := func(key, standard string) string { return setting(term, name, key, standard) }
	if name == "syslog" {
		network, address, _ := strings.Cut(option("address", ""), "://")
		writer, err := syslog.Dial(network, address, syslog.LOG_INFO|syslog.LOG_USER, option("tag", "salt-minion"))
		return logged{writer}, err
	}
	source := url.URL{Scheme: "postgres", Path: "/" + option("db", "salt"), User: url.UserPassword(option("user", "salt"), cmp.Or(option("passwd", ""), option("pass", ""))),
		RawQuery: url.Values{"host": {option("host", "localhost")}, "port": {option("port", "5432")}, "sslmode": {option("sslmode", "prefer")}, "connect_timeout": {"10"}}.Encode()}
	connector, err := pq.NewConnector(source.String())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	if err := db.PingContext(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return database{DB: db, master: term.ID()}, nil
}

func asJSON(v value.Value) string {
	text, _ := value.JSON(v, value.JSONOptions{})       // it came through the wire's limits
	return strings.ReplaceAll(text, `\u0000`, `\ufffd`) // jsonb holds no NUL
}

type logged struct{ *syslog.Writer }

func (l logged) write(_ context.Context, isEvent bool, tag string, data *value.Dict) error {
	if isEvent {
		data = value.DictOf("tag", tag, "data", data)
	} else if !data.Has("return") {
		return nil
	}
	const longest = 60_000 // what fits a datagram
	text := asJSON(data)
	return l.Info(text[:min(len(text), longest)])
}

// database writes to the tables that Salt's postgres and pgjsonb returners document.
type database struct {
	*sql.DB
	master string
}

func (d database) write(ctx context.Context, isEvent bool, tag string, data *value.Dict) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	switch {
	case isEvent:
		_, err = d.ExecContext(ctx, `INSERT INTO salt_events (tag, data, master_id) VALUES ($1, $2, $3)`, tag, asJSON(data), d.master)
	case data.Has("return"):
		_, err = d.ExecContext(ctx, `INSERT INTO salt_returns (fun, jid, return, id, success, full_ret)
			SELECT $1, $2, $3, $4, $5, $6 WHERE NOT EXISTS (SELECT 1 FROM salt_returns WHERE jid = $7 AND id = $8)`,
			data.Text("fun"), data.Text("jid"), asJSON(data.Get("return")), data.Text("id"), asJSON(data.Get("success")), asJSON(data), data.Text("jid"), data.Text("id"))
	default:
		_, err = d.ExecContext(ctx, `INSERT INTO jids (jid, load) VALUES ($1, $2) ON CONFLICT DO NOTHING`, data.Text("jid"), asJSON(data))
	}
	return err
}

// isRefusal reports whether PostgreSQL objects to the data itself, so that trying again cannot help.
func isRefusal(err error) bool {
	fault, ok := errors.AsType[*pq.Error](err)
	return ok && (fault.Code.Class() == "22" || fault.Code.Class() == "23" || fault.Code.Class() == "54")
}
