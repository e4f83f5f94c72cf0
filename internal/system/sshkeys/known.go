package sshkeys

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh/knownhosts"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/textedit"
	"natron/internal/value"
)

const machineHosts = "/etc/ssh/ssh_known_hosts"

// Host holds the arguments that describe an entry of known_hosts.
type Host struct {
	Name        string `arg:"name|hostname,required" doc:"The host."`
	User        string `arg:"user" doc:"Whose file it is; the machine's by default."`
	Fingerprint string `arg:"fingerprint" doc:"The fingerprint that the host's key must have, in hexadecimal or as SHA256:…."`
	Key         string `arg:"key" doc:"The host's key, so that the host is not asked and fingerprint is not used."`
	Port        int    `arg:"port" default:"22" doc:"The host's port."`
	Type        string `arg:"enc" doc:"The key's type."`
	Config      string `arg:"config" doc:"The file."`
	Hashed      bool   `arg:"hash_known_hosts" default:"true" doc:"Hash the host's name."`
	Timeout     int    `arg:"timeout" default:"5" doc:"Seconds to wait for the host."`
	HashType    string `arg:"fingerprint_hash_type" doc:"md5 or sha256."`
}

// Path returns the file as it was given, or its default.
func (h Host) Path() string {
	if h.User == "" {
		return cmp.Or(h.Config, machineHosts)
	}
	return cmp.Or(h.Config, ".ssh/known_hosts")
}

// Open reads the host's file.
func (h Host) Open(ctx context.Context, env *job.Env) (*File, error) {
	switch {
	case h.Key != "" && h.Type == "":
		return nil, errors.New(`Required argument "enc" if using "key" argument.`)
	case h.Name == "" || strings.ContainsAny(h.Name, " \t\r\n"):
		return nil, fmt.Errorf("'%s' is not the name of a host", h.Name)
	}
	return Open(ctx, env, h.User, h.Path())
}

func (h Host) address() string {
	if h.Port == 22 {
		return h.Name
	}
	return fmt.Sprintf("[%s]:%d", h.Name, h.Port)
}

// names reports whether an entry is for the host.
func (h Host) names(entry Key) bool {
	if parts := strings.Split(entry.Options, "|"); len(parts) == 4 {
		salt, _ := base64.StdEncoding.DecodeString(parts[2]) // a damaged entry matches nothing
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(h.address()))
		return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == parts[3]
	}
	return entry.Options == h.address() || slices.Contains(strings.Split(entry.Options, ","), h.address())
}

// Entries returns the host's keys in a file, or only the given key if the host has that one.
func (h Host) Entries(f *File) []Key {
	if h.Key != "" { // hashing every entry's name is slow, and the key says which to try first
		if known := h.among(parseAll(f.RowsWith(strings.TrimSpace(h.Key)))); slices.ContainsFunc(known, h.Accepts) {
			return known
		}
	}
	return h.among(f.Keys())
}

func (h Host) among(entries []Key) []Key {
	return slices.DeleteFunc(entries, func(entry Key) bool { return !h.names(entry) })
}

// Accepts reports whether a key is one that was asked for.
func (h Host) Accepts(key Key) bool {
	if h.Key != "" {
		return key.Blob == strings.TrimSpace(h.Key)
	}
	if h.Fingerprint == "" {
		return h.Type == "" || key.Type == FullType(h.Type)
	}
	sum := sha256.Sum256(key.raw())
	return strings.EqualFold(h.Fingerprint, key.Fingerprint(h.HashType)) || strings.TrimPrefix(h.Fingerprint, "SHA256:") == base64.RawStdEncoding.EncodeToString(sum[:])
}

// Obtain returns the key that was given, or else those of the host's own keys that are acceptable.
func (h Host) Obtain(ctx context.Context, env *job.Env) (keys []Key, err error) {
	if h.Key != "" {
		key := Key{Options: h.label(), Type: FullType(h.Type), Blob: strings.TrimSpace(h.Key)}
		return []Key{key}, textedit.OneLine(key.String())
	}
	argv := []string{"ssh-keyscan", "-p", strconv.Itoa(h.Port), "-T", strconv.Itoa(h.Timeout), "--", h.Name}
	scan, err := process.Command{Argv: argv}.Run(ctx, env)
	if err != nil || scan.Stdout == "" {
		return nil, cmp.Or(err, errors.New("Unable to receive remote host keys"))
	}
	for line := range strings.Lines(scan.Stdout) {
		if key, ok := Parse(line); ok && h.Accepts(key) {
			key.Options = h.label()
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("Remote host public keys found but none of their fingerprints match the one you have provided")
	}
	return keys, nil
}

func (h Host) label() string {
	if h.Hashed && !strings.ContainsAny(h.Name, ",*?") {
		return knownhosts.HashHostname(h.address())
	}
	return h.address()
}

// Replace puts keys in place of the host's entries of their types. Without keys it removes all its entries.
func (h Host) Replace(f *File, keys []Key) {
	f.PutRow("", func(row string) bool {
		entry, ok := Parse(row)
		return ok && h.names(entry) && (keys == nil || slices.ContainsFunc(keys, func(key Key) bool { return key.Type == entry.Type }))
	})
	for _, key := range keys {
		f.SetRows(append(f.Rows(), key.String()))
	}
}

// DescribeNew is Describe for the keys that Obtain gave. A given key shows the host's plain name.
func (h Host) DescribeNew(keys []Key) value.Value {
	if h.Key == "" {
		return h.Describe(keys)
	}
	details := value.DictOf("hostname", h.Name, "enc", h.Type, "key", keys[0].Blob)
	if h.Port != 22 {
		details.Set("port", h.Port)
	}
	return value.ListOf(details)
}

// Hash replaces every plain name in a file by its hash.
func (f *File) Hash() {
	var rows []string
	for _, row := range f.Rows() {
		entry, ok := Parse(row)
		if !ok || entry.Options == "" || strings.ContainsAny(entry.Options, "|*?!@") {
			rows = append(rows, row)
			continue
		}
		for name := range strings.SplitSeq(entry.Options, ",") {
			rows = append(rows, Key{knownhosts.HashHostname(name), entry.Type, entry.Blob, entry.Comment}.String())
		}
	}
	f.SetRows(rows)
}

// Describe returns entries as Salt shows them, or nil for none.
func (h Host) Describe(entries []Key) value.Value {
	if len(entries) == 0 {
		return nil
	}
	list := value.ListOf()
	for _, entry := range entries {
		list.Append(value.DictOf("hostname", entry.Options, "enc", entry.Type, "key", entry.Blob, "fingerprint", entry.Fingerprint(h.HashType)))
	}
	return list
}
