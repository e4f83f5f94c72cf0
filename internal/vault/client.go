package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"natron/internal/job"
	"natron/internal/memo"
	"natron/internal/sdb"
	"natron/internal/value"
	"natron/internal/web"
)

const (
	requestTimeout = 30 * time.Second
	// tokenUse is the longest that a token is used again.
	tokenUse = 5 * time.Minute
	// tokenYouth is how long a refusal is not blamed on the token, so that refusals make no flood of tokens.
	tokenYouth = 5 * time.Second
)

// client talks to the server of one configuration.
type client struct {
	env      *job.Env
	settings *value.Dict
	server   *value.Dict
	http     *http.Client
}

// shared is what a process keeps between requests.
type shared struct {
	clients memo.Cache[string, *http.Client] // by the setting verify
	tokens  memo.Cache[string, *lease]
}

// lease is a token that is used until it is old or is refused.
type lease struct {
	mu            sync.Mutex
	token         string
	issued, until time.Time
}

func newClient(env *job.Env) (*client, error) {
	settings := env.Config.Dict("vault")
	c := &client{env: env, settings: settings, server: cmp.Or(settings.Dict("server"), settings)}
	if c.server.Text("url") == "" {
		return nil, errors.New("the setting vault:url is missing")
	}
	var err error
	c.http, err = job.Slot[shared](env.Process).clients.Get(value.Repr(c.server.Get("verify")), 0, c.connect)
	return c, err
}

func (c *client) connect() (*http.Client, error) {
	bundle, _ := c.server.Get("verify").(string)
	connection, err := web.NewClient(c.env.Config, web.TLS{SkipVerify: c.server.Get("verify") == false, CABundle: bundle})
	if err != nil {
		return nil, fmt.Errorf("vault:verify: %w", err)
	}
	if transport, ok := connection.Transport.(*http.Transport); ok {
		transport.DisableKeepAlives, transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = false, 16, 30*time.Second
	}
	connection.Timeout = requestTimeout
	// A standby server sends its clients on to the active one.
	connection.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if len(via) > 2 || next.Response.StatusCode != http.StatusTemporaryRedirect || next.URL.Scheme != via[0].URL.Scheme {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return connection, nil
}

// withToken calls use with the configuration's own token or, given policies, with a minion's. If a
// token from earlier is refused, it may have run out, so use is called again with a new one.
func (c *client) withToken(ctx context.Context, policies []string, use func(token string) error) error {
	key := value.Repr(c.settings)
	if policies != nil {
		key += fmt.Sprintf("%q%q", c.env.ID, policies)
	}
	held, _ := job.Slot[shared](c.env.Process).tokens.Get(key, len(key), func() (*lease, error) { return &lease{}, nil })
	for refused := ""; ; {
		token, isNew, err := held.get(refused, func() (*value.Dict, error) {
			if policies == nil {
				return c.logIn(ctx)
			}
			return c.createToken(ctx, policies)
		})
		if err == nil {
			err = use(token)
		}
		if token == "" || isNew || refused != "" || !isStatus(err, http.StatusForbidden) {
			return err
		}
		refused = token
	}
}

func (l *lease) get(refused string, issue func() (auth *value.Dict, err error)) (token string, isNew bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.token != refused && time.Now().Before(l.until) {
		return l.token, time.Since(l.issued) < tokenYouth, nil
	}
	auth, err := issue()
	if err != nil || auth.Text("client_token") == "" {
		// As text, since a 404 here does not mean that a secret is missing.
		return "", false, errors.New("getting a Vault token: " + cmp.Or(err, errors.New("the answer holds none")).Error())
	}
	seconds, _ := value.Float(auth.Get("lease_duration"))
	l.token, l.until = auth.Text("client_token"), time.Now().Add(min(tokenUse, cmp.Or(time.Duration(seconds)*time.Second/2, tokenUse)))
	l.issued = time.Now()
	return l.token, true, nil
}

func (c *client) logIn(ctx context.Context) (*value.Dict, error) {
	auth, credentials := c.settings.Dict("auth"), &value.Dict{}
	for _, name := range []string{"token", "role_id", "secret_id"} {
		text, err := sdb.Setting(c.env.Config, c.env.Process, auth.Text(name))
		if err != nil {
			return nil, err
		} else if text != "" {
			credentials.Set(name, text)
		}
	}
	switch method := cmp.Or(auth.Text("method"), "token"); {
	case method == "token" && credentials.Has("token"):
		return value.DictOf("client_token", credentials.Get("token")), nil
	case method == "approle":
		answer, err := c.call(ctx, "", http.MethodPost, "auth/"+cmp.Or(auth.Text("approle_mount"), "approle")+"/login", credentials)
		return answer.Dict("auth"), err
	case method == "token":
		return nil, errors.New("the setting vault:auth:token is missing")
	default:
		return nil, fmt.Errorf("Natron has no vault:auth:method '%s'; use token or approle", method)
	}
}

func (c *client) createToken(ctx context.Context, policies []string) (auth *value.Dict, err error) {
	issue := c.settings.Dict("issue")
	if kind := issue.Text("type"); kind != "" && kind != "token" {
		return nil, fmt.Errorf("Natron has no vault:issue:type '%s'", kind)
	}
	path := "auth/token/create"
	if role := cmp.Or(c.settings.Text("role_name"), issue.Dict("token").Text("role_name")); role != "" {
		path += "/" + role
	}
	body := value.DictOf("policies", value.ListFrom(policies), "ttl", cmp.Or(c.settings.Dict("auth").Text("ttl"), "1h"),
		"renewable", false, "meta", value.DictOf("saltstack-minion", c.env.ID))
	err = c.withToken(ctx, nil, func(token string) error {
		answer, err := c.call(ctx, token, http.MethodPost, path, body)
		auth = answer.Dict("auth")
		return err
	})
	return auth, err
}

// refusal is an answer whose status is a failure.
type refusal struct {
	status    int
	explained bool // a 404 for a missing secret is not, and one for a missing mount is
	message   string
}

func (r *refusal) Error() string { return r.message }

func isStatus(err error, status int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == status
}

func (c *client) newRequest(ctx context.Context, token, method, path string, body *value.Dict) (*http.Request, error) {
	var text string
	if body != nil {
		var err error
		if text, err = value.JSON(body, value.JSONOptions{}); err != nil {
			return nil, err
		}
	}
	address := strings.TrimRight(c.server.Text("url"), "/") + (&url.URL{Path: "/v1/" + path}).EscapedPath()
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Vault-Token", token)
	if namespace := c.server.Text("namespace"); namespace != "" {
		request.Header.Set("X-Vault-Namespace", namespace)
	}
	return request, nil
}

func (c *client) call(ctx context.Context, token, method, path string, body *value.Dict) (*value.Dict, error) {
	request, err := c.newRequest(ctx, token, method, path, body)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, job.MaxReadSize))
	if err != nil || response.StatusCode == http.StatusNoContent {
		return nil, err
	}
	parsed, _ := value.ParseJSON(text)
	answer, isJSON := parsed.(*value.Dict)
	if !isJSON {
		return nil, fmt.Errorf("%s did not answer as Vault does: %w", request.URL.Host, web.Refusal(response))
	} else if response.StatusCode != http.StatusOK {
		causes := strings.Fields(strings.Join(value.Strings(answer.Get("errors")), "; "))
		return nil, &refusal{response.StatusCode, len(causes) > 0, fmt.Sprintf("Vault refused %s: %v: %.500s", path, web.Refusal(response), strings.Join(causes, " "))}
	}
	return answer, nil
}
