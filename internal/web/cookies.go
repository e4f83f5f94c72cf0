package web

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/job"
	"natron/internal/system/files"
)

// Cookies holds the arguments that keep cookies from one query to the next.
type Cookies struct {
	Keep        bool   `arg:"cookies,keyword" doc:"Send the cookies of cookie_jar, and store there those that have an expiry."`
	Path        string `arg:"cookie_jar,keyword" doc:"That file; cookies.txt in the cache by default."`
	Format      string `arg:"cookie_format,keyword" default:"lwp" doc:"Its format: lwp, or mozilla as curl has it."`
	KeepSession bool   `arg:"persist_session,keyword" doc:"Keep the cookies without an expiry too."`
	SessionPath string `arg:"session_cookie_jar,keyword" doc:"The file for those; cookies.session.txt in the cache by default."`
}

// stored is a cookie whose Domain is never empty, and starts with a dot if it includes the hosts below.
type stored = http.Cookie

// jar leaves to the library which cookies go where, and notes them, as that cannot list them.
type jar struct {
	*cookiejar.Jar
	held []stored
}

// jarFile is a file of the cookies that have an expiry, or of those that have none.
type jarFile struct {
	path    string
	lasting bool
}

func (c Cookies) files(env *job.Env) (all []jarFile) {
	if c.Keep {
		all = append(all, jarFile{cmp.Or(c.Path, env.Config.CachePath("cookies.txt")), true})
	}
	if c.KeepSession {
		all = append(all, jarFile{cmp.Or(c.SessionPath, env.Config.CachePath("cookies.session.txt")), false})
	}
	return all
}

// attach gives a client the stored cookies, and returns the function that stores them again.
func (c Cookies) attach(env *job.Env, client *http.Client) (save func() error, err error) {
	if c.Format != "lwp" && c.Format != "mozilla" {
		return nil, fmt.Errorf("cookie_format is lwp or mozilla, not '%s'", c.Format)
	}
	j, all := &jar{}, c.files(env)
	j.Jar, _ = cookiejar.New(nil) // it never fails
	for _, file := range all {
		if client.Jar = j; err == nil {
			err = j.load(file.path)
		}
	}
	return func() (err error) {
		for _, file := range all {
			shared := len(all) == 2 && all[0].path == all[1].path
			kept := slices.DeleteFunc(slices.Clone(j.held), func(s stored) bool { return !shared && s.Expires.IsZero() == file.lasting })
			err = cmp.Or(err, files.MkdirAll(env, filepath.Dir(file.path), files.Perms{}),
				files.WriteText(env, file.path, formatJar(c.Format, kept), files.Perms{Mode: new(files.Mode(0o600))}))
		}
		return err
	}, err
}

// SetCookies implements http.CookieJar.
func (j *jar) SetCookies(from *url.URL, cookies []*http.Cookie) {
	j.Jar.SetCookies(from, cookies)
	host := strings.ToLower(from.Hostname())
	for _, cookie := range cookies {
		s := stored{Name: cookie.Name, Value: cookie.Value, Domain: host, Path: cookie.Path, Expires: cookie.Expires, Secure: cookie.Secure}
		if cookie.Domain != "" {
			if s.Domain = "." + strings.ToLower(strings.TrimPrefix(cookie.Domain, ".")); !strings.HasSuffix("."+host, s.Domain) {
				continue
			}
		}
		if !strings.HasPrefix(s.Path, "/") {
			s.Path = path.Dir(cmp.Or(from.EscapedPath(), "/"))
		}
		if cookie.MaxAge != 0 {
			s.Expires = time.Unix(time.Now().Unix()+int64(cookie.MaxAge), 0)
		}
		j.held = slices.DeleteFunc(j.held, func(old stored) bool { return old.Name == s.Name && old.Domain == s.Domain && old.Path == s.Path })
		if (s.Expires.IsZero() || s.Expires.After(time.Now())) && s.Valid() == nil {
			j.held = append(j.held, s)
		}
	}
}

func (j *jar) load(file string) error {
	text, err := files.ReadText(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		line = strings.TrimPrefix(strings.TrimSuffix(line, "\r"), "#HttpOnly_")
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		cookie, ok := parseJarLine(line)
		if !ok {
			return fmt.Errorf("%s:%d: this is not a cookie in the lwp or the mozilla format", file, i+1)
		}
		host, below := strings.CutPrefix(cookie.Domain, ".")
		if !below {
			cookie.Domain = ""
		}
		j.SetCookies(&url.URL{Scheme: "https", Host: host}, []*http.Cookie{&cookie})
	}
	return nil
}

const lwpPrefix, lwpTime = "Set-Cookie3: ", "2006-01-02 15:04:05Z"

func parseJarLine(line string) (s stored, ok bool) {
	rest, isLWP := strings.CutPrefix(line, lwpPrefix)
	if !isLWP {
		fields := strings.Split(line, "\t")
		if len(fields) != 7 {
			return s, false
		}
		s = stored{Domain: fields[0], Path: fields[2], Secure: fields[3] == "TRUE", Name: fields[5], Value: fields[6]}
		if seconds, _ := strconv.ParseInt(fields[4], 10, 64); seconds > 0 {
			s.Expires = time.Unix(seconds, 0)
		}
		return s, true
	}
	for i, part := range strings.Split(rest, "; ") {
		key, text, _ := strings.Cut(part, "=")
		if plain, err := strconv.Unquote(text); err == nil {
			text = plain
		}
		switch {
		case i == 0:
			s.Name, s.Value = key, text
		case key == "domain":
			s.Domain = text
		case key == "path":
			s.Path = text
		case key == "secure":
			s.Secure = true
		case key == "expires":
			s.Expires, _ = time.Parse(lwpTime, text)
		}
	}
	return s, s.Domain != ""
}

func formatJar(format string, cookies []stored) string {
	if format == "mozilla" {
		text := "# Netscape HTTP Cookie File\n"
		for _, s := range cookies {
			below, secure := strings.ToUpper(strconv.FormatBool(s.Domain[0] == '.')), strings.ToUpper(strconv.FormatBool(s.Secure))
			text += fmt.Sprintf("%s\t%s\t%s\t%s\t%d\t%s\t%s\n", s.Domain, below, s.Path, secure, max(s.Expires.Unix(), 0), s.Name, s.Value)
		}
		return text
	}
	text := "#LWP-Cookies-2.0\n"
	for _, s := range cookies {
		if text += fmt.Sprintf("%s%s=%q; path=%q; domain=%q", lwpPrefix, s.Name, s.Value, s.Path, s.Domain); s.Secure {
			text += "; secure"
		}
		if !s.Expires.IsZero() {
			text += fmt.Sprintf("; expires=%q", s.Expires.UTC().Format(lwpTime))
		}
		text += "; version=0\n"
	}
	return text
}
