package cli

import (
	"github.com/spf13/pflag"

	"natron/internal/args"
	"natron/internal/value"
)

// settingFlag is a flag of salt-ssh that stands for a setting. The type of zero is the flag's.
type settingFlag struct {
	name, short, setting string
	zero                 any
	usage                string
}

func sshSettingFlags() []settingFlag {
	return []settingFlag{
		{"roster", "", "roster", "", "the `kind` of roster; there is only flat"},
		{"roster-file", "", "roster_file", "", "the roster's `file` (default roster, in the configuration folder)"},
		{"max-procs", "", "ssh_max_procs", 0, "work on this `many` hosts at a time (default 25)"},
		{"timeout", "", "ssh_timeout", 0, "the `seconds` that a host may be silent (default 60)"},
		{"wipe", "w", "ssh_wipe", false, "remove the program and its folder from the host afterwards"},
		{"rand-thin-dir", "W", "ssh_wipe", false, "the same as --wipe"},
		{"regen-thin", "t", "regen_thin", false, "upload the program even if the host has it"},
		{"user", "", "ssh_user", "", "the `user` to log in as (default root)"},
		{"priv", "", "ssh_priv", "", "the private key's `file`"},
		{"priv-passwd", "", "ssh_priv_passwd", "", "the private key's `passphrase`"},
		{"passwd", "", "ssh_passwd", "", "the `password` for the login and for sudo"},
		{"key-deploy", "", "ssh_key_deploy", false, "add the public key to the login's authorized_keys"},
		{"identities-only", "", "ssh_identities_only", false, "offer none of the agent's other keys"},
		{"sudo", "", "ssh_sudo", false, "run the function through sudo"},
		{"ignore-host-keys", "i", "ignore_host_keys", false, "accept unknown and changed host keys"},
		{"no-host-keys", "", "no_host_keys", false, "accept any host key, and record none"},
		{"remote-port-forwards", "", "ssh_remote_port_forwards", "", "`forwards` for ssh -R, with commas between them"},
		{"ssh-option", "", "ssh_options", []string{}, "an `option` for ssh -o; may be repeated"},
	}
}

func addSSHSettingFlags(flags *pflag.FlagSet) {
	for _, flag := range sshSettingFlags() {
		switch flag.zero.(type) {
		case bool:
			flags.BoolP(flag.name, flag.short, false, flag.usage)
		case int:
			flags.IntP(flag.name, flag.short, 0, flag.usage)
		case string:
			flags.StringP(flag.name, flag.short, "", flag.usage)
		default:
			flags.StringArrayP(flag.name, flag.short, nil, flag.usage)
		}
	}
	acceptForSalt(flags, "extra-filerefs=", "min-extra-modules=", "thin-extra-modules=", "python2-bin=", "python3-bin=", "refresh", "refresh-cache")
}

// sshFlagSettings returns the settings of the flags that were given.
func sshFlagSettings(flags *pflag.FlagSet) *value.Dict {
	settings := &value.Dict{}
	for _, flag := range sshSettingFlags() {
		if !flags.Changed(flag.name) {
			continue
		}
		switch given := flags.Lookup(flag.name).Value; flag.zero.(type) {
		case string:
			settings.Set(flag.setting, given.String())
		case []string:
			settings.Set(flag.setting, value.ListFrom(given.(pflag.SliceValue).GetSlice()))
		default:
			settings.Set(flag.setting, args.ParseWord(given.String()))
		}
	}
	return settings
}
