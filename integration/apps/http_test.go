package apps

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestCookies(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			w.Header()["Set-Cookie"] = []string{"long=a/1; Max-Age=3600", "short=2", "gone=3; Max-Age=0", "foreign=4; Max-Age=3600; Domain=other.example"}
		}
		fmt.Fprintf(w, "got (%s)", r.Header.Get("Cookie"))
	}))
	defer server.Close()
	site, call := caller(t, "")
	query := func(path, want string, words ...string) {
		t.Helper()
		call(0, "got ("+want+")", append([]string{"http.query", server.URL + path}, words...)...)
	}
	for format, class := range map[string]string{"lwp": "LWPCookieJar", "mozilla": "MozillaCookieJar"} {
		jar := []string{"cookies=True", "cookie_format=" + format, "cookie_jar=" + site.Path(format)}
		query("/login", "", jar...)
		// Python reads the file, and writes it anew.
		site.Shell("python3 -c 'import http.cookiejar as c; j = c." + class + `("` + format + `"); j.load(); assert len(j) == 1; j.save()'`)
		query("/", "long=a/1", jar...)
	}
	query("/login", "", "persist_session=True")
	query("/", "short=2", "persist_session=True")
	query("/", "")
}
