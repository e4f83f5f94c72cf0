package docker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/module/plans"
)

// settings are what a container is created with.
type settings struct {
	Command     value.Value       `arg:"command|cmd" doc:"The command, as text or a list."`
	Entrypoint  value.Value       `arg:"entrypoint" doc:"The entry point, as text or a list."`
	Environment program.Variables `arg:"environment|env" doc:"Environment variables."`
	Labels      program.Variables `arg:"labels" doc:"The container's labels."`
	User        string            `arg:"user" doc:"The user inside the container."`
	WorkingDir  string            `arg:"working_dir" doc:"The working folder."`
	Hostname    string            `arg:"hostname" doc:"The container's host name."`
	TTY         bool              `arg:"tty" doc:"Give it a terminal."`
	Interactive bool              `arg:"stdin_open|interactive" doc:"Keep its standard input open."`
	Binds       program.Words     `arg:"binds" doc:"Mounts, as host:container[:options]."`
	Ports       program.Words     `arg:"ports" doc:"Ports to expose."`
	Publish     program.Words     `arg:"port_bindings|publish" doc:"Ports to publish, as [[address:]host:]container[/udp]."`
	Restart     string            `arg:"restart_policy|restart" doc:"Such as always or on-failure:5."`
	Network     string            `arg:"network_mode" doc:"The network to join, or host or none."`
	Privileged  bool              `arg:"privileged" doc:"Give it every privilege."`
	ReadOnly    bool              `arg:"read_only" doc:"Make its root read-only."`
	CapAdd      program.Words     `arg:"cap_add" doc:"Capabilities to add."`
	CapDrop     program.Words     `arg:"cap_drop" doc:"Capabilities to drop."`
	DNS         program.Words     `arg:"dns" doc:"Name servers."`
	ExtraHosts  program.Words     `arg:"extra_hosts" doc:"Entries for /etc/hosts, as name:address."`
	VolumesFrom program.Words     `arg:"volumes_from" doc:"Containers whose volumes it shares."`
	_           args.Ignored      `arg:"detach|client_timeout|validate_ip_addrs"`
	_           args.Unsupported  `arg:"networks|links|volumes|volume_driver|devices|tmpfs|ulimits|sysctls|security_opt|group_add|auto_remove|rm|init|log_config|log_driver|log_opt|healthcheck|mem_limit|memory|memswap_limit|mem_swappiness|shm_size|cpu_shares|cpu_period|cpu_quota|cpuset_cpus|cpuset_mems|pids_limit|pid_mode|ipc_mode|userns_mode|dns_search|dns_opt|domainname|mac_address|network_disabled|publish_all_ports|publish_all|stop_signal|stop_timeout|storage_opt|oom_kill_disable|oom_score_adj|blkio_weight|cgroup_parent|runtime|skip_translate|ignore_collisions"`
}

func pairs(settings []string) map[string]string {
	all := map[string]string{}
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		all[name] = text
	}
	return all
}

func argv(command value.Value) ([]string, error) {
	if text, ok := command.(string); ok {
		return process.Split(text)
	}
	return value.Strings(command), nil
}

func (s settings) ports() (exposed object, bindings map[string][]object, err error) {
	exposed, bindings = object{}, map[string][]object{}
	for i, item := range slices.Concat(s.Publish, s.Ports) {
		parts := strings.Split("::"+item, ":")
		last := len(parts) - 1
		number, protocol, _ := strings.Cut(parts[last], "/")
		if _, err := strconv.ParseUint(number, 10, 16); err != nil {
			return nil, nil, fmt.Errorf("'%s' does not end in a single port", item)
		}
		port := number + "/" + cmp.Or(protocol, "tcp")
		if exposed[port] = (object{}); i < len(s.Publish) {
			address := strings.Trim(strings.TrimLeft(strings.Join(parts[:last-1], ":"), ":"), "[]")
			bindings[port] = append(bindings[port], object{"HostIp": address, "HostPort": parts[last-1]})
		}
	}
	return exposed, bindings, nil
}

// translate returns the API's Config and HostConfig.
func (s settings) translate() (config, host object, err error) {
	command, badCommand := argv(s.Command)
	entrypoint, badEntrypoint := argv(s.Entrypoint)
	exposed, bindings, err := s.ports()
	policy, count, _ := strings.Cut(s.Restart, ":")
	retries, _ := strconv.Atoi(count)
	config = object{"Cmd": command, "Entrypoint": entrypoint, "Env": s.Environment, "Labels": pairs(s.Labels), "User": s.User,
		"WorkingDir": s.WorkingDir, "Hostname": s.Hostname, "Tty": s.TTY, "OpenStdin": s.Interactive, "ExposedPorts": exposed}
	host = object{"Binds": s.Binds, "PortBindings": bindings, "NetworkMode": s.Network, "Privileged": s.Privileged, "ReadonlyRootfs": s.ReadOnly,
		"RestartPolicy": object{"Name": cmp.Or(map[string]string{"False": "no"}[policy], policy, "no"), "MaximumRetryCount": retries},
		"CapAdd":        s.CapAdd, "CapDrop": s.CapDrop, "Dns": s.DNS, "ExtraHosts": s.ExtraHosts, "VolumesFrom": s.VolumesFrom}
	return config, host, cmp.Or(badCommand, badEntrypoint, err)
}

func asDict(o object) *value.Dict {
	text, _ := json.Marshal(o)
	parsed, _ := value.ParseJSON(text)
	dict, _ := parsed.(*value.Dict)
	return dict
}

// withImage returns the Config that the engine makes of the given one and the image's.
func withImage(given, image *value.Dict) *value.Dict {
	full := given.Copy()
	for _, key := range []string{"Cmd", "Entrypoint", "User", "WorkingDir"} {
		if !value.Truth(given.Get(key)) && (key != "Cmd" || !value.Truth(given.Get("Entrypoint"))) {
			full.Set(key, image.Get(key))
		}
	}
	for _, key := range []string{"Labels", "ExposedPorts"} {
		merged := image.Dict(key).Clone()
		merged.Update(given.Dict(key))
		full.Set(key, merged)
	}
	full.Set("Env", value.ListFrom(append(value.Strings(image.Get("Env")), value.Strings(given.Get("Env"))...)))
	if given.Text("Hostname") == "" {
		full.Delete("Hostname")
	}
	return full
}

// canonical returns a setting in the one form that all the engine's spellings of it share.
func canonical(key string, setting value.Value) value.Value {
	switch policy, _ := setting.(*value.Dict); {
	case key == "RestartPolicy":
		return cmp.Or(policy.Text("Name"), "no") + ":" + cmp.Or(policy.Text("MaximumRetryCount"), "0")
	case !value.Truth(setting), key == "NetworkMode" && (setting == "default" || setting == "bridge"):
		return nil
	case key == "Env":
		return fmt.Sprintf("%q", pairs(value.Strings(setting)))
	case key == "CapAdd" || key == "CapDrop" || key == "Binds":
		items := value.Strings(setting)
		for i, item := range items {
			items[i] = strings.TrimSuffix(strings.TrimPrefix(item, "CAP_"), ":rw")
		}
		slices.Sort(items)
		return value.ListFrom(items)
	}
	return setting
}

// differences returns the old and new value of each setting that differs. Variables often hold
// secrets, so their values are not shown.
func differences(held, wanted *value.Dict) *value.Dict {
	changes := &value.Dict{}
	for key, setting := range wanted.Named() {
		if value.Equal(canonical(key, held.Get(key)), canonical(key, setting)) {
			continue
		} else if key == "Env" {
			changes.Set(key, plans.OldNew(job.Masked, job.Masked))
		} else {
			changes.Set(key, plans.OldNew(held.Get(key), setting))
		}
	}
	return changes
}
