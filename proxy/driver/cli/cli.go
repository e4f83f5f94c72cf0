// Package cli drives the command lines of routers and switches over SSH.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"natron/proxy/driver"
	"natron/proxy/driver/outline"
	"natron/proxy/driver/sshconn"
)

// conn is what all platforms share.
type conn struct {
	*terminal
	platform
	// held says that the terminal must stay in configuration mode, where IOS-XR keeps its timer.
	held bool
}

// Open logs in to a device, and readies its command line.
func Open(ctx context.Context, settings driver.Settings) (driver.Conn, error) {
	c := &conn{platform: platformNamed(settings.Driver)}
	stream, err := sshconn.Open(ctx, settings, 22, func(session *ssh.Session) error {
		if err := session.RequestPty("vt100", 0, cmp.Or(c.width, 511), nil); err != nil {
			return err
		}
		return session.Shell()
	})
	if err != nil {
		return nil, err
	}
	if c.terminal, err = newTerminal(stream, settings.Timeout); err == nil {
		err = c.logIn(ctx, settings)
	}
	if err != nil {
		stream.Close()
		return nil, fmt.Errorf("cannot use the command line of %s: %w", settings.Host, err)
	}
	return c.as(c), nil
}

func (c *conn) logIn(ctx context.Context, settings driver.Settings) error {
	err := c.Exchange(ctx, settings.ConnectTimeout, func() error {
		_, err := c.read("")
		return err
	})
	if err == nil && c.fromShell != "" && (!c.atPrompt() || strings.Contains(c.host, ":")) {
		_, err = c.answering(ctx, c.fromShell, "")
	}
	if err == nil && c.name != "junos" && strings.HasSuffix(c.prompt, ">") {
		err = c.enable(ctx, settings.Secret)
	}
	if err == nil && !c.atPrompt() {
		err = fmt.Errorf("'%s' is not a prompt of %s", c.prompt, c.name)
	}
	for _, command := range c.setUp {
		if err == nil {
			_, err = c.answering(ctx, command, "") // an old release may lack one
		}
	}
	return err
}

// enable raises the privilege. Without a secret, a login that is asked for one stays as it is, and can still read.
func (c *conn) enable(ctx context.Context, secret string) error {
	_, err := c.send(ctx, "enable")
	for keys, tries := secret+"\n", 0; err == nil && !c.atPrompt() && tries < 3; keys, tries = "\n", tries+1 {
		_, err = c.exchange(ctx, keys, "")
	}
	if err == nil && secret != "" && !strings.HasSuffix(c.prompt, "#") {
		return errors.New("the enable secret was refused")
	}
	return err
}

var (
	// unknownCommand is a command that the device cannot parse.
	unknownCommand = lazy(`(?m)^\s*(% ?(\[\w+\] )?(Invalid (input|command)|Incomplete command|Ambiguous command|Unknown command|Command incomplete|Authorization|Permission denied)|` +
		`Command authorization failed|syntax error|unknown command|error: |'.*' is ambiguous).*`)
	// volatile is what a device prints around its configuration, or changes in it by itself.
	volatile = lazy(`(?m)^(Building configuration|Current configuration|Using \d+ out of|!+ ?(Last configuration change|NVRAM config|No configuration change|` +
		`Time:|Command:|Running configuration last|Startup.config)|## Last |ntp clock-period|(Mon|Tue|Wed|Thu|Fri|Sat|Sun) \w{3} +\d+ \d\d:).*\n?`)
	junosTrailer = lazy(`(\n*(\{\w+(:\w+)?\}|\[edit[^\]\n]*\]))+$`)
)

// Run implements driver.Conn.
func (c *conn) Run(ctx context.Context, command string) (string, error) {
	if strings.Contains(command, "\n") {
		return "", fmt.Errorf("%q is more than one command", command)
	}
	if c.held {
		command = "do " + command
	}
	output, err := c.answering(ctx, command, "")
	if err != nil {
		return "", err
	}
	if c.name == "junos" {
		output = junosTrailer().ReplaceAllString(output, "")
	}
	// Further down, such words are part of a log or a banner.
	if complaint := unknownCommand().FindString(output[:min(len(output), len(command)+300)]); complaint != "" {
		return "", fmt.Errorf("the device refused '%s': %s", command, strings.TrimSpace(complaint))
	}
	return output, nil
}

// Config implements driver.Conn.
func (c *conn) Config(ctx context.Context, source string) (string, error) {
	command := "show " + source + "-config"
	if source != "running" && !c.hasStartup {
		return "", nil
	} else if c.name == "junos" {
		command = "show configuration"
	}
	text, err := c.Run(ctx, command)
	if text = strings.Trim(volatile().ReplaceAllString(text, ""), "\n"); text != "" {
		text += "\n"
	}
	return text, err
}

// Alive implements driver.Conn. A connection that Run left in a configuration mode is not for the next job.
func (c *conn) Alive() bool { return c.terminal.Alive() && (c.held || !c.configuring()) }

func (c *conn) configuring() bool {
	return strings.HasSuffix(c.prompt, ")#") || c.name == "junos" && strings.HasSuffix(c.prompt, "#")
}

// enter starts a configuration mode.
func (c *conn) enter(ctx context.Context, command string) error {
	output, err := c.answering(ctx, command, "")
	if err == nil && !c.configuring() {
		return fmt.Errorf("the device refused '%s': %s", command, oneLine(output))
	}
	return err
}

// leave ends a configuration mode even for a job that was killed, or else the connection.
func (c *conn) leave(ctx context.Context, commands ...string) {
	for _, command := range commands {
		if _, err := c.answering(context.WithoutCancel(ctx), command, ""); err != nil {
			break
		}
	}
	if c.configuring() {
		c.Close()
	}
}

// rejection is a line that the device did not take.
type rejection struct {
	line      outline.Line
	complaint string
}

func (r *rejection) Error() string {
	if r.line.Number == 0 {
		return fmt.Sprintf("the device rejected '%s': %s", r.line.Text, r.complaint)
	}
	return fmt.Sprintf("the device rejected line %d, '%s': %s", r.line.Number, r.line.Text, r.complaint)
}

// configure types one line of configuration.
func (c *conn) configure(ctx context.Context, line outline.Line) error {
	if line.Text == "exit" && (strings.HasSuffix(c.prompt, "(config)#") || strings.HasSuffix(c.prompt, sessionPrompt)) {
		return nil // the mode is left only when all is done
	}
	output, err := c.answering(ctx, withDelimiter(line.Text), confirmKey)
	if err != nil {
		return fmt.Errorf("at '%s': %w", line.Text, err)
	}
	if !c.configuring() {
		return &rejection{line, "it leaves configuration mode"}
	} else if complaint := c.complaint(output); complaint != "" && !strings.Contains(line.Text, "\n") {
		return &rejection{line, complaint}
	}
	return nil
}

// sessionPrompt ends the prompt at the top of an EOS session, which shows six letters of its name.
const sessionPrompt = "(config-s-" + sessionPrefix + ")#"

// withDelimiter makes a banner typeable, as IOS shows its delimiter as two characters.
func withDelimiter(text string) string {
	if !strings.HasPrefix(text, "banner ") || !strings.Contains(text, "^C") {
		return text
	}
	for _, delimiter := range "~`|@%&$#" {
		if !strings.ContainsRune(text, delimiter) {
			return strings.ReplaceAll(text, "^C", string(delimiter))
		}
	}
	return text
}

// action is a command that acts at once, also in a session that is only to be compared.
var action = lazy(`^(commi?t?|do|run|conf(igure)?|wr(ite)?|copy|reload|abort|rollback|clear|bash)( |$)`)

// checkTexts refuses a change that holds anything but configuration, before any of it is typed.
func checkTexts(change driver.Change) error {
	for _, text := range change.Texts {
		for _, line := range outline.Lines(text) {
			if !change.Restore && action().MatchString(strings.ToLower(line.Text)) {
				return fmt.Errorf("line %d, '%s', is a command and not configuration", line.Number, line.Text)
			}
		}
	}
	return nil
}

func (c *conn) configureAll(ctx context.Context, texts []string) error {
	for _, text := range texts {
		for _, line := range outline.Lines(text) {
			if err := c.configure(ctx, line); err != nil {
				return err
			}
		}
	}
	return nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
