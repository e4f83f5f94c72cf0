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
}

func (f *operatorFlags) add(command *cobra.Command) {
	f.common.add(command)
	f.output.add(command)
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
	return &session{settings: settings, printer: printer,
		operator: transport.Operator{Socket: master.SocketPath(settings), User: operatorName()}}, err
}

// run calls a runner function. Emitted, which may be nil, gets what it sends before its result.
func (s *session) run(ctx context.Context, function string, call args.Call, emitted func(value.Value) error) (job.Outcome, error) {
	arguments, err := value.Encode(call.List())
	if err != nil {
		return job.Outcome{}, err
	}
	var outcome job.Outcome
	step := transport.Step{Function: function, Arguments: arguments}
	err = transport.Send(ctx, s.operator, master.CommandRun, step, func(reply master.RunReply) error {
		if reply.Outcome != nil {
			outcome = reply.Outcome.Decode()
			return nil
		}
		part, err := reply.Emitted.Decode()
		if err != nil || emitted == nil {
			return err
		}
		return emitted(part)
	})
	return outcome, err
}

// query is run for a function whose failure is the command's.
func (s *session) query(ctx context.Context, function string, call args.Call) (value.Value, error) {
	outcome, err := s.run(ctx, function, call, nil)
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
