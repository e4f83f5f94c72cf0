package postgres

import (
	"context"
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/value"
)

const roleColumns = `SELECT rolname, rolsuper "superuser", rolinherit "inherits privileges", rolcreaterole "can create roles",
	rolcreatedb "can create databases", rolcanlogin "can login", rolreplication "replication", rolconnlimit "connections",
	rolvaliduntil::timestamp(0) "expiry time", (SELECT rolconfig FROM pg_roles WHERE oid = r.oid) "defaults variables",
	array_to_json(ARRAY(SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid)) "groups"`

// Roles returns the catalog of roles. Only a superuser may read it with passwords.
func Roles(passwords bool) Catalog {
	if passwords {
		return roleColumns + `, rolpassword "password" FROM pg_authid r`
	}
	return roleColumns + " FROM pg_roles r"
}

// GroupsOf returns the roles that a row of Roles is a member of.
func GroupsOf(role *value.Dict) []string {
	groups, _ := value.ParseJSON([]byte(role.Text("groups")))
	return value.Strings(groups)
}

// Role is what can be set of a role. What is nil or empty stays as it is.
type Role struct {
	CreateDB    *bool         `arg:"createdb,keyword" doc:"Whether the role may create databases."`
	CreateRoles *bool         `arg:"createroles,keyword" doc:"Whether the role may create roles."`
	Superuser   *bool         `arg:"superuser,keyword" doc:"Whether the role is a superuser."`
	Replication *bool         `arg:"replication,keyword" doc:"Whether the role may replicate."`
	Inherit     *bool         `arg:"inherit,keyword" doc:"Whether the role has the privileges of its groups."`
	Login       *bool         `arg:"login,keyword" doc:"Whether the role may log in."`
	Encrypted   value.Value   `arg:"encrypted,keyword" doc:"How to hash the password: md5 (the default), scram-sha-256, or False to leave that to the server."`
	ValidUntil  string        `arg:"valid_until,keyword" doc:"When the password expires."`
	Groups      program.Words `arg:"groups,keyword" doc:"Roles to make it a member of."`
	Connections *int          `arg:"connlimit,keyword" doc:"How many connections the role may have."`
}

type roleFlag struct {
	argument, column, keyword string
	wanted                    *bool
}

func (f roleFlag) option() string {
	if *f.wanted {
		return f.keyword
	}
	return "NO" + f.keyword
}

func (r Role) flags() []roleFlag {
	return []roleFlag{
		{"createdb", "can create databases", "CREATEDB", r.CreateDB}, {"inherit", "inherits privileges", "INHERIT", r.Inherit},
		{"login", "can login", "LOGIN", r.Login}, {"createroles", "can create roles", "CREATEROLE", r.CreateRoles},
		{"replication", "replication", "REPLICATION", r.Replication}, {"superuser", "superuser", "SUPERUSER", r.Superuser},
	}
}

// Alteration is the statements that bring a role about, and what they change.
type Alteration struct {
	Statements []string
	Changes    *value.Dict
}

// AlterRole works out how to make a role of its current row, which is nil for a new one. The
// password is "" to leave it, and False to remove it.
func (c Client) AlterRole(ctx context.Context, name string, current *value.Dict, r Role, password value.Value) (Alteration, error) {
	changes, options := &value.Dict{}, ""
	for _, flag := range r.flags() {
		if flag.wanted != nil && (current == nil || *flag.wanted != (current.Text(flag.column) == "t")) {
			changes.Set(flag.argument, *flag.wanted)
			options += " " + flag.option()
		}
	}
	if r.Connections != nil && strconv.Itoa(*r.Connections) != current.Text("connections") {
		changes.Set("connlimit", *r.Connections)
		options += " CONNECTION LIMIT " + strconv.Itoa(*r.Connections)
	}
	hash, err := r.newPassword(name, password, current)
	if err != nil {
		return Alteration{}, err
	} else if hash != "" {
		changes.Set("password", true)
		options += " PASSWORD " + hash
	}
	if r.ValidUntil != "" {
		rows, err := c.ask(ctx, "SELECT "+Text(r.ValidUntil)+"::timestamptz::timestamp(0) t")
		if err != nil {
			return Alteration{}, err
		} else if rows[0].Text("t") != current.Text("expiry time") {
			changes.Set("valid_until", r.ValidUntil)
			options += " VALID UNTIL " + Text(r.ValidUntil)
		}
	}
	statements := []string{"BEGIN"}
	if current == nil {
		statements = append(statements, "CREATE ROLE "+Name(name)+options)
	} else if options != "" {
		statements = append(statements, "ALTER ROLE "+Name(name)+options)
	}
	held, joined := GroupsOf(current), &value.List{}
	for _, group := range r.Groups {
		if !slices.Contains(held, group) {
			joined.Append(group)
			changes.Set("groups", joined)
			statements = append(statements, "GRANT "+Name(group)+" TO "+Name(name))
		}
	}
	return Alteration{append(statements, "COMMIT"), changes}, nil
}

// newPassword returns the SQL for a password that has to be set, or "".
func (r Role) newPassword(role string, given value.Value, current *value.Dict) (string, error) {
	stored, known := current.Text("password"), current.Has("password")
	if given == false && (stored != "" || !known) {
		return "NULL", nil
	} else if !value.Truth(given) {
		return "", nil
	}
	password, method := value.Str(given), value.Str(r.Encrypted)
	digest := md5.Sum([]byte(password + role))
	hashed := "md5" + hex.EncodeToString(digest[:])
	switch {
	case !slices.Contains([]string{"None", "True", "False", "md5", "scram-sha-256"}, method):
		return "", fmt.Errorf("Unknown password algorithm: %s", method)
	case stored == password, stored == hashed && method != "scram-sha-256", method != "md5" && matchesSCRAM(password, stored):
		return "", nil
	case method == "False", strings.HasPrefix(password, scramPrefix), strings.HasPrefix(password, "md5") && len(password) == len(hashed):
		return Text(password), nil
	case method == "scram-sha-256", method != "md5" && strings.HasPrefix(stored, scramPrefix):
		verifier, err := scram(password, []byte(rand.Text()[:16]), 4096)
		return Text(verifier), err
	}
	return Text(hashed), nil
}

const scramPrefix = "SCRAM-SHA-256$"

// scram returns the verifier of RFC 5802, as PostgreSQL stores it.
func scram(password string, salt []byte, rounds int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, password, salt, rounds, sha256.Size)
	sign := func(text string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	storedKey, encode := sha256.Sum256(sign("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s", scramPrefix, rounds, encode(salt), encode(storedKey[:]), encode(sign("Server Key"))), err
}

// maxRounds bounds the work that a role can cause by choosing its own verifier.
const maxRounds = 1 << 20

func matchesSCRAM(password, stored string) bool {
	fields := strings.FieldsFunc(stored, func(r rune) bool { return r == '$' || r == ':' })
	if len(fields) != 5 {
		return false
	}
	rounds, _ := strconv.Atoi(fields[1])
	salt, _ := base64.StdEncoding.DecodeString(fields[2])
	verifier, err := scram(password, salt, min(rounds, maxRounds))
	return err == nil && verifier == stored
}
