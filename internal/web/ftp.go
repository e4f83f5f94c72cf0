package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/jlaffaye/ftp"

	"natron/internal/config"
)

// OpenFTP streams the file at an ftp:// URL. A transfer that breaks off is an error of Read.
func OpenFTP(ctx context.Context, settings *config.Config, address string) (io.ReadCloser, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the URL is malformed")
	}
	server, err := ftp.Dial(net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "21")), ftp.DialWithDialFunc(func(network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address) // a server may name another host for the data, and is not believed
		conn, err := dial(ctx, settings, network, net.JoinHostPort(parsed.Hostname(), port))
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}))
	if err != nil {
		return nil, err
	}
	password, _ := parsed.User.Password()
	transfer := &ftpTransfer{server: server}
	if err = server.Login(cmp.Or(parsed.User.Username(), "anonymous"), cmp.Or(password, "anonymous@")); err == nil {
		transfer.data, err = server.Retr(strings.TrimPrefix(parsed.Path, "/"))
	}
	if err != nil {
		_ = server.Quit()
		return nil, err
	}
	return transfer, nil
}

type ftpTransfer struct {
	server *ftp.ServerConn
	data   *ftp.Response
}

func (t *ftpTransfer) Read(p []byte) (int, error) {
	n, err := t.data.Read(p)
	if errors.Is(err, io.EOF) { // only the server's last word says that the file is whole
		err = cmp.Or(t.data.Close(), err)
	}
	return n, err
}

func (t *ftpTransfer) Close() error { return errors.Join(t.data.Close(), t.server.Quit()) }
