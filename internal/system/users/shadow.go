package users

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Aging is one of the numbers in /etc/shadow.
type Aging struct {
	Argument string // its name in user.present
	Key      string // its name in shadow.info
	Flag     string // chage's option
}

// Agings returns the numbers in the order of the file.
func Agings() []Aging {
	return []Aging{
		{"date", "lstchg", "-d"}, {"mindays", "min", "-m"}, {"maxdays", "max", "-M"},
		{"warndays", "warn", "-W"}, {"inactdays", "inact", "-I"}, {"expire", "expire", "-E"},
	}
}

// Shadow describes a user's password as shadow.info does: with empty texts if there is no entry.
func (r Root) Shadow(name string) (*value.Dict, error) {
	text, err := r.ShadowText()
	info := value.DictOf("name", "", "passwd", "")
	for _, aging := range Agings() {
		info.Set(aging.Key, "")
	}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, name+":") {
			continue
		}
		fields := strings.Split(line+":::::::", ":")
		info.Update(value.DictOf("name", name, "passwd", strings.TrimSpace(fields[1])))
		for i, aging := range Agings() {
			number, err := strconv.Atoi(fields[2+i])
			if err != nil {
				number = -1
			}
			info.Set(aging.Key, number)
		}
		break
	}
	return info, err
}

// SetHash sets a user's password hash, which never appears on a command line.
func (r Root) SetHash(ctx context.Context, env *job.Env, name, hash string) error {
	if strings.ContainsAny(name+hash, ":\r\n") {
		return errors.New("A password hash cannot hold a colon or a line break")
	}
	_, err := process.Command{Argv: r.command("chpasswd", "-e"), Stdin: strings.NewReader(name + ":" + hash + "\n")}.Output(ctx, env)
	return err
}
