package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

// rawScript marks both ends of a command, as ssh's own exit status does not say that it ran.
const rawScript = `echo "$1 begin" >&2; echo; echo "$1 begin"; "${3:-${SHELL:-sh}}" -c "$2" </dev/null; echo "$1 end $?"`

// runRaw runs a command in a shell, or with "" in the login's, and uploads nothing.
func (v *visit) runRaw(ctx context.Context, shell, command string) (job.Outcome, error) {
	limit := v.Config.Int("max_return_bytes")
	s, err := v.connect(ctx, remote{keep: limit / 2, command: func(mark string) string { return shellCommand(rawScript, mark, command, shell) }})
	if err != nil {
		return job.Outcome{}, err
	}
	printed, code, err := s.readRaw(limit)
	if err := s.end(err); err != nil {
		return job.Outcome{}, err
	}
	outcome := job.Outcome{Status: job.Failed, Code: code, Value: value.DictOf("retcode", code, "stderr", s.ownErrors(), "stdout", printed)}
	if code == 0 {
		outcome.Status = job.Succeeded
	}
	return outcome, nil
}

func (s *session) readRaw(limit int) (printed string, code int, err error) {
	if _, err := s.await("begin"); err != nil {
		return "", 0, err
	}
	s.stage = running
	s.watchdog.Stop() // a command may be silent; ssh's keep-alives watch the connection
	all, err := io.ReadAll(io.LimitReader(s.output, int64(limit)))
	printed, last, ended := strings.Cut(string(all), s.mark+" end ")
	switch {
	case err != nil:
		return "", 0, err
	case len(all) == limit:
		return "", 0, errors.New("the output is larger than max_return_bytes")
	case !ended:
		return "", 0, io.EOF
	}
	status, late, _ := strings.Cut(last, "\n")
	code, err = strconv.Atoi(status)
	return printed + late, code, err
}

const deployScript = `umask 077; cd && mkdir -p .ssh && touch .ssh/authorized_keys && ` +
	`{ grep -qF -e "$blob" .ssh/authorized_keys || { [ -z "$(tail -c 1 .ssh/authorized_keys)" ] || echo; echo "$key"; } >> .ssh/authorized_keys; }`

// deployKey adds the host's key to the login's authorized_keys.
func (v *visit) deployKey(ctx context.Context) error {
	key, err := v.publicKey(ctx)
	if err != nil {
		return err
	}
	words := strings.Fields(key)
	if len(words) < 2 {
		return fmt.Errorf("%s.pub is not a public key", v.host.Key)
	}
	outcome, err := v.runRaw(ctx, "/bin/sh", "key="+process.Quote(key)+"; blob="+process.Quote(words[1])+"; "+deployScript)
	if result, ran := outcome.Value.(*value.Dict); ran && outcome.Code != 0 {
		return errors.New(result.Text("stderr"))
	}
	return err
}

// publicKey makes salt-ssh's own key when it is first needed.
func (v *visit) publicKey(ctx context.Context) (string, error) {
	v.keygen.Lock()
	defer v.keygen.Unlock()
	if v.host.Key == "" {
		return "", errors.New("'priv' names no key file")
	}
	if v.host.Key == v.ownKey() && !files.IsFile(v.host.Key) {
		if err := os.MkdirAll(filepath.Dir(v.host.Key), 0o700); err != nil {
			return "", err
		}
		// RSA, as the name says, so that Salt can use the key too.
		keygen := exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "rsa", "-N", "", "-C", "salt-ssh", "-f", v.host.Key)
		if said, err := keygen.CombinedOutput(); err != nil {
			return "", fmt.Errorf("ssh-keygen: %w: %s", err, said)
		}
	}
	key, err := os.ReadFile(v.host.Key + ".pub")
	return strings.TrimSpace(string(key)), err
}
