package gitrepo

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/sdb"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

// origin is where a repository is fetched from, and with what credentials. Secrets reach git and
// ssh only through their environment.
type origin struct {
	url                 string // without an HTTP user or password
	site                string // scheme://host, for HTTP
	user, password      string
	privkey, passphrase string
	skipVerify          bool
	refspecs            string
}

func newOrigin(settings *config.Config, store *job.Store, address string, options *value.Dict) (o origin, err error) {
	o = origin{url: address, skipVerify: !value.Truth(options.Get("ssl_verify")), refspecs: strings.Join(value.Strings(options.Get("refspecs")), " ")}
	if o.refspecs == "" {
		o.refspecs = "+refs/heads/*:refs/remotes/origin/* +refs/tags/*:refs/tags/*"
	}
	for name, into := range map[string]*string{"user": &o.user, "password": &o.password, "privkey": &o.privkey, "passphrase": &o.passphrase} {
		if *into, err = sdb.Setting(settings, store, options.Text(name)); err != nil {
			return o, fmt.Errorf("%s: %w", name, err)
		}
	}
	scheme, _, _ := strings.Cut(strings.ToLower(address), "://")
	if scheme != "http" && scheme != "https" {
		return o, nil
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return o, errors.New("its URL is malformed") // the cause would quote the password
	}
	if password, ok := parsed.User.Password(); ok || parsed.User != nil && o.password == "" {
		o.user, o.password = parsed.User.Username(), password
	} else if scheme == "http" && o.password != "" && !value.Truth(options.Get("insecure_auth")) {
		return o, errors.New("its password would travel unencrypted; use https, or set insecure_auth")
	} else if parsed.User != nil {
		o.user = parsed.User.Username()
	}
	parsed.User = nil
	o.url, o.site = parsed.String(), scheme+"://"+parsed.Host
	return o, nil
}

// place is the same for the usual spellings of one repository's address.
func (o origin) place() string {
	address := o.url
	if parsed, err := url.Parse(address); err == nil && (parsed.Host != "" || parsed.Scheme == "file") {
		address = parsed.Hostname() + parsed.Path
	} else if host, rest, ok := strings.Cut(address, ":"); ok {
		address = host[strings.LastIndex(host, "@")+1:] + "/" + rest
	}
	return filepath.Clean(strings.TrimSuffix(filepath.Clean(address), ".git"))
}

const (
	credentialHelper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$NATRON_GIT_USER" "$NATRON_GIT_PASSWORD"; }; f`
	// askPassphrase refuses every other question, such as whether to trust an unknown host.
	askPassphrase = "#!/bin/sh\ncase $1 in 'Enter passphrase'*) printf '%s\\n' \"$NATRON_GIT_PASSPHRASE\";; *) exit 1;; esac\n"
)

// access returns the options and the variables with which git reaches the origin.
func (o origin) access(folder string) (options, variables []string, err error) {
	options = []string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60"}
	if o.skipVerify {
		options = append(options, "-c", "http.sslVerify=false")
	}
	if o.site != "" && o.user+o.password != "" {
		// Naming the site keeps the password from a host that it redirects to.
		options = append(options, "-c", "credential.helper=", "-c", "credential."+o.site+".helper="+credentialHelper)
		variables = append(variables, "NATRON_GIT_USER="+o.user, "NATRON_GIT_PASSWORD="+o.password)
	}
	ssh := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), "ssh") + " -o ConnectTimeout=20 -o ServerAliveInterval=20 -o PreferredAuthentications=publickey"
	if o.privkey != "" {
		ssh += " -o IdentitiesOnly=yes -i " + process.Quote(o.privkey)
	}
	if o.passphrase == "" {
		return options, append(variables, "GIT_SSH_COMMAND="+ssh+" -o BatchMode=yes"), nil
	}
	program := filepath.Join(folder, "ask-passphrase")
	variables = append(variables, "GIT_SSH_COMMAND="+ssh, "SSH_ASKPASS="+program, "SSH_ASKPASS_REQUIRE=force", "NATRON_GIT_PASSPHRASE="+o.passphrase)
	return options, variables, files.WriteAtomic(program, []byte(askPassphrase), 0o700)
}
