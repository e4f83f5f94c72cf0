package login

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"time"

	"github.com/go-ldap/ldap/v3"

	"natron/internal/config"
)

// directory is the auth.ldap.* settings.
type directory struct{ *config.Config }

func (d directory) text(key, standard string) string {
	return cmp.Or(d.Text("auth.ldap."+key), standard)
}
func (d directory) flag(key string) bool { return d.Bool("auth.ldap." + key) }

// fill puts an escaped name in place of {{ username }}.
func fill(template, escaped string) string {
	return regexp.MustCompile(`\{\{\s*username\s*\}\}`).ReplaceAllLiteralString(template, escaped)
}

func (d directory) dial() (*ldap.Conn, error) {
	scheme, port := "ldap://", "389"
	if d.flag("tls") {
		scheme, port = "ldaps://", "636"
	}
	address := d.text("uri", scheme+net.JoinHostPort(d.text("server", "localhost"), d.text("port", port)))
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	trust := &tls.Config{ServerName: parsed.Hostname(), InsecureSkipVerify: d.flag("no_verify")}
	conn, err := ldap.DialURL(address, ldap.DialWithTLSConfig(trust), ldap.DialWithDialer(&net.Dialer{Timeout: 10 * time.Second}))
	if err != nil {
		return nil, err
	}
	conn.SetTimeout(10 * time.Second)
	if d.flag("starttls") {
		if err := conn.StartTLS(trust); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

// bindSearcher binds as the account that may search, if the settings name one.
func (d directory) bindSearcher(conn *ldap.Conn) error {
	if password := d.text("bindpw", ""); password != "" {
		return conn.Bind(d.text("binddn", ""), password)
	}
	return nil
}

func search(conn *ldap.Conn, base, filter string) ([]*ldap.Entry, error) {
	result, err := conn.Search(&ldap.SearchRequest{BaseDN: base, Scope: ldap.ScopeWholeSubtree, Filter: filter, Attributes: []string{"cn"}})
	if ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return result.Entries, nil
}

func (d directory) findUser(conn *ldap.Conn, name string) (string, error) {
	filter := fill(d.text("filter", ""), ldap.EscapeFilter(name))
	if filter == "" {
		if dn := fill(d.text("binddn", ""), ldap.EscapeDN(name)); dn != d.text("binddn", "") {
			return dn, nil
		}
		return "", fmt.Errorf("auth.ldap.binddn must hold {{ username }}, unless auth.ldap.filter does")
	} else if filter[0] != '(' {
		filter = "(" + filter + ")"
	}
	if err := d.bindSearcher(conn); err != nil {
		return "", err
	}
	found, err := search(conn, d.text("basedn", ""), filter)
	if err != nil || len(found) != 1 {
		return "", cmp.Or(err, fmt.Errorf("%d entries match %s", len(found), filter))
	}
	return found[0].DN, nil
}

func checkLDAP(settings *config.Config, name, password string) (groups []string, err error) {
	d := directory{settings}
	conn, err := d.dial()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	dn, err := d.findUser(conn, name)
	if err != nil {
		return nil, err
	} else if err := conn.Bind(dn, password); err != nil {
		return nil, err
	} else if err := d.bindSearcher(conn); err != nil {
		return nil, err
	}
	base, member := d.text("basedn", ""), "(member="+ldap.EscapeFilter(dn)+")"
	if !d.flag("activedirectory") && !d.flag("freeipa") {
		base = "ou=" + d.text("groupou", "Groups") + "," + base
		member = fmt.Sprintf("(&(objectClass=%s)(|(%s=%s)%s))", d.text("groupclass", "posixGroup"), d.text("accountattributename", "memberUid"), ldap.EscapeFilter(name), member)
	}
	found, err := search(conn, d.text("group_basedn", base), member)
	for _, group := range found {
		groups = append(groups, group.GetAttributeValue("cn"))
	}
	return groups, err
}
