// Package sshkeys edits OpenSSH's authorized_keys and known_hosts files.
package sshkeys

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/textedit"
)

// Key is a line of authorized_keys, or with hosts in place of the options, of known_hosts.
type Key struct{ Options, Type, Blob, Comment string }

func (k Key) String() string {
	return strings.TrimSpace(strings.Join([]string{k.Options, k.Type, k.Blob, k.Comment}, " "))
}

func isType(word string) bool {
	return !strings.ContainsAny(word, `,"`) && (strings.HasPrefix(word, "ssh-") || strings.HasPrefix(word, "ecdsa-") || strings.HasPrefix(word, "sk-"))
}

// cutUnquoted cuts text at the first of some separators that is outside double quotes.
func cutUnquoted(text, separators string) (before, after string) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quoted:
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(separators, text[i]) >= 0:
			return text[:i], strings.TrimSpace(text[i+1:])
		}
	}
	return text, ""
}

// Parse reads a line, and reports whether it holds a key.
func Parse(line string) (key Key, ok bool) {
	line = strings.TrimSpace(line)
	var rest string
	key.Type, rest = cutUnquoted(line, " \t")
	if next, after := cutUnquoted(rest, " \t"); !isType(key.Type) || isType(next) {
		key.Options, key.Type, rest = key.Type, next, after
	}
	key.Blob, key.Comment = cutUnquoted(rest, " \t")
	return key, isType(key.Type) && key.Blob != "" && line[0] != '#'
}

// OptionList returns the options one by one.
func (k Key) OptionList() (options []string) {
	for rest := k.Options; rest != ""; {
		var option string
		option, rest = cutUnquoted(rest, ",")
		options = append(options, option)
	}
	return options
}

// FullType returns the type that an abbreviation such as rsa or ed25519 stands for.
func FullType(name string) string {
	switch name {
	case "r", "rsa":
		return "ssh-rsa"
	case "d", "dsa", "dss":
		return "ssh-dss"
	case "e", "ecdsa":
		return "ecdsa-sha2-nistp256"
	case "ed25519":
		return "ssh-ed25519"
	}
	return name
}

func (k Key) raw() []byte {
	raw, _ := base64.StdEncoding.DecodeString(k.Blob) // a damaged key has a fingerprint that matches nothing
	return raw
}

// Fingerprint returns the key's md5 or sha256 hash in hexadecimal pairs.
func (k Key) Fingerprint(hashType string) string {
	raw := k.raw()
	if hashType == "md5" {
		return strings.ReplaceAll(fmt.Sprintf("% x", md5.Sum(raw)), " ", ":")
	}
	return strings.ReplaceAll(fmt.Sprintf("% x", sha256.Sum256(raw)), " ", ":")
}

// Check refuses a key that sshd could not read, or that would add further lines.
func Check(keys []Key) error {
	for _, k := range keys {
		if _, err := base64.StdEncoding.DecodeString(k.Blob); err != nil || k.Blob == "" || !isType(k.Type) {
			return errors.New("Invalid public ssh key, most likely has spaces or invalid syntax")
		}
		if err := textedit.OneLine(k.String()); err != nil {
			return err
		}
	}
	return nil
}

// File is a file of keys that belongs to a user or to the machine.
type File struct {
	*textedit.File
	env   *job.Env
	owner *accounts.User
	// NoUser is why the file cannot be saved: its user does not exist, or not yet.
	NoUser error
}

// Open reads a file of keys. The path may hold %u and %h, and starts from the user's home.
func Open(ctx context.Context, env *job.Env, user, path string) (*File, error) {
	f := &File{env: env, File: &textedit.File{Missing: true}}
	if user != "" {
		owner, err := accounts.Of(env).User(ctx, user)
		if errors.Is(err, accounts.ErrUnknown) {
			f.NoUser = err
			return f, nil
		} else if err != nil {
			return nil, err
		}
		f.owner = &owner
		if path = strings.NewReplacer("%%", "%", "%u", owner.Name, "%h", owner.Home).Replace(path); !filepath.IsAbs(path) {
			path = filepath.Join(owner.Home, path)
		}
	}
	if !filepath.IsAbs(path) {
		return nil, errors.New(`If not specifying a "user", specify an absolute "config".`)
	}
	var err error
	f.File, err = textedit.LoadOrEmpty(path)
	return f, err
}

// Keys returns the file's keys.
func (f *File) Keys() []Key { return parseAll(f.Rows()) }

func parseAll(rows []string) (keys []Key) {
	for _, row := range rows {
		if key, ok := Parse(row); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// ParseFile returns the keys of a file that must have some. Those without options get the given ones.
func ParseFile(name, text string, options []string) ([]Key, error) {
	keys := parseAll((&textedit.File{Text: text}).Rows())
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no public key", name)
	}
	for i := range keys {
		keys[i].Options = cmp.Or(keys[i].Options, strings.Join(options, ","))
	}
	return keys, nil
}

// Authorize adds or updates keys, and returns "new", "replace" or "no change" for each.
func (f *File) Authorize(keys ...Key) (outcomes []string) {
	if len(keys) == 1 && slices.Contains(parseAll(f.RowsWith(keys[0].Blob)), keys[0]) {
		return []string{"no change"} // the usual case needs no look at the other keys
	}
	rows, places := f.Rows(), map[string][]int{}
	for i, row := range rows {
		if len(keys) == 1 && !strings.Contains(row, keys[0].Blob) {
			continue
		}
		if key, ok := Parse(row); ok {
			places[key.Blob] = append(places[key.Blob], i)
		}
	}
	const dropped = "\n" // no row holds one
	for _, key := range keys {
		switch at := places[key.Blob]; {
		case at == nil:
			places[key.Blob], rows, outcomes = []int{len(rows)}, append(rows, key.String()), append(outcomes, "new")
		case slices.ContainsFunc(at, func(i int) bool { old, _ := Parse(rows[i]); return old == key }):
			outcomes = append(outcomes, "no change")
		default:
			rows[at[0]], places[key.Blob], outcomes = key.String(), at[:1], append(outcomes, "replace")
			for _, i := range at[1:] {
				rows[i] = dropped
			}
		}
	}
	if slices.Contains(outcomes, "new") || slices.Contains(outcomes, "replace") {
		f.SetRows(slices.DeleteFunc(rows, func(row string) bool { return row == dropped }))
	}
	return outcomes
}

// Revoke removes keys, whatever their options and comments.
func (f *File) Revoke(keys ...Key) {
	if len(keys) == 1 && !strings.Contains(f.Text, keys[0].Blob) {
		return
	}
	unwanted := Blobs(keys)
	f.PutRow("", func(row string) bool {
		key, ok := Parse(row)
		return ok && unwanted[key.Blob]
	})
}

// Blobs returns the set of the keys themselves, without their options and comments.
func Blobs(keys []Key) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key.Blob] = true
	}
	return set
}

// Commit writes the file. A new one is the user's alone, as is a new folder in the home.
func (f *File) Commit() error {
	if f.NoUser != nil || !f.Changed() {
		return f.NoUser
	}
	var folder files.Perms
	if f.Missing {
		f.Perms.Mode = new(files.Mode(0o600))
	}
	if f.Missing && f.Path == machineHosts { // every user's ssh reads it
		f.Perms.Mode = new(files.Mode(0o644))
	}
	if f.Missing && f.owner != nil {
		f.Perms.UID, f.Perms.GID = &f.owner.UID, &f.owner.GID
		if files.Within(f.Path, f.owner.Home) {
			if !files.IsDir(f.owner.Home) {
				return fmt.Errorf("The home %s of user %s does not exist", f.owner.Home, f.owner.Name)
			}
			folder = files.Perms{UID: &f.owner.UID, GID: &f.owner.GID, Mode: new(files.Mode(0o700))}
		}
	}
	if err := files.MkdirAll(f.env, filepath.Dir(f.Path), folder); err != nil {
		return err
	}
	return f.Save(f.env)
}

// Details are the arguments that complete a bare key.
type Details struct {
	Type     string   `arg:"enc" default:"ssh-rsa" doc:"The key's type, unless the key comes with it."`
	Comment  string   `arg:"comment" doc:"The key's comment."`
	Options  []string `arg:"options" doc:"The key's options."`
	Config   string   `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home; %u and %h are expanded."`
	HashType string   `arg:"fingerprint_hash_type" doc:"md5 or sha256."`
}

// Complete reads a whole line or a bare key, and fills in what it lacks.
func (d Details) Complete(text string) Key {
	key, ok := Parse(text)
	if !ok {
		key = Key{Type: FullType(d.Type)}
		key.Blob, key.Comment = cutUnquoted(strings.TrimSpace(text), " \t")
	}
	key.Options, key.Comment = cmp.Or(key.Options, strings.Join(d.Options, ",")), cmp.Or(key.Comment, d.Comment)
	return key
}
