// Package login checks an operator's password as external_auth says, and keeps the tokens that stand
// for one.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/master/access"
)

// ErrDenied is all that someone who fails to log in is told.
var ErrDenied = errors.New("Authentication failure")

// User is someone whose password was right.
type User struct {
	Name   string
	Method string // a key of external_auth
	Groups []string
}

// Check returns the user with that password. Its errors are for the log.
func Check(ctx context.Context, env *job.Env, method, name, password string) (user User, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	user = User{Name: name, Method: method}
	switch settings := env.Config.Dict("external_auth").Dict(method); {
	case settings == nil:
		err = fmt.Errorf("external_auth has no '%.40s'", method)
	case name == "" || password == "" || len(name)+len(password) > 4096 || strings.HasPrefix(name, "-") || strings.ContainsFunc(name+password, unicode.IsControl):
		err = errors.New("the name or the password is empty or malformed")
	case method == "file":
		err = checkFile(settings, name, password)
	case method == "ldap":
		user.Groups, err = checkLDAP(env.Config, name, password)
	case method == "pam":
		user.Groups, err = checkPAM(ctx, env, name, password)
	default:
		err = fmt.Errorf("external_auth '%s' is not supported; Natron has file, ldap and pam", method)
	}
	return user, err
}

// Rules returns what a user may do now. The rules for '*' are for those whom no other key names.
func (u User) Rules(env *job.Env) access.Rules {
	settings := env.Config.Dict("external_auth").Dict(u.Method)
	rules := access.For(settings, func(key string) bool {
		if group, isGroup := strings.CutSuffix(key, "%"); isGroup {
			return slices.Contains(u.Groups, group)
		}
		return key != "*" && !strings.HasPrefix(key, "^") && (key == u.Name || glob.Match(key, u.Name))
	})
	if rules == nil || env.Config.Bool("permissive_acl") {
		rules = append(rules, access.For(settings, func(key string) bool { return key == "*" })...)
	}
	return rules
}

// checkPAM goes through a helper, as PAM is a C library. The helper takes pamtester's arguments.
func checkPAM(ctx context.Context, env *job.Env, name, password string) ([]string, error) {
	helper := exec.CommandContext(ctx, cmp.Or(env.Config.Text("auth.pam.helper"), "pamtester"),
		cmp.Or(env.Config.Text("auth.pam.service"), "login"), name, "authenticate", "acct_mgmt")
	helper.Stdin = strings.NewReader(password + "\n")
	if text, err := helper.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w: %s", helper.Path, err, text)
	}
	directory := accounts.Of(env)
	account, err := directory.User(ctx, name)
	if err != nil {
		return nil, nil // PAM may know people who have no account here
	}
	ids, err := directory.GroupIDs(ctx, account)
	groups := make([]string, len(ids))
	for i, id := range ids {
		groups[i] = directory.GroupName(ctx, id)
	}
	return groups, err
}
