// Package api serves the endpoints of Salt's rest_cherrypy. It passes each caller's token or password
// on to the master, which decides what they may do.
package api

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"natron/internal/config"
	"natron/internal/value"
	"natron/master"
	"natron/master/login"
	"natron/transport"
)

type server struct {
	own     *config.Config // rest_cherrypy
	clients []string
	socket  string
}

// Serve serves the API until ctx ends.
func Serve(ctx context.Context, settings *config.Config, log *slog.Logger) error {
	s := &server{own: config.New(settings.Dict("rest_cherrypy")), clients: settings.Strings("netapi_enable_clients"), socket: master.SocketPath(settings)}
	plain := s.own.Get("disable_ssl") == true
	if s.own.Int("port") == 0 || !plain && (s.own.Text("ssl_crt") == "" || s.own.Text("ssl_key") == "") {
		return fmt.Errorf("%s: rest_cherrypy needs port, ssl_crt and ssl_key", settings.Text("conf_file"))
	}
	listener := &http.Server{
		Addr:              transport.Address(cmp.Or(s.own.Text("host"), "0.0.0.0"), s.own.Int("port")),
		Handler:           http.NewCrossOriginProtection().Handler(http.StripPrefix(strings.TrimSuffix(s.own.Text("root_prefix"), "/"), s.routes())),
		TLSConfig:         &tls.Config{MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelInfo),
	}
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var err error
	if plain {
		err = listener.ListenAndServe()
	} else {
		err = listener.ListenAndServeTLS(s.own.Text("ssl_crt"), s.own.Text("ssl_key"))
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (s *server) routes() http.Handler {
	routes := http.NewServeMux()
	hook := cmp.Or(strings.Trim(s.own.Text("webhook_url"), "/"), "hook")
	for pattern, handler := range map[string]func(*call) (value.Value, error){
		"GET /{$}": (*call).welcome, "POST /{$}": (*call).lowstate, "POST /run": (*call).runOnce,
		"GET /login": (*call).loginHelp, "POST /login": (*call).logIn, "POST /logout": (*call).logOut,
		"GET /minions": (*call).minions, "GET /minions/{id}": (*call).minions, "POST /minions": (*call).startJobs,
		"GET /jobs": (*call).jobs, "GET /jobs/{jid}": (*call).job,
		"GET /keys": (*call).keys, "GET /keys/{id}": (*call).key, "POST /keys": (*call).newKey,
		"GET /events":   (*call).events,
		"POST /" + hook: (*call).hook, "POST /" + hook + "/{tag...}": (*call).hook,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c := &call{server: s, w: w, r: r, status: http.StatusOK}
			c.respond(handler(c))
		})
	}
	return routes
}

// httpError is a fault with its own status.
type httpError struct {
	status int
	error
}

func badRequest(format string, a ...any) error {
	return httpError{http.StatusBadRequest, fmt.Errorf(format, a...)}
}

func statusOf(err error) int {
	remote, fromMaster := errors.AsType[*transport.RemoteError](err)
	if known, ok := errors.AsType[httpError](err); ok {
		return known.status
	} else if errors.Is(err, login.ErrDenied) || fromMaster && (remote.Message == login.ErrDenied.Error() || strings.HasPrefix(remote.Message, master.ErrForbidden.Error())) {
		return http.StatusUnauthorized // also for a missing permission, as Salt's clients expect
	} else if fromMaster {
		return http.StatusBadRequest
	}
	return http.StatusServiceUnavailable
}
