// Package accounts finds users and groups as the system does: in its files, and then through
// getent, which reaches LDAP, SSSD and every other NSS source.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"natron/internal/job"
)

// User is an entry of the passwd database.
type User struct {
	Name, Password     string
	UID, GID           int
	Gecos, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name, Password string
	GID            int
	Members        []string
}

// ErrUnknown is wrapped by the error for an account that does not exist.
var ErrUnknown = errors.New("is not available")

// Directory answers a job's look-ups, and remembers the answers until Forget.
type Directory struct {
	mu     sync.Mutex
	tables map[string]*table
}

// table indexes one database's records by name and by number. A nil record is a known miss.
type table struct {
	byKey    map[string][]string
	local    [][]string // the records of the database's file
	byMember map[string][]string
}

// Of returns the job's Directory.
func Of(env *job.Env) *Directory { return job.Slot[Directory](env.Job) }

// Forget drops what was looked up. Package process calls it after every command.
func (d *Directory) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tables = nil
}

// User finds a user by name or number.
func (d *Directory) User(ctx context.Context, key string) (User, error) {
	record, err := d.find(ctx, "passwd", key)
	if err != nil {
		return User{}, fmt.Errorf("User %s %w", key, err)
	}
	return userOf(record), nil
}

// Group finds a group by name or number.
func (d *Directory) Group(ctx context.Context, key string) (Group, error) {
	record, err := d.find(ctx, "group", key)
	if err != nil {
		return Group{}, fmt.Errorf("Group %s %w", key, err)
	}
	return groupOf(record), nil
}

// UID returns a user's number. A number stands for itself, even if no account has it.
func (d *Directory) UID(ctx context.Context, key string) (int, error) {
	if id, err := strconv.ParseUint(key, 10, 32); err == nil {
		return int(id), nil
	}
	user, err := d.User(ctx, key)
	return user.UID, err
}

// GID returns a group's number. A number stands for itself, even if no group has it.
func (d *Directory) GID(ctx context.Context, key string) (int, error) {
	if id, err := strconv.ParseUint(key, 10, 32); err == nil {
		return int(id), nil
	}
	group, err := d.Group(ctx, key)
	return group.GID, err
}

// UserName returns the name of a user, or the number if it has none.
func (d *Directory) UserName(ctx context.Context, uid int) string { return d.name(ctx, "passwd", uid) }

// GroupName returns the name of a group, or the number if it has none.
func (d *Directory) GroupName(ctx context.Context, gid int) string { return d.name(ctx, "group", gid) }

func (d *Directory) name(ctx context.Context, database string, id int) string {
	if record, err := d.find(ctx, database, strconv.Itoa(id)); err == nil {
		return record[0]
	}
	return strconv.Itoa(id)
}

// Users returns every user that the system can list.
func (d *Directory) Users(ctx context.Context) ([]User, error) { return list(ctx, "passwd", userOf) }

// Groups returns every group that the system can list.
func (d *Directory) Groups(ctx context.Context) ([]Group, error) { return list(ctx, "group", groupOf) }

// GroupIDs returns the numbers of all of a user's groups, the primary one first. The error wraps
// ErrUnknown if the user has been removed meanwhile.
func (d *Directory) GroupIDs(ctx context.Context, user User) ([]int, error) {
	output, err := exec.CommandContext(ctx, "id", "-G", "--", user.Name).Output()
	if err != nil {
		d.Forget()
		if _, missing := d.User(ctx, user.Name); errors.Is(missing, ErrUnknown) {
			return nil, missing
		}
		return nil, fmt.Errorf("listing the groups of %s: %w", user.Name, err)
	}
	ids := []int{user.GID}
	for field := range strings.FieldsSeq(string(output)) {
		if id := number(field); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (d *Directory) find(ctx context.Context, database, key string) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	known, err := d.table(database)
	if err != nil {
		return nil, fmt.Errorf("cannot be looked up: %w", err)
	}
	record, asked := known.byKey[key]
	if !asked && key != "" {
		records, err := getent(ctx, database, key)
		if err != nil {
			return nil, fmt.Errorf("cannot be looked up: %w", err)
		}
		if len(records) > 0 {
			record = records[0]
		}
		known.byKey[key] = record
	}
	if record == nil {
		return nil, ErrUnknown
	}
	return record, nil
}

func (d *Directory) table(database string) (*table, error) {
	if known, ok := d.tables[database]; ok {
		return known, nil
	}
	text, err := os.ReadFile("/etc/" + database)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	known := &table{byKey: map[string][]string{}, local: parse(database, string(text))}
	for _, record := range slices.Backward(known.local) { // the first of two records wins
		known.byKey[record[0]], known.byKey[record[2]] = record, record
	}
	if d.tables == nil {
		d.tables = map[string]*table{}
	}
	d.tables[database] = known
	return known, nil
}

func list[T any](ctx context.Context, database string, convert func([]string) T) ([]T, error) {
	records, err := getent(ctx, database)
	entries := make([]T, len(records))
	for i, record := range records {
		entries[i] = convert(record)
	}
	return entries, err
}

func getent(ctx context.Context, database string, keys ...string) ([][]string, error) {
	const keyNotFound = 2
	output, err := exec.CommandContext(ctx, "getent", append([]string{"--", database}, keys...)...).Output()
	var exit *exec.ExitError
	if len(keys) > 0 && (errors.Is(err, exec.ErrNotFound) || errors.As(err, &exit) && exit.ExitCode() == keyNotFound) {
		return nil, nil
	}
	return parse(database, string(output)), err
}

func parse(database, text string) (records [][]string) {
	width := 4
	if database == "passwd" {
		width = 7
	}
	for line := range strings.SplitSeq(text, "\n") {
		// A record that starts with + or - is an instruction to NIS, which getent follows.
		if fields := strings.SplitN(line, ":", width); len(fields) == width && number(fields[2]) >= 0 && !strings.ContainsAny(line[:1], "#+-") {
			records = append(records, fields)
		}
	}
	return records
}

func userOf(f []string) User {
	return User{Name: f[0], Password: f[1], UID: number(f[2]), GID: number(f[3]), Gecos: f[4], Home: f[5], Shell: f[6]}
}

func groupOf(f []string) Group {
	members := strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })
	return Group{Name: f[0], Password: f[1], GID: number(f[2]), Members: members}
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}

// ExpandHome replaces a leading ~ or ~user in a path, as Python's expanduser does.
func (d *Directory) ExpandHome(ctx context.Context, path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	rest := path[1+len(name):]
	if name == "" {
		if home := os.Getenv("HOME"); home != "" {
			return home + rest
		}
		name = strconv.Itoa(os.Geteuid())
	}
	user, err := d.User(ctx, name)
	if err != nil {
		return path
	}
	return user.Home + rest
}

// LocalGroups returns the groups of /etc/group that list a user as a member.
func (d *Directory) LocalGroups(user string) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	known, err := d.table("group")
	if err != nil {
		return nil, err
	}
	if known.byMember == nil {
		known.byMember = map[string][]string{}
		for _, record := range known.local {
			for _, member := range groupOf(record).Members {
				known.byMember[member] = append(known.byMember[member], record[0])
			}
		}
	}
	return slices.Clone(known.byMember[user]), nil
}
