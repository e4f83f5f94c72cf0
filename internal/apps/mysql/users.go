package mysql

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/value"
)

const nativePlugin = "mysql_native_password"

// Account is a user at a host.
type Account struct{ User, Host string }

func (a Account) String() string { return a.User + "@" + a.Host }

// SQL returns the account as statements name it.
func (a Account) SQL() string { return Text(a.User) + "@" + Text(a.Host) }

// Credential is how an account logs in.
type Credential struct {
	Password     string `arg:"password" doc:"The account's password."`
	Hash         string `arg:"password_hash" doc:"The password's hash, as the server stores it."`
	Passwordless bool   `arg:"allow_passwordless|passwordless" doc:"Allow an account without a password."`
	UnixSocket   bool   `arg:"unix_socket" doc:"The system user of the same name logs in without a password."`
	Plugin       string `arg:"auth_plugin" default:"mysql_native_password" doc:"The authentication plugin."`
}

// Empty reports whether there is no password.
func (c Credential) Empty() bool { return c.Password == "" && c.Hash == "" }

// Check refuses an account that would be open by mistake.
func (c Credential) Check() error {
	if c.Empty() && !c.Passwordless && !c.UnixSocket {
		return errors.New("Either password or password_hash must be specified, unless allow_passwordless is True")
	}
	return nil
}

// stored returns what the server would store, if that can be known.
func (c Credential) stored() (hash string, known bool) {
	if c.Password == "" {
		return c.Hash, true
	}
	once := sha1.Sum([]byte(c.Password))
	return fmt.Sprintf("*%X", sha1.Sum(once[:])), c.Plugin == nativePlugin
}

// Users returns the rows of mysql.user.
func (c Client) Users(ctx context.Context) ([]*value.Dict, error) {
	return c.Ask(ctx, "SELECT User, Host, plugin, authentication_string FROM mysql.user")
}

// Examine reports whether an account exists, and whether it has a credential.
func (c Client) Examine(ctx context.Context, account Account, credential Credential) (exists, matches bool, err error) {
	users, err := c.Users(ctx)
	i := slices.IndexFunc(users, func(row *value.Dict) bool {
		return row.Text("User") == account.User && strings.EqualFold(row.Text("Host"), account.Host)
	})
	if i < 0 {
		return false, false, err
	}
	bySocket := strings.HasSuffix(users[i].Text("plugin"), "_socket")
	if credential.UnixSocket && credential.Empty() {
		return true, bySocket, nil
	} else if hash, known := credential.stored(); known {
		return true, !bySocket && strings.EqualFold(users[i].Text("authentication_string"), hash), nil
	}
	// A salted hash is checked by logging in.
	who, err := c.LogIn(ctx, account.User, credential.Password)
	return true, err == nil && users[i].Text("plugin") == credential.Plugin && who == account.String(), nil
}

// LogIn returns the account, as user@host, that a name and a password lead to.
func (c Client) LogIn(ctx context.Context, user, password string) (string, error) {
	who, err := c.with("user", user).with("password", password).In("information_schema").send(ctx, "SELECT CURRENT_USER()", "--skip-column-names")
	return strings.TrimSpace(who), err
}

// SetUser runs CREATE or ALTER for an account.
func (c Client) SetUser(ctx context.Context, verb string, account Account, credential Credential) error {
	rows, err := c.Ask(ctx, "SELECT VERSION() v")
	if err = cmp.Or(credential.Check(), err); err != nil {
		return err
	}
	mariaDB := strings.Contains(rows[0].Text("v"), "MariaDB")
	hash, known := credential.stored()
	method := Name(credential.Plugin)
	switch bySocket := credential.UnixSocket && credential.Empty(); {
	case bySocket && mariaDB:
		method = "unix_socket"
	case bySocket:
		method = "auth_socket"
	case known:
		method += " AS " + Text(hash)
	case mariaDB:
		method += " AS PASSWORD(" + Text(credential.Password) + ")"
	default:
		method += " BY " + Text(credential.Password)
	}
	return c.Exec(ctx, verb+" USER "+account.SQL()+" IDENTIFIED WITH "+method)
}
