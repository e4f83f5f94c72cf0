package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"natron/internal/system/files"
	"natron/master"
	"natron/transport"
)

// loginFlags choose external_auth in place of the caller's own account.
type loginFlags struct {
	method, name, password string
	keep                   bool
}

func (f *loginFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.method, "auth", shortIfFree(flags, "a"), "", "log in by this `method` of external_auth: file, ldap or pam")
	flags.StringVar(&f.name, "username", "", "the `name` to log in with")
	flags.StringVar(&f.password, "password", "", "the `password`, which other users can then see; by default it is asked for")
	flags.BoolVarP(&f.keep, "make-token", "T", false, "stay logged in, with a token in ~/.natron_token")
}

func (f *loginFlags) apply(operator *transport.Operator) (err error) {
	tokenFile := filepath.Join(os.Getenv("HOME"), ".natron_token")
	if f.method == "" {
		if token, err := os.ReadFile(tokenFile); err == nil && os.Geteuid() != 0 {
			operator.Login = map[string]string{"token": string(token)}
		}
		return nil
	}
	if f.name == "" {
		fmt.Fprint(os.Stderr, "username: ")
		if _, err := fmt.Scanln(&f.name); err != nil {
			return fmt.Errorf("reading the name: %w", err)
		}
	}
	if f.password == "" {
		if f.password, err = askPassword("password: "); err != nil {
			return err
		}
	}
	operator.Login = map[string]string{"eauth": f.method, "username": f.name, "password": f.password}
	if !f.keep {
		return nil
	}
	granted, err := master.Client{Operator: *operator}.LogIn(context.Background())
	if err != nil {
		return err
	}
	return files.WriteAtomic(tokenFile, []byte(granted.Text("token")), 0o600)
}

func askPassword(prompt string) (string, error) {
	fmt.Fprint(os.Stderr, prompt)
	typed, err := term.ReadPassword(int(os.Stdin.Fd()))
	fmt.Fprintln(os.Stderr)
	if err != nil {
		return "", fmt.Errorf("asking for a password needs a terminal: %w", err)
	}
	return string(typed), nil
}
