package cli

import (
	"context"
	"errors"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/transport"
)

// operatorFlags are those of the commands that talk to the master on this machine.
type operatorFlags struct {
	common commonFlags
	output outputFlags
	login  loginFlags
}

func (f *operatorFlags) add(command *cobra.Command) {
	f.common.add(command)
	f.output.add(command)
	f.login.add(command)
}

// session is an operator's command, set up.
type session struct {
	settings *config.Config
	operator transport.Operator
	printer  *output.Printer
}

func (f *operatorFlags) open(program string) (*session, error) {
	favourSpeedOverMemory()
	settings, err := f.common.load(config.Master, program, nil)
	if err != nil {
		return nil, err
	}
	printer, err := f.output.printer(settings)
	if err != nil {
		return nil, err
	}
	s := &session{settings: settings, printer: printer, operator: transport.Operator{Socket: master.SocketPath(settings), User: operatorName()}}
	return s, f.login.apply(&s.operator)
}

func (s *session) client() master.Client { return master.Client{Operator: s.operator} }

// query calls a runner function whose failure is the command's.
func (s *session) query(ctx context.Context, function string, call args.Call) (value.Value, error) {
	outcome, err := s.client().Run(ctx, job.Step{Function: function, Call: call}, nil)
	if err == nil && outcome.Status != job.Succeeded {
		err = errors.New(value.Str(outcome.Value))
	}
	return outcome.Value, err
}

// operatorName says who starts a job, in Salt's spelling: sudo_NAME for someone behind sudo.
func operatorName() string {
	if behindSudo := os.Getenv("SUDO_USER"); behindSudo != "" {
		return "sudo_" + behindSudo
	}
	if os.Getuid() == 0 {
		return "root"
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return strconv.Itoa(os.Getuid())
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}
