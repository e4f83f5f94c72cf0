package account

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"natron/internal/crypt"
	"natron/internal/system/users"
	"natron/internal/value"
)

const redacted = "XXX-REDACTED-XXX"

type passwordArgs struct {
	Password        string `arg:"password" doc:"The password's hash."`
	HashPassword    bool   `arg:"hash_password" doc:"The password is in clear text, and is to be hashed."`
	EnforcePassword bool   `arg:"enforce_password" default:"true" doc:"Set the password even if the user has one."`
	EmptyPassword   bool   `arg:"empty_password" doc:"Let the user log in without a password."`
	PasswordLock    *bool  `arg:"password_lock" doc:"Whether the password is locked."`
	Date            *int   `arg:"date" doc:"The day of the password's last change, counted from 1970."`
	MinDays         *int   `arg:"mindays" doc:"The least number of days between password changes."`
	MaxDays         *int   `arg:"maxdays" doc:"The number of days after which the password expires."`
	WarnDays        *int   `arg:"warndays" doc:"How many days before that the user is warned."`
	InactDays       *int   `arg:"inactdays" doc:"How many days after that the account is locked."`
	Expire          *int   `arg:"expire" doc:"The day on which the account expires, counted from 1970."`
}

// agings returns the numbers in the order of users.Agings. As in Salt, expire: 0 asks for nothing.
func (a passwordArgs) agings() []*int {
	if a.Expire != nil && *a.Expire == 0 {
		a.Expire = nil
	}
	return []*int{a.Date, a.MinDays, a.MaxDays, a.WarnDays, a.InactDays, a.Expire}
}

func (e *edit) comparePassword() error {
	if e.Password == "" && !e.EmptyPassword && e.PasswordLock == nil && !slices.ContainsFunc(e.agings(), func(n *int) bool { return n != nil }) {
		return nil
	}
	shadow, err := users.Machine.Shadow(e.Name)
	if err != nil {
		return err
	}
	hash, err := e.wantedHash(shadow.Text("passwd"))
	newHash := hash != shadow.Text("passwd")
	if newHash {
		e.notePassword(shadow.Text("passwd"), hash)
		e.steps = append(e.steps, func(ctx context.Context) error { return users.Machine.SetHash(ctx, e.env.Env, e.Name, hash) })
	}
	chage := []string{"chage"}
	for i, wanted := range e.agings() {
		aging := users.Agings()[i]
		if wanted != nil && (shadow.Get(aging.Key) != *wanted || i == 0 && newHash) {
			e.changes.Set(aging.Argument, *wanted)
			chage = append(chage, aging.Flag, strconv.Itoa(*wanted))
		}
	}
	if len(chage) > 1 {
		e.steps = append(e.steps, func(ctx context.Context) error { return users.Machine.Run(ctx, e.env.Env, e.Name, chage...) })
	}
	return err
}

// notePassword names the argument that the change of a password's field is due to.
func (e *edit) notePassword(before, after string) {
	switch {
	case e.PasswordLock != nil && strings.TrimLeft(before, "!") == strings.TrimLeft(after, "!"):
		e.changes.Set("password_lock", *e.PasswordLock)
	case e.EmptyPassword:
		e.changes.Set("empty_password", true)
	default:
		e.changes.Set("passwd", redacted)
	}
}

// wantedHash returns what the password's field in /etc/shadow should hold.
func (a passwordArgs) wantedHash(current string) (hash string, err error) {
	bare := strings.TrimLeft(current, "!")
	switch {
	case a.EmptyPassword:
	case a.Password == "" || !a.EnforcePassword && (bare != "" || current == ""):
		hash = current
	case a.HashPassword:
		hash, err = rehash(a.Password, bare)
	default:
		hash = a.Password
	}
	switch {
	case a.PasswordLock == nil:
	case *a.PasswordLock && !strings.HasPrefix(hash, "!"):
		hash = "!" + hash
	case !*a.PasswordLock && strings.TrimLeft(hash, "!") != "": // unlocking must not leave an empty password
		hash = strings.TrimLeft(hash, "!")
	}
	return hash, err
}

// rehash returns the current hash if it is that of the password, and else a new one.
func rehash(password, current string) (string, error) {
	for prefix, algorithm := range map[string]string{"$5$": "sha256", "$6$": "sha512"} {
		if rest, found := strings.CutPrefix(current, prefix); found && strings.Contains(rest, "$") {
			if again, _ := crypt.Hash(algorithm, password, rest[:strings.LastIndex(rest, "$")]); again == current {
				return current, nil
			}
		}
	}
	return crypt.Hash("sha512", password, "")
}

// reportNewPassword adds a new user's password settings to the changes.
func (e *edit) reportNewPassword(changes *value.Dict) {
	if e.EmptyPassword {
		changes.Set("password", "")
	} else if e.Password != "" {
		changes.Set("password", redacted)
	}
	for i, wanted := range e.agings() {
		if wanted != nil && (*wanted != 0 || i == 0) {
			changes.Set(users.Agings()[i].Argument, *wanted)
		}
	}
}
