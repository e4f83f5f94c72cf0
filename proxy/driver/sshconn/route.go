package sshconn

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"natron/internal/system/files"
	"natron/proxy/driver"
)

// routeOf returns the jump hosts, and then the device.
func routeOf(ctx context.Context, settings driver.Settings) ([]driver.Login, error) {
	if settings.SSHConfig == "" {
		return append(slices.Clone(settings.Jumps), settings.Login), nil
	}
	ctx, cancel := context.WithTimeout(ctx, settings.ConnectTimeout)
	defer cancel()
	device, jumps, err := resolve(ctx, settings.SSHConfig, settings.Host, settings.Login)
	if err != nil {
		return nil, err
	}
	route := slices.Clone(settings.Jumps)
	for jump := range strings.FieldsFuncSeq(jumps, func(r rune) bool { return r == ',' }) {
		login, _, err := resolve(ctx, settings.SSHConfig, "ssh://"+jump, driver.Login{})
		if err != nil {
			return nil, err
		}
		route = append(route, login)
	}
	return append(route, device), nil
}

// resolve has OpenSSH read its own configuration file, and fills in what login leaves open.
func resolve(ctx context.Context, file, destination string, login driver.Login) (_ driver.Login, jumps string, err error) {
	printed, err := exec.CommandContext(ctx, "ssh", "-G", "-F", inHome(file), "--", destination).CombinedOutput()
	if err != nil {
		return login, "", fmt.Errorf("reading %s with ssh -G: %w: %s", file, err, printed)
	}
	for line := range strings.Lines(string(printed)) {
		switch key, setting, _ := strings.Cut(strings.TrimSpace(line), " "); key {
		case "hostname":
			login.Host = setting
		case "user":
			login.User = cmp.Or(login.User, setting)
		case "port":
			if port, _ := strconv.Atoi(setting); port != 22 {
				login.Port = cmp.Or(login.Port, port)
			}
		case "identityfile":
			if login.KeyFile == "" && login.Password == "" && files.IsFile(inHome(setting)) {
				login.KeyFile = inHome(setting)
			}
		case "proxyjump":
			jumps = setting
		case "proxycommand":
			return login, "", fmt.Errorf("%s: ProxyCommand is not supported; use ProxyJump", file)
		}
	}
	return login, jumps, nil
}

func inHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // without one, the file is not found
		return filepath.Join(home, rest)
	}
	return path
}
