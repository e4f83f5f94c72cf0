package api

import (
	"cmp"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/value"
	"natron/internal/yaml"
	"natron/master"
	"natron/master/login"
	"natron/transport"
)

const sessionCookie = "session_id"

// call is one request being answered.
type call struct {
	*server
	w      http.ResponseWriter
	r      *http.Request
	status int
	raw    []byte
}

// body reads JSON, YAML or a form.
func (c *call) body() (parsed value.Value, err error) {
	timer := http.NewResponseController(c.w)
	_ = timer.SetReadDeadline(time.Now().Add(time.Minute)) // our server supports deadlines
	c.raw, err = io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, int64(cmp.Or(c.own.Int("max_request_body_size"), 1<<20))))
	_ = timer.SetReadDeadline(time.Time{})
	if err != nil {
		return nil, httpError{http.StatusRequestEntityTooLarge, err}
	}
	switch kind, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")); {
	case len(c.raw) == 0:
		return &value.Dict{}, nil
	case kind == "application/json":
		parsed, err = value.ParseJSON(c.raw)
	case strings.HasSuffix(kind, "yaml"):
		parsed, err = yaml.Load(c.raw)
	case kind == "text/plain":
		if parsed, err = value.ParseJSON(c.raw); err != nil {
			return string(c.raw), nil
		}
	default:
		parsed, err = parseForm(string(c.raw))
	}
	if err != nil {
		return nil, badRequest("%v", err)
	}
	return parsed, nil
}

func parseForm(text string) (value.Value, error) {
	form, err := url.ParseQuery(text)
	fields := &value.Dict{}
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if given := form[name]; len(given) == 1 && name != "arg" {
			fields.Set(name, given[0])
		} else {
			fields.Set(name, value.ListFrom(given))
		}
	}
	return fields, err
}

// chunks returns the commands of the body: one, or a list.
func (c *call) chunks() ([]*value.Dict, error) {
	body, err := c.body()
	var chunks []*value.Dict
	if err == nil && (args.Convert(body, &chunks) != nil || len(chunks) == 0 || slices.Contains(chunks, nil)) {
		err = badRequest("the body must be a command or a list of commands")
	}
	return chunks, err
}

// session returns the client of the caller's token.
func (c *call) session() (master.Client, error) {
	token := c.r.Header.Get("X-Auth-Token")
	if cookie, err := c.r.Cookie(sessionCookie); token == "" && err == nil {
		token = cookie.Value
	}
	if token == "" && c.r.URL.Path == "/events" { // a browser's EventSource can set no header
		token = cmp.Or(c.r.URL.Query().Get("token"), c.r.URL.Query().Get("salt_token"))
	}
	if token == "" {
		return master.Client{}, login.ErrDenied
	}
	return c.clientOf(value.DictOf("token", token)), nil
}

// clientOf takes the credentials out of a chunk. The master always gets a login, even an empty one:
// without one it would see only the user that this process runs as.
func (c *call) clientOf(chunk *value.Dict) master.Client {
	given := map[string]string{}
	for _, key := range []string{"token", "eauth", "username", "password"} {
		given[key] = chunk.Text(key)
		chunk.Delete(key)
	}
	return master.Client{Operator: transport.Operator{Socket: c.socket, Login: given}}
}

// respond writes a result, unless the handler has written its own and gives nil.
func (c *call) respond(result value.Value, err error) {
	if err != nil {
		c.status = statusOf(err)
		result = value.DictOf("status", c.status, "return", err.Error())
	} else if result == nil {
		return
	}
	kind := "application/json"
	text, err := value.JSON(result, value.JSONOptions{})
	if strings.Contains(c.r.Header.Get("Accept"), "yaml") {
		kind = "application/x-yaml"
		text, err = yaml.Dump(result, yaml.DumpOptions{SortKeys: true})
	}
	if err != nil {
		http.Error(c.w, err.Error(), http.StatusInternalServerError)
		return
	}
	c.w.Header().Set("Content-Type", kind)
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.Header().Set("X-Content-Type-Options", "nosniff")
	c.w.WriteHeader(c.status)
	_, _ = io.WriteString(c.w, text) // the caller may have gone
}
