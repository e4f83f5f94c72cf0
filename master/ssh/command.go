package ssh

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/user"
	"strings"

	"golang.org/x/sys/unix"

	"natron/internal/system/files"
)

// sshArguments returns all but the remote command. Of two values for an option, ssh takes the first.
func (v *visit) sshArguments(ctx context.Context) []string {
	words := []string{"-T", "-o", "RemoteCommand=none"}
	if file := v.Config.Text("ssh_config_file"); file != "" {
		words = append(words, "-F", expandHome(file))
	}
	for _, option := range append(append([]string{}, v.host.Options...), v.sshOptions()...) {
		words = append(words, "-o", option)
	}
	if key := v.host.Key; key != "" && (key != v.ownKey() || files.IsFile(key)) {
		words = append(words, "-i", key)
	}
	if v.host.Port != "" {
		words = append(words, "-p", v.host.Port)
	}
	for forward := range strings.FieldsFuncSeq(v.host.Forwards, func(r rune) bool { return r == ',' }) {
		words = append(words, "-R", forward)
	}
	if v.host.User != "" {
		words = append(words, "-l", v.host.User)
	} else if os.Getuid() != 0 && !configNamesUser(ctx, words, v.host.Address) {
		words = append(words, "-l", "root")
	}
	return append(words, "--", v.host.Address)
}

func (v *visit) ignoresHostKeys() bool {
	return v.Config.Bool("ignore_host_keys") || v.Config.Bool("no_host_keys")
}

func (v *visit) sshOptions() []string {
	options := []string{"StrictHostKeyChecking=yes", "NumberOfPasswordPrompts=1",
		fmt.Sprint("ServerAliveInterval=", math.Ceil(v.host.timeout().Seconds()/2)), "ServerAliveCountMax=3"}
	if v.ignoresHostKeys() {
		options[0] = "StrictHostKeyChecking=no"
	}
	if v.Config.Bool("no_host_keys") {
		options = append(options, "UserKnownHostsFile=/dev/null")
	} else if file := v.Config.Text("known_hosts_file"); file != "" {
		options = append(options, `UserKnownHostsFile="`+file+`"`)
	}
	if v.host.Password == "" {
		options = append(options, "PasswordAuthentication=no", "KbdInteractiveAuthentication=no")
	}
	if v.host.IdentitiesOnly {
		options = append(options, "IdentitiesOnly=yes")
	}
	return options
}

// configNamesUser reports whether ssh_config picks a user other than the operator, who is ssh's default.
func configNamesUser(ctx context.Context, words []string, address string) bool {
	settings, err := exec.CommandContext(ctx, "ssh", append(append([]string{"-G"}, words...), "--", address)...).Output()
	operator, unknown := user.Current()
	return err == nil && unknown == nil && !strings.Contains("\n"+string(settings), "\nuser "+operator.Username+"\n")
}

// ssh puts its questions to this program, which finds the answers in the environment. Unlike a command
// line, that is hidden from other users.
const (
	passwordVariable   = "NATRON_SSH_PASSWORD"
	passphraseVariable = "NATRON_SSH_PASSPHRASE"
	trustVariable      = "NATRON_SSH_TRUST"
)

func (v *visit) environment() ([]string, error) {
	self, err := os.Executable()
	trust := "no"
	if v.ignoresHostKeys() {
		trust = "yes"
	}
	// Before OpenSSH 8.4, it takes a DISPLAY to have SSH_ASKPASS used.
	return append(append([]string{"DISPLAY=none"}, os.Environ()...), "SSH_ASKPASS="+self, "SSH_ASKPASS_REQUIRE=force",
		passwordVariable+"="+v.host.Password, passphraseVariable+"="+v.host.Passphrase, trustVariable+"="+trust), err
}

// AnswerPrompt reports whether ssh has started this program to ask a question, and gives the answer.
func AnswerPrompt(argv []string) (answer string, asked bool) {
	if len(argv) != 2 || os.Getenv(trustVariable) == "" || argv[0] != os.Getenv("SSH_ASKPASS") {
		return "", false
	}
	leader, _ := unix.Getsid(0) // it cannot fail for the process itself
	switch prompt := argv[1]; {
	case strings.HasPrefix(prompt, "Enter passphrase for key"):
		return os.Getenv(passphraseVariable), true
	case strings.Contains(prompt, "(yes/no"): // a jump host's key, which our options do not reach
		return os.Getenv(trustVariable), true
	case os.Getppid() == leader: // not the ssh to a jump host, which must not learn the password
		return os.Getenv(passwordVariable), true
	}
	return "", true
}
