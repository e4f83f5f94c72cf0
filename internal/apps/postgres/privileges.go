package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/value"
)

// Grant is some privileges of a role on an object.
type Grant struct {
	Role        string        `arg:"name,required" doc:"The role that has the privileges."`
	Object      string        `arg:"object_name,required" doc:"The object; ALL means every table or sequence of the schema."`
	Kind        string        `arg:"object_type,required" doc:"One of table, sequence, schema, tablespace, language, database, group and function."`
	Privileges  program.Words `arg:"privileges" doc:"Privileges such as SELECT, or ALL."`
	GrantOption bool          `arg:"grant_option" doc:"The role may pass the privileges on."`
	Schema      string        `arg:"prepend" default:"public" doc:"The schema of a table or sequence."`
}

const (
	memberships = "SELECT pg_get_userbyid(roleid) g, pg_get_userbyid(member) m, admin_option a FROM pg_auth_members"
	grantee     = "CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END"
)

// objects returns the privileges that the kind of object has, and a query for objects: each one's
// name, its name in SQL and its access list.
func (g Grant) objects() (privileges, query string) {
	named := func(table, prefix, code string) string {
		return fmt.Sprintf("SELECT %[2]sname::text, quote_ident(%[2]sname), coalesce(%[2]sacl, acldefault('%[3]s', %[2]sowner)) FROM %[1]s", table, prefix, code)
	}
	relations := func(code, kinds string) string {
		return fmt.Sprintf(`SELECT relname::text, format('%%I.%%I', nspname, relname), coalesce(relacl, acldefault('%s', relowner))
			FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN (%s) AND nspname = %s`, code, kinds, Text(g.Schema))
	}
	switch strings.ToLower(g.Kind) {
	case "table":
		return "INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER", relations("r", "'r', 'p', 'v', 'm', 'f'")
	case "sequence":
		return "SELECT UPDATE USAGE", relations("s", "'S'")
	case "schema":
		return "USAGE CREATE", named("pg_namespace", "nsp", "n")
	case "tablespace":
		return "CREATE", named("pg_tablespace", "spc", "t")
	case "language":
		return "USAGE", named("pg_language", "lan", "l")
	case "database":
		return "CREATE TEMPORARY CONNECT", strings.Replace(named("pg_database", "dat", "d"), "datowner", "datdba", 1)
	case "function":
		return "EXECUTE", fmt.Sprintf(`SELECT %s::text, oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
			WHERE oid = CASE WHEN strpos(%[1]s, '(') > 0 THEN to_regprocedure(%[1]s::text)::oid ELSE to_regproc(%[1]s::text)::oid END`, Text(g.Object))
	}
	return "", ""
}

// wanted returns the privileges with ALL spelt out, and refuses any that the object cannot have.
func (g Grant) wanted(possible []string) (wanted []string, err error) {
	for _, privilege := range g.Privileges {
		switch privilege = strings.ToUpper(privilege); {
		case privilege == "ALL":
			wanted = append(wanted, possible...)
		case slices.Contains(possible, privilege):
			wanted = append(wanted, privilege)
		default:
			return nil, fmt.Errorf("Invalid privilege(s): %s provided for object %s", strings.Join(g.Privileges, ","), g.Kind)
		}
	}
	if len(wanted) == 0 {
		return nil, errors.New("The privileges option is required")
	}
	return wanted, nil
}

// Regrant returns the statements that give the role what it lacks of a grant, or that revoke what
// it has of it.
func (c Client) Regrant(ctx context.Context, g Grant, revoke bool) (statements []string, err error) {
	if strings.EqualFold(g.Kind, "group") {
		return c.rejoin(ctx, g, revoke)
	}
	possible, objects := g.objects()
	if objects == "" {
		return nil, fmt.Errorf("Invalid object_type: %s provided", g.Kind)
	}
	wanted, err := g.wanted(strings.Fields(possible))
	if err != nil {
		return nil, err
	}
	rows, err := c.ask(ctx, `SELECT name, target, (SELECT json_agg(json_build_array(`+grantee+`,
		privilege_type, is_grantable)) FROM aclexplode(nullif(acl, '{}'))) held FROM (`+objects+") o (name, target, acl)")
	kind := strings.ToUpper(g.Kind)
	found := strings.EqualFold(g.Object, "ALL") && (kind == "TABLE" || kind == "SEQUENCE")
	every := found
	for _, row := range rows {
		if every || row.Text("name") == g.Object {
			found = true
			if statement := g.statement(kind, row, wanted, revoke); statement != "" {
				statements = append(statements, statement)
			}
		}
	}
	if err == nil && !found && !revoke {
		err = &program.NotReady{Err: fmt.Errorf("The %s %s does not exist", g.Kind, g.Object)}
	}
	return statements, err
}

// statement returns what one object needs, or "".
func (g Grant) statement(kind string, object *value.Dict, wanted []string, revoke bool) string {
	var entries [][3]any
	_ = json.Unmarshal([]byte(object.Text("held")), &entries) // Empty if nobody has anything.
	needed := slices.ContainsFunc(wanted, func(privilege string) bool {
		held := slices.Contains(entries, [3]any{g.Role, privilege, true}) ||
			(revoke || !g.GrantOption) && slices.Contains(entries, [3]any{g.Role, privilege, false})
		return held == revoke
	})
	what := strings.ToUpper(strings.Join(g.Privileges, ", ")) + " ON " + kind + " " + object.Text("target")
	switch {
	case !needed:
		return ""
	case revoke:
		return "REVOKE " + what + " FROM " + Name(g.Role)
	case g.GrantOption:
		return "GRANT " + what + " TO " + Name(g.Role) + " WITH GRANT OPTION"
	}
	return "GRANT " + what + " TO " + Name(g.Role)
}

// rejoin is Regrant for the membership of a group.
func (c Client) rejoin(ctx context.Context, g Grant, revoke bool) ([]string, error) {
	if len(g.Privileges) > 0 {
		return nil, errors.New("The privileges option should not be set for object_type group")
	}
	rows, err := c.ask(ctx, memberships)
	held := slices.ContainsFunc(rows, func(row *value.Dict) bool {
		return row.Text("g") == g.Object && row.Text("m") == g.Role && (revoke || !g.GrantOption || row.Text("a") == "t")
	})
	switch {
	case err != nil || held != revoke:
		return nil, err
	case revoke:
		return []string{"REVOKE " + Name(g.Object) + " FROM " + Name(g.Role)}, nil
	case g.GrantOption:
		return []string{"GRANT " + Name(g.Object) + " TO " + Name(g.Role) + " WITH ADMIN OPTION"}, nil
	}
	return []string{"GRANT " + Name(g.Object) + " TO " + Name(g.Role)}, nil
}

// Holders describes who has what on a grant's object: each role's privileges and whether it may
// pass them on, or for a group each member and whether it may admit others.
func (c Client) Holders(ctx context.Context, g Grant) (*value.Dict, error) {
	holders := &value.Dict{}
	if strings.EqualFold(g.Kind, "group") {
		rows, err := c.ask(ctx, memberships)
		for _, row := range rows {
			if row.Text("g") == g.Object {
				holders.Set(row.Text("m"), row.Text("a") == "t")
			}
		}
		return holders, err
	}
	_, objects := g.objects()
	if objects == "" {
		return nil, fmt.Errorf("Invalid object_type: %s provided", g.Kind)
	}
	rows, err := c.ask(ctx, "SELECT "+grantee+" r, privilege_type p, is_grantable o FROM ("+objects+") o (name, target, acl), aclexplode(nullif(acl, '{}')) WHERE name = "+Text(g.Object))
	for _, row := range rows {
		if !holders.Has(row.Text("r")) {
			holders.Set(row.Text("r"), &value.Dict{})
		}
		holders.Dict(row.Text("r")).Set(row.Text("p"), row.Text("o") == "t")
	}
	return holders, err
}
