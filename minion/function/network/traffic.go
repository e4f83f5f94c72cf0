package network

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

func ping(ctx context.Context, env *job.Env, a struct {
	Host    string      `arg:"host,required" doc:"The host's name or address."`
	Timeout value.Value `arg:"timeout" doc:"Seconds to wait for an answer."`
	Boolean bool        `arg:"return_boolean" doc:"Return whether it answered, in place of ping's output."`
}) (value.Value, error) {
	argv := []string{"ping", "-c", "4"}
	if value.Truth(a.Timeout) {
		argv = append(argv, "-W", value.Str(a.Timeout))
	}
	result, err := process.Command{Argv: append(argv, "--", a.Host), MergeOutput: true}.Run(ctx, env)
	if a.Boolean {
		return result.Code == 0, err
	}
	return strings.TrimSpace(result.Stdout), err
}

func neighbours(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	const unanswered = "0x0"
	text, err := os.ReadFile("/proc/net/arp")
	addresses := &value.Dict{}
	for line := range strings.Lines(string(text)) {
		if f := strings.Fields(line); len(f) == 6 && f[2] != unanswered {
			addresses.Set(f[3], f[0])
		}
	}
	return addresses, err
}

// socketRows returns the words of each line that ss prints.
func socketRows(ctx context.Context, env *job.Env, flags ...string) (rows [][]string, err error) {
	listing, err := process.Output(ctx, env, append([]string{"ss", "--no-header", "--numeric"}, flags...)...)
	for line := range strings.Lines(listing) {
		if words := strings.Fields(line); len(words) >= 4 {
			rows = append(rows, words)
		}
	}
	return rows, err
}

func sockets(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	rows, err := socketRows(ctx, env, "--tcp", "--udp", "--all", "--processes", "--extended")
	detail := regexp.MustCompile(`(users|uid|ino):(?:\(\(")?([^" ]+)`)
	all := &value.List{}
	for _, f := range rows {
		details := map[string]value.Value{"uid": 0, "ino": 0, "users": ""}
		for _, match := range detail.FindAllStringSubmatch(strings.Join(f[6:], " "), -1) {
			details[match[1]] = match[2]
		}
		socket := value.DictOf("proto", f[0], "recv-q", f[2], "send-q", f[3], "local-address", f[4], "remote-address", f[5],
			"user", details["uid"], "inode", details["ino"], "program", details["users"])
		if all.Append(socket); f[0] == "tcp" {
			socket.Set("state", strings.Replace(f[1], "ESTAB", "ESTABLISHED", 1))
		}
	}
	return all, err
}

func connections(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	rows, err := socketRows(ctx, env, "--tcp", "state", "established")
	all := value.NewDict(len(rows))
	for i, f := range rows {
		connection := &value.Dict{}
		for side, prefix := range []string{"local", "remote"} {
			end := f[2+side]
			colon := strings.LastIndexByte(end, ':')
			port, _ := strconv.Atoi(end[colon+1:])
			connection.Update(value.DictOf(prefix+"_addr", strings.Trim(end[:max(colon, 0)], "[]"), prefix+"_port", port))
		}
		all.Put(i, connection)
	}
	return all, err
}
