// Package web makes HTTP and FTP requests with the minion's settings.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"natron/internal/config"
)

// idleTimeout ends a transfer that has stalled, however long a live one may take.
const idleTimeout = 2 * time.Minute

// TLS says how a client checks servers and proves itself.
type TLS struct {
	SkipVerify bool
	CABundle   string   // a PEM file to trust in place of the system's; "" for the ca_bundle setting
	Cert       []string // a certificate file and, unless that holds it, a key file
}

// NewClient returns a client that honours proxy_host, no_proxy, ca_bundle and the time-out settings.
func NewClient(settings *config.Config, options TLS) (*http.Client, error) {
	options.CABundle = cmp.Or(options.CABundle, settings.Text("ca_bundle"))
	tlsConfig, err := options.config()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: proxy(settings), TLSClientConfig: tlsConfig, DisableKeepAlives: true,
		DisableCompression: true, // or a .tar.gz that is labelled as gzip would arrive unpacked
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return dial(ctx, settings, network, address)
		},
	}
	return &http.Client{Transport: transport, Timeout: cmp.Or(settings.Seconds("http_request_timeout"), time.Hour)}, nil
}

func dial(ctx context.Context, settings *config.Config, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: cmp.Or(settings.Seconds("http_connect_timeout"), 20*time.Second)}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(idleTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (t TLS) config() (*tls.Config, error) {
	result := &tls.Config{InsecureSkipVerify: t.SkipVerify}
	if t.CABundle != "" {
		pem, err := os.ReadFile(t.CABundle)
		if err != nil {
			return nil, err
		}
		if result.RootCAs = x509.NewCertPool(); !result.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate", t.CABundle)
		}
	}
	if len(t.Cert) > 0 {
		pair, err := tls.LoadX509KeyPair(t.Cert[0], t.Cert[len(t.Cert)-1])
		if err != nil {
			return nil, err
		}
		result.Certificates = []tls.Certificate{pair}
	}
	return result, nil
}

func proxy(settings *config.Config) func(*http.Request) (*url.URL, error) {
	if settings.Text("proxy_host") == "" {
		return http.ProxyFromEnvironment
	}
	address := &url.URL{Scheme: "http", Host: net.JoinHostPort(settings.Text("proxy_host"), settings.Text("proxy_port"))}
	if user := settings.Text("proxy_username"); user != "" {
		address.User = url.UserPassword(user, settings.Text("proxy_password"))
	}
	return func(request *http.Request) (*url.URL, error) {
		if slices.Contains(settings.Strings("no_proxy"), request.URL.Hostname()) {
			return nil, nil
		}
		return address, nil
	}
}

// Redact hides the user name and password of an HTTP or FTP URL.
func Redact(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil || parsed.Scheme != "http" && parsed.Scheme != "https" && parsed.Scheme != "ftp" {
		return address
	}
	parsed.User = nil
	return parsed.Scheme + "://<redacted>@" + parsed.String()[len(parsed.Scheme)+len("://"):]
}

// Refusal returns the error for a response whose status is a failure, in the server's words.
func Refusal(response *http.Response) error {
	return errors.New("HTTP " + strings.Replace(response.Status, " ", ": ", 1))
}
