package devices

import (
	"bufio"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/tools/txtar"

	"natron/internal/diff"
	"natron/proxy/driver/outline"
)

const enableSecret = "en4ble-me"

// simulator is a scripted stand-in for a vendor's command line. It rejects every line with "bogus".
type simulator struct {
	platform string
	outputs  map[string]string
	port     int
	silent   atomic.Bool

	mu      sync.Mutex
	running string
	timed   *string // what a running timer would restore
}

func simulate(t testing.TB, platform string, algorithms ssh.Config) *simulator {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + platform + ".txtar")
	listener, failure := net.Listen("tcp", "127.0.0.1:0")
	key, fault := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err := errors.Join(err, failure, fault); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	s := &simulator{platform: platform, outputs: map[string]string{}, port: listener.Addr().(*net.TCPAddr).Port,
		running: "interface Loopback0\n ip address 192.0.2.1 255.255.255.0\n"}
	if platform == "junos" {
		s.running = "system host-name sim;\n"
	}
	for _, file := range archive.Files {
		s.outputs[file.Name] = string(file.Data)
	}
	config := &ssh.ServerConfig{Config: algorithms, PasswordCallback: func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
		if string(given) != password {
			return nil, errors.New("wrong password")
		}
		return nil, nil
	}}
	config.AddHostKey(key)
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go s.serve(socket, config)
		}
	}()
	return s
}

func (s *simulator) settings() string {
	return fmt.Sprintf("proxytype: napalm, driver: %s, host: 127.0.0.1, username: netops, passwd: %s, optional_args: {port: %d, secret: %s}",
		s.platform, password, s.port, enableSecret)
}

func (s *simulator) state() (running string, timed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running, s.timed != nil
}

func (s *simulator) serve(socket net.Conn, config *ssh.ServerConfig) {
	defer socket.Close()
	_, channels, requests, err := ssh.NewServerConn(socket, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		go func() {
			for request := range requests {
				_ = request.Reply(true, nil)
			}
		}()
		(&login{simulator: s, channel: channel, input: bufio.NewReader(channel), enabled: s.platform != "ios" && s.platform != "eos"}).run()
	}
}

// login is one session at a simulator.
type login struct {
	*simulator
	channel              ssh.Channel
	input                *bufio.Reader
	enabled, configuring bool
	section, candidate   string
}

func (l *login) print(text string) { fmt.Fprint(l.channel, strings.ReplaceAll(text, "\n", "\r\n")) }

func (l *login) ask(question string, until byte) string {
	l.print(question)
	answer, _ := l.input.ReadString(until)
	l.print("\n")
	return strings.TrimSuffix(answer, string(until))
}

func (l *login) prompt() string {
	name, mode := "sim", "(config)#"
	switch l.platform {
	case "iosxr":
		name = "RP/0/RP0/CPU0:sim"
	case "eos":
		mode = "(config-s-natron)#"
	}
	switch {
	case l.platform == "junos" && l.configuring:
		return "\n{master:0}[edit]\nnetops@sim# "
	case l.platform == "junos":
		return "\n{master:0}\nnetops@sim> "
	case l.configuring && l.section != "":
		return name + "(config-if)#"
	case l.configuring:
		return name + mode
	case l.enabled:
		return name + "#"
	}
	return name + ">"
}

func (l *login) run() {
	l.print("########\nAuthorised use only\n########\n")
	for {
		l.print(l.prompt())
		line, err := l.input.ReadString('\n')
		for err == nil && l.silent.Load() {
			_, err = l.input.ReadString('\n')
		}
		if err != nil {
			return
		}
		l.print(line)
		if l.platform == "iosxr" {
			l.print("Wed Mar 14 12:31:28.607 UTC\n")
		}
		l.mu.Lock()
		output := l.obey(strings.TrimSpace(line))
		l.mu.Unlock()
		l.print(output)
	}
}

func (l *login) refusal() string {
	if l.platform == "junos" {
		return "          ^\nsyntax error.\n"
	}
	return "          ^\n% Invalid input detected at '^' marker.\n"
}

// is reports whether the line is a platform's command.
func (l *login) is(line string, commands ...string) bool {
	for _, command := range commands {
		platform, words, _ := strings.Cut(command, ": ")
		if prefix, open := strings.CutSuffix(words, "*"); strings.Contains(platform, l.platform+",") && (line == words || open && strings.HasPrefix(line, prefix)) {
			return true
		}
	}
	return false
}

func (l *login) obey(line string) string {
	line, exec := strings.CutPrefix(line, "do ")
	switch output, known := l.outputs[line]; {
	case l.configuring && !exec:
		return l.edit(line)
	case known:
		return output
	case line == "enable":
		l.enabled = l.ask("Password: ", '\n') == enableSecret
	case strings.HasPrefix(line, "terminal "), l.is(line, "junos,: set cli *"):
	case !l.enabled:
		return l.refusal()
	case l.is(line, "ios,nxos,eos,iosxr,: show running-config"):
		return "Building configuration...\n" + l.running + "end\n"
	case l.is(line, "junos,: show configuration"):
		return "## Last commit: today\n" + l.running
	case l.is(line, "ios,: configure confirm"), l.platform == "eos" && strings.HasSuffix(line, " commit"):
		l.timed = nil
	case l.is(line, "ios,: configure revert now"), l.platform == "eos" && strings.HasSuffix(line, " abort"):
		l.expire()
	case l.is(line, "ios,: configure terminal revert timer *"):
		l.timed = new(l.running)
		fallthrough
	case l.is(line, "ios,nxos,iosxr,: configure terminal", "eos,: configure session *", "junos,: configure exclusive"):
		l.configuring, l.section, l.candidate = true, "", l.running
	default:
		return l.refusal()
	}
	return ""
}

func (l *login) expire() {
	if l.timed != nil {
		l.running, l.timed = *l.timed, nil
	}
}

func (l *login) edit(line string) string {
	switch {
	case strings.Contains(line, "bogus"):
		return l.refusal()
	case l.is(line, "ios,nxos,iosxr,: end", "eos,iosxr,: abort", "junos,: exit configuration-mode"):
		if l.configuring = false; l.platform == "iosxr" {
			l.expire()
		}
	case l.is(line, "eos,: show session-config diffs", "iosxr,: show commit changes diff", "junos,: show | compare"):
		return diff.Unified(l.running, l.merged())
	case l.is(line, "iosxr,: show configuration changes diff"):
		return diff.Unified(l.running, l.typed())
	case l.is(line, "eos,iosxr,junos,: commit*"):
		return l.commit(line)
	case l.is(line, "eos,: rollback clean-config"), l.is(line, "junos,: delete") && l.ask("Delete everything under this level? [yes,no] (no) ", '\n') == "yes":
		l.candidate = ""
	case l.is(line, "junos,: rollback 1"):
		l.candidate = *l.timed
	case l.is(line, "junos,: load *"):
		return l.paste(line)
	case l.is(line, "junos,: set *"):
		l.candidate += line[len("set "):] + ";\n"
	case line == "exit", l.is(line, "junos,: top", "junos,: rollback 0"):
		l.section = ""
	default:
		l.note(line)
	}
	return ""
}

func (l *login) note(line string) {
	if strings.HasPrefix(line, "interface ") || strings.HasPrefix(line, "no interface ") {
		if l.section = ""; line[0] == 'i' {
			l.section = line + "\n "
		}
	} else {
		line = l.section + line
	}
	if l.candidate += line + "\n"; l.platform == "ios" || l.platform == "nxos" {
		l.running = l.merged()
	}
}

func merged(text string) string {
	all := outline.Parse("")
	all.Merge(text)
	return all.String()
}

func (l *login) merged() string { return merged(l.candidate) }
func (l *login) typed() string  { return merged(strings.TrimPrefix(l.candidate, l.running)) }

func (l *login) paste(command string) string {
	text := l.ask("[Type ^D at a new line to end input]\n", 4)
	if strings.Contains(text, "bogus") {
		return "terminal:2:(5) syntax error: bogus\nload complete (1 errors)\n"
	} else if strings.Contains(command, "override") {
		l.candidate = ""
	}
	l.candidate += text
	return "load complete\n"
}

func (l *login) commit(command string) string {
	next := l.merged()
	if strings.Contains(command, "replace") {
		if l.ask("This commit will replace or remove the entire running configuration.\nDo you wish to proceed? [no]: ", '\n') != "yes" {
			return ""
		}
		next = l.typed()
	}
	if l.timed = nil; strings.Contains(command, "confirmed") || strings.Contains(command, "timer") {
		l.timed = new(l.running)
	}
	l.running, l.candidate, l.configuring = next, next, l.platform != "eos"
	if l.platform == "junos" {
		return "commit complete\n"
	}
	return ""
}
