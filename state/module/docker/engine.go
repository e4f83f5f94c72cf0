package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
)

// engine is a client of the Docker Engine API. Paths carry no version, which means the engine's own.
type engine struct {
	env     *job.Env
	address string
	login   string // for the registry that a request pulls from
}

// object is a JSON object of the API.
type object = map[string]any

var errNotFound = errors.New("not found")

func connect(ctx context.Context, env state.Env) engine {
	fromEnvironment, _ := process.Getenv(env.Env, "DOCKER_HOST")
	return engine{env: env.Env, address: cmp.Or(program.Setting(ctx, env.Env, "docker.url"), fromEnvironment, "unix:///var/run/docker.sock")}
}

func (e engine) call(ctx context.Context, method, path string, query url.Values, body *value.Dict) ([]byte, error) {
	socket, isSocket := strings.CutPrefix(e.address, "unix://")
	if !isSocket {
		return nil, fmt.Errorf("Docker is reached only through a unix:// socket, not %s", e.address)
	}
	payload := ""
	if body != nil {
		payload, _ = value.JSON(body, value.JSONOptions{}) // It holds only text, numbers and their collections.
	}
	address := url.URL{Scheme: "http", Host: "docker", Path: path, RawQuery: query.Encode()}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.login != "" {
		request.Header.Set("X-Registry-Auth", e.login)
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Clean("/"+socket))
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, &program.NotReady{Err: fmt.Errorf("Cannot reach Docker: %w", err)}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, job.MaxReadSize))
	if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusNotModified {
		return answer, err
	}
	var failure struct{ Message string }
	_ = json.Unmarshal(answer, &failure)
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%w: %s", errNotFound, failure.Message)
	}
	return nil, fmt.Errorf("Docker answered %s: %s", response.Status, failure.Message)
}

func (e engine) step(method, path string, query url.Values, body *value.Dict) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := e.call(ctx, method, path, query, body)
		return err
	}
}

// inspect describes an object, or returns nil if there is none.
func (e engine) inspect(ctx context.Context, path string) (*value.Dict, error) {
	if path != filepath.Clean(path) {
		return nil, fmt.Errorf("%s does not name a Docker object", path)
	}
	answer, err := e.call(ctx, http.MethodGet, path, nil, nil)
	if errors.Is(err, errNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	parsed, err := value.ParseJSON(answer)
	description, _ := parsed.(*value.Dict)
	return description, err
}

// named is inspect for a container or a network. The engine also matches the start of an id, which
// would make a name such as db mean some other object.
func (e engine) named(ctx context.Context, path, name string) (*value.Dict, error) {
	found, err := e.inspect(ctx, path)
	if nameOf(found) != name && len(name) < shortIDLength {
		return nil, err
	}
	return found, err
}

const shortIDLength = 12

func nameOf(described *value.Dict) string { return strings.TrimPrefix(described.Text("Name"), "/") }

func (e engine) container(ctx context.Context, name string) (*value.Dict, error) {
	return e.named(ctx, "/containers/"+name+"/json", name)
}

// image takes a short name for a name, where the engine would also match the start of an id.
func (e engine) image(ctx context.Context, name string) (*value.Dict, error) {
	if len(name) < shortIDLength {
		name = tagged(name, "")
	}
	return e.inspect(ctx, "/images/"+name+"/json")
}
