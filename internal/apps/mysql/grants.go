package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"natron/internal/apps/program"
	"natron/internal/value"
)

// Grant is some privileges of an account.
type Grant struct {
	Privileges  string      `arg:"grant,required" doc:"Privileges with commas between them, such as select, insert (id)."`
	On          string      `arg:"database,required" doc:"What they are on, as database.table, where either may be *."`
	User        string      `arg:"user,required" doc:"The account's user."`
	Host        string      `arg:"host" default:"localhost" doc:"The account's host."`
	GrantOption bool        `arg:"grant_option" doc:"The account may pass the privileges on."`
	Escape      bool        `arg:"escape" default:"true" doc:"False lets _ in the database's name match any character, and allows backquotes."`
	SSL         value.Value `arg:"ssl_option" doc:"A list of what the account's connections require: SSL, X509, SUBJECT, ISSUER or CIPHER."`
}

// Account returns whose grant it is.
func (g Grant) Account() Account { return Account{g.User, g.Host} }

// level returns what the grant is on, as SHOW GRANTS prints it.
func (g Grant) level() (string, error) {
	dot := strings.LastIndex(g.On, ".")
	if dot <= 0 {
		return "", fmt.Errorf("The database '%s' must be database.table or database.*", g.On)
	}
	parts := []string{g.On[:dot], g.On[dot+1:]}
	if g.Escape && parts[1] == "*" {
		parts[0] = strings.ReplaceAll(parts[0], "_", `\_`)
	}
	for i, part := range parts {
		if !g.Escape {
			part = unquote(part)
		}
		if part != "*" {
			parts[i] = Name(part)
		}
	}
	return strings.Join(parts, "."), nil
}

func unquote(name string) string {
	if len(name) > 1 && name[0] == '`' && name[len(name)-1] == '`' {
		return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
	}
	return name
}

var (
	privilegePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*([A-Za-z_][A-Za-z_ ]*?)\s*(?:\(([^()]+)\)\s*)?(?:,|$)`)
	})
	grantPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?s)^GRANT ((?:[^`]|`[^`]*`)+?) ON ((?:\\*|(?:`[^`]*`)+)\\.(?:\\*|(?:`[^`]*`)+)) TO ")
	})
)

// privileges returns one item of SQL for each privilege of a list, and for each of its columns.
func privileges(list string) (items []string, err error) {
	for rest := list; strings.TrimSpace(rest) != "" || len(items) == 0; {
		match := privilegePattern().FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("Invalid grant : '%s'", list)
		}
		rest = rest[len(match[0]):]
		name := strings.ToUpper(strings.Join(strings.Fields(match[1]), " "))
		name = cmp.Or(map[string]string{"ALL": allPrivileges, "BINLOG MONITOR": "REPLICATION CLIENT", "REPLICATION REPLICA": "REPLICATION SLAVE"}[name], name)
		if match[2] == "" {
			items = append(items, name)
			continue
		}
		for column := range strings.SplitSeq(match[2], ",") {
			items = append(items, name+" ("+Name(strings.ToLower(unquote(strings.TrimSpace(column))))+")")
		}
	}
	return items, nil
}

const (
	allPrivileges = "ALL PRIVILEGES"
	grantOption   = "GRANT OPTION"
)

// Grants returns what SHOW GRANTS prints for an account. Those of all accounts are read at once.
func (c Client) Grants(ctx context.Context, account Account) ([]string, error) {
	users, err := c.Users(ctx)
	if err != nil {
		return nil, err
	}
	all, err := program.Remember(c.tool, c.options+"grants", func() (map[string][]string, error) {
		var sql strings.Builder
		for _, row := range users {
			sql.WriteString("SHOW GRANTS FOR " + Account{row.Text("User"), row.Text("Host")}.SQL() + ";\n")
		}
		// Roles, and accounts that the server passes over, have no grants to show.
		output, err := c.send(ctx, plainQuoting+sql.String(), "--force")
		if output == "" {
			return nil, err
		}
		all, owner := map[string][]string{}, ""
		for _, row := range cells(output) {
			if heading, ok := strings.CutPrefix(row[0], "Grants for "); ok {
				owner = heading
			} else {
				all[owner] = append(all[owner], row[0])
			}
		}
		return all, nil
	})
	return all[account.User+"@"+strings.ToLower(account.Host)], err
}

// Standing is how a grant compares with what an account holds.
type Standing struct {
	wanted, held   []string
	level, account string
}

// Compare looks at what the account holds on the grant's level.
func (c Client) Compare(ctx context.Context, g Grant) (s Standing, err error) {
	if s.wanted, err = privileges(g.Privileges); err != nil {
		return s, err
	} else if s.level, err = g.level(); err != nil {
		return s, err
	}
	if s.account = g.Account().SQL(); g.GrantOption {
		s.wanted = append(s.wanted, grantOption)
	}
	lines, err := c.Grants(ctx, g.Account())
	for _, line := range lines {
		if match := grantPattern().FindStringSubmatch(line); match != nil && match[2] == s.level {
			held, _ := privileges(match[1])
			if s.held = append(s.held, held...); strings.Contains(line[len(match[0]):], " WITH GRANT OPTION") {
				s.held = append(s.held, grantOption)
			}
		}
	}
	return s, err
}

func (s Standing) holds(privilege string) bool {
	// MySQL 8 spells a global ALL PRIVILEGES out.
	spelt := !slices.ContainsFunc([]string{"SELECT", "DROP", "SUPER", "SHUTDOWN", "FILE", "CREATE USER", "CREATE ROLE", "CREATE TABLESPACE"},
		func(part string) bool { return !slices.Contains(s.held, part) })
	return privilege == "USAGE" && len(s.held) > 0 || slices.Contains(s.held, privilege) ||
		privilege != grantOption && slices.Contains(s.held, allPrivileges) || privilege == allPrivileges && spelt
}

// Complete reports whether the account holds the whole grant.
func (s Standing) Complete() bool {
	return s.wanted[0] == "USAGE" && len(s.wanted) == 1 && s.level != "*.*" || !slices.ContainsFunc(s.wanted, func(p string) bool { return !s.holds(p) })
}

// Revoke returns the statements that take away what the account holds of the grant.
func (s Standing) Revoke() []string {
	if slices.Contains(s.wanted, allPrivileges) {
		return s.revoke(slices.DeleteFunc(slices.Clone(s.held), func(p string) bool { return p == grantOption && !slices.Contains(s.wanted, p) }))
	}
	return s.revoke(slices.DeleteFunc(slices.Clone(s.wanted), func(p string) bool { return !s.holds(p) }))
}

// RevokeOthers returns the statements that take away what the account holds beyond the grant.
func (s Standing) RevokeOthers() []string {
	return s.revoke(slices.DeleteFunc(slices.Clone(s.held), func(p string) bool {
		return slices.Contains(s.wanted, p) || p != grantOption && slices.Contains(s.wanted, allPrivileges)
	}))
}

func (s Standing) revoke(items []string) (statements []string) {
	for _, item := range items {
		if item != "USAGE" {
			statements = append(statements, "REVOKE "+item+" ON "+s.level+" FROM "+s.account)
		}
	}
	return statements
}

// Give returns the statements that make the grant. The first fails for an account that does not
// exist, which an old server would otherwise create without a password.
func (s Standing) Give(ssl value.Value) ([]string, error) {
	items := slices.DeleteFunc(slices.Clone(s.wanted), func(p string) bool { return p == grantOption })
	grant := "GRANT " + cmp.Or(strings.Join(items, ", "), "USAGE") + " ON " + s.level + " TO " + s.account
	if len(items) < len(s.wanted) {
		grant += " WITH GRANT OPTION"
	}
	statements := []string{"SHOW GRANTS FOR " + s.account, grant}
	required, err := requirements(ssl)
	if len(required) > 0 {
		statements = slices.Insert(statements, 1, "ALTER USER "+s.account+" REQUIRE "+strings.Join(required, " AND "))
	}
	return statements, err
}

func requirements(ssl value.Value) (required []string, err error) {
	options, isList := value.Items(ssl)
	if !isList && value.Truth(ssl) {
		return nil, errors.New("ssl_option must be a list of dicts")
	}
	for _, option := range options {
		dict, isDict := option.(*value.Dict)
		if !isDict {
			dict = value.DictOf(value.Str(option), true)
		}
		for key, setting := range dict.Named() {
			switch key = strings.ToUpper(key); {
			case !value.Truth(setting):
			case key == "SSL" || key == "X509":
				required = append(required, key)
			case key == "SUBJECT" || key == "ISSUER" || key == "CIPHER":
				required = append(required, key+" "+Text(value.Str(setting)))
			default:
				return nil, fmt.Errorf("Invalid SSL option : '%s'", key)
			}
		}
	}
	return required, nil
}
