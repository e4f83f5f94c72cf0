package cli

import (
	"os"
	"os/user"
	"strconv"
	"strings"
)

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
