package api

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/transport"
)

func returning(results ...value.Value) *value.Dict {
	return value.DictOf("return", value.ListOf(results...))
}

func (c *call) welcome() (value.Value, error) {
	return value.DictOf("return", "Welcome", "clients", value.ListFrom(c.clients)), nil
}

func (c *call) loginHelp() (value.Value, error) {
	return value.DictOf("status", nil, "return", "Please log in"), nil
}

func (c *call) logIn() (value.Value, error) {
	chunks, err := c.chunks()
	if err != nil {
		return nil, err
	}
	chunks[0].Delete("token") // a token must not buy a later one
	granted, err := c.clientOf(chunks[0]).LogIn(c.r.Context())
	if err != nil {
		return nil, err
	}
	c.w.Header().Set("X-Auth-Token", granted.Text("token"))
	http.SetCookie(c.w, &http.Cookie{Name: sessionCookie, Value: granted.Text("token"), Path: "/",
		Secure: c.r.TLS != nil, HttpOnly: true, SameSite: http.SameSiteStrictMode})
	return returning(granted), nil
}

func (c *call) logOut() (value.Value, error) {
	client, err := c.session()
	if err == nil {
		err = client.Tell(c.r.Context(), master.CommandLogOut)
	}
	return value.DictOf("return", "Your token has been cleared"), err
}

// each carries out the body's commands. Prepare returns the client for one, and may change it.
func (c *call) each(prepare func(chunk *value.Dict) master.Client) (*value.Dict, error) {
	chunks, err := c.chunks()
	if err != nil {
		return nil, err
	}
	results := make([]value.Value, len(chunks))
	for i, chunk := range chunks {
		if results[i], err = c.execute(prepare(chunk), chunk); err != nil {
			return nil, err
		}
	}
	return returning(results...), nil
}

func (c *call) runOnce() (value.Value, error) { return c.each(c.clientOf) }

func (c *call) lowstate() (value.Value, error) { return c.inSession(nil) }

func (c *call) startJobs() (value.Value, error) {
	c.status = http.StatusAccepted
	return c.inSession(value.DictOf("client", "local_async"))
}

func (c *call) inSession(overrides *value.Dict) (value.Value, error) {
	client, err := c.session()
	if err != nil {
		return nil, err
	}
	return c.each(func(chunk *value.Dict) master.Client {
		c.clientOf(chunk) // some clients send their credentials along
		chunk.Update(overrides)
		return client
	})
}

// one carries out a command of the endpoint's own.
func (c *call) one(pairs ...value.Value) (value.Value, error) {
	client, err := c.session()
	if err != nil {
		return nil, err
	}
	return c.execute(client, value.DictOf(pairs...))
}

func (c *call) minions() (value.Value, error) {
	grains, err := c.one("client", "local", "tgt", cmp.Or(c.r.PathValue("id"), "*"), "fun", "grains.items")
	return returning(grains), err
}

func (c *call) jobs() (value.Value, error) {
	listed, err := c.one("client", "runner", "fun", "jobs.list_jobs")
	return returning(listed), err
}

func (c *call) job() (value.Value, error) {
	answer, err := c.one("client", "runner", "fun", "jobs.list_job", "jid", c.r.PathValue("jid"))
	described, ok := answer.(*value.Dict)
	if err != nil || !ok {
		return nil, cmp.Or(err, error(httpError{http.StatusNotFound, errors.New(value.Str(answer))}))
	}
	returns := &value.Dict{}
	for id := range described.Dict("Result").Named() {
		returns.Set(id, described.Dict("Result").Dict(id).Get("return"))
	}
	return value.DictOf("info", value.ListOf(described), "return", value.ListOf(returns)), nil
}

func (c *call) wheel(pairs ...value.Value) (value.Value, error) {
	answer, err := c.one(append(pairs, "client", "wheel")...)
	result, _ := value.Traverse(answer, "data:return", ":")
	return value.DictOf("return", result), err
}

func (c *call) keys() (value.Value, error) { return c.wheel("fun", "key.list_all") }

func (c *call) key() (value.Value, error) {
	return c.wheel("fun", "key.finger", "match", c.r.PathValue("id"))
}

// newKey makes and accepts a minion's key, and sends the pair as a tar file.
func (c *call) newKey() (value.Value, error) {
	chunks, err := c.chunks()
	if err != nil {
		return nil, err
	}
	identity, err := transport.NewIdentity()
	if err != nil {
		return nil, err
	}
	id, force := chunks[0].Text("mid"), chunks[0].Get("force")
	answer, err := c.execute(c.clientOf(chunks[0]), value.DictOf("client", "wheel", "fun", "key.seed", "id", id, "key", string(identity.Public()), "force", force))
	if result, _ := value.Traverse(answer, "data:return", ":"); err != nil || result != true {
		return nil, cmp.Or(err, badRequest("%s", value.Str(result)))
	}
	c.w.Header().Set("Content-Type", "application/x-tar")
	archive := tar.NewWriter(c.w)
	for name, content := range map[string][]byte{"minion.pem": identity.Seed(), "minion.pub": []byte(identity.Public() + "\n")} {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(content))}) // Close reports a failure
		_, _ = archive.Write(content)
	}
	return nil, archive.Close()
}

// events streams the bus as server-sent events.
func (c *call) events() (value.Value, error) {
	client, err := c.session()
	if err != nil {
		return nil, err
	}
	streaming := false
	step := job.Step{Function: "state.event", Call: args.Call{}.With("announce", true)}
	_, err = client.Run(c.r.Context(), step, func(line value.Value) error {
		tag, data, _ := strings.Cut(value.Str(line), "\t")
		if !streaming {
			streaming = true
			c.w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(c.w, "retry: 400\n\n")
		} else {
			quoted, _ := value.JSON(tag, value.JSONOptions{})
			fmt.Fprintf(c.w, "tag: %s\ndata: {\"tag\": %s, \"data\": %s}\n\n", tag, quoted, data)
		}
		return http.NewResponseController(c.w).Flush()
	})
	if streaming {
		return nil, nil
	}
	return nil, err
}

// hook turns a request into an event. Any caller who has logged in may, so it is sent in this
// process's own name.
func (c *call) hook() (value.Value, error) {
	if c.own.Get("webhook_disable_auth") != true {
		client, err := c.session()
		if err != nil {
			return nil, err
		} else if err := client.Tell(c.r.Context(), master.CommandCheck); err != nil {
			return nil, err
		}
	}
	posted, err := c.body()
	tag := strings.TrimSuffix("salt/netapi/hook/"+c.r.PathValue("tag"), "/")
	if err != nil || strings.ContainsFunc(tag, unicode.IsControl) {
		return nil, cmp.Or(err, badRequest("the path holds a control character"))
	}
	headers := value.DictOf("Host", c.r.Host, "Remote-Addr", c.r.RemoteAddr)
	for name := range c.r.Header {
		if name != "X-Auth-Token" && name != "Cookie" && name != "Remote-Addr" {
			headers.Set(name, c.r.Header.Get(name))
		}
	}
	own := master.Client{Operator: transport.Operator{Socket: c.socket, User: "webhook"}}
	sent, err := own.Run(c.r.Context(), job.Step{Function: "event.send", Call: args.Of(tag, value.DictOf("post", posted, "headers", headers, "body", string(c.raw)))}, nil)
	return value.DictOf("success", sent.Status == job.Succeeded), err
}
