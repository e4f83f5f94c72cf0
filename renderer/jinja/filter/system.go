package filter

import (
	"bytes"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"time"
	"unicode/utf8"

	"natron/internal/args"
	"natron/internal/digest"
	"natron/internal/system/accounts"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

// systemFilters look at the machine on which the template is rendered.
func systemFilters() []*python.Func {
	return []*python.Func{
		def("which()", func(c call) Value {
			if found := process.Which(c.Env, c.SelfText()); found != "" {
				return found
			}
			return nil
		}),
		def("get_uid()", userID),
		def("is_empty()", func(c call) Value {
			info, err := os.Stat(c.SelfText())
			return err == nil && info.Size() == 0
		}),
		def("is_text_file()", func(c call) Value {
			binary, err := isBinaryFile(c.SelfText())
			return err == nil && !binary
		}),
		def("is_bin_file()", func(c call) Value {
			binary, err := isBinaryFile(c.SelfText())
			return err == nil && binary
		}),
		def("file_hashsum(form?, chunk_size?)", func(c call) Value { return python.Must(digest.OfFile(c.TextOr("form", "sha256"), c.SelfText())) }),
		def("list_files()", listFiles),
		def("dns_check(port, safe?, ipv6?)", reachableAddress),
		def("http_query(*, **)", func(c call) Value {
			return c.Execute("http.query", args.Call{Positional: append([]Value{c.Self}, c.Rest()...), Keywords: c.Keywords})
		}),
	}
}

func userID(c call) Value {
	if c.Self == nil {
		return os.Geteuid()
	}
	account, err := accounts.Of(c.Env).User(c.Context, c.SelfText())
	if err != nil {
		return nil
	}
	return account.UID
}

func isBinaryFile(name string) (bool, error) {
	const sampleSize = 2048
	file, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	sample, err := io.ReadAll(io.LimitReader(file, sampleSize))
	// The sample may end inside a character.
	damaged := len(sample) - len(bytes.ToValidUTF8(sample, nil))
	return bytes.IndexByte(sample, 0) >= 0 || damaged >= utf8.UTFMax || (damaged > 0 && len(sample) < sampleSize), err
}

func listFiles(c call) Value {
	paths := value.ListOf(c.SelfText())
	python.Check(fs.WalkDir(os.DirFS(c.SelfText()), ".", func(name string, _ fs.DirEntry, err error) error {
		if c.Step(1); err == nil && name != "." {
			python.Extend(paths, path.Join(c.SelfText(), name))
		}
		return nil // like Salt, pass over what cannot be read
	}))
	return paths
}

// reachableAddress returns an address of a host that accepts connections, or else its first.
func reachableAddress(c call) Value {
	family := "ip"
	if c.Arg("ipv6") == false {
		family = "ip4"
	}
	candidates := python.Must(net.DefaultResolver.LookupIP(c.Context, family, c.SelfText()))
	dialer := net.Dialer{Timeout: 2 * time.Second}
	for _, candidate := range candidates {
		if connection, err := dialer.DialContext(c.Context, "tcp", net.JoinHostPort(candidate.String(), value.Str(c.Arg("port")))); err == nil {
			python.Check(connection.Close())
			return bracketed(candidate.String())
		}
	}
	return bracketed(candidates[0].String())
}
