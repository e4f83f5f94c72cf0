package docker

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/system/process"
	"natron/internal/value"
)

// The json tags of these arguments are their names in the API. One that is left out when empty gets
// a default from the engine or the image, so it is compared only if it is given.

// plainConfig is the arguments that go into the API's Config as they are.
type plainConfig struct {
	Labels      assignments `arg:"labels|label" doc:"The container's labels."`
	User        string      `arg:"user" doc:"The user inside the container."`
	WorkingDir  string      `arg:"working_dir|workdir" doc:"The working folder."`
	Tty         bool        `arg:"tty" doc:"Give it a terminal."`
	OpenStdin   bool        `arg:"stdin_open|interactive" doc:"Keep its standard input open."`
	Domainname  string      `arg:"domainname" doc:"The container's domain."`
	Offline     bool        `arg:"network_disabled" json:"NetworkDisabled" doc:"Give it no network."`
	StopTimeout *int        `arg:"stop_timeout" doc:"Seconds that it gets to stop before it is killed."`
	Hostname    string      `arg:"hostname" json:",omitempty" doc:"The container's host name."`
	MacAddress  string      `arg:"mac_address" json:",omitempty" doc:"Its hardware address."`
	StopSignal  string      `arg:"stop_signal" json:",omitempty" doc:"The signal that stops it."`
}

// plainHost is the arguments that go into the API's HostConfig as they are.
type plainHost struct {
	Binds           binds         `arg:"binds" doc:"Mounts, as host:container[:options]."`
	VolumesFrom     program.Words `arg:"volumes_from" doc:"Containers whose volumes it shares."`
	VolumeDriver    string        `arg:"volume_driver" doc:"The driver of its volumes."`
	Tmpfs           assignments   `arg:"tmpfs" doc:"Folders to keep in memory, each with its mount options."`
	Devices         devices       `arg:"devices" doc:"Devices, as host[:container[:permissions]]."`
	ReadonlyRootfs  bool          `arg:"read_only" doc:"Make its root read-only."`
	StorageOpt      assignments   `arg:"storage_opt" doc:"Options of the storage driver."`
	NetworkMode     string        `arg:"network_mode" doc:"The network to join, or host or none."`
	PublishAllPorts bool          `arg:"publish_all_ports|publish_all" doc:"Publish every exposed port."`
	Links           couples       `arg:"links" doc:"Containers to link to, as name:alias."`
	ExtraHosts      couples       `arg:"extra_hosts" doc:"Entries for /etc/hosts, as name:address."`
	DNS             program.Words `arg:"dns" json:"Dns" doc:"Name servers."`
	DNSSearch       program.Words `arg:"dns_search" json:"DnsSearch" doc:"Domains to search."`
	DNSOptions      program.Words `arg:"dns_opt|dns_option" json:"DnsOptions" doc:"Options of the resolver."`
	Privileged      bool          `arg:"privileged" doc:"Give it every privilege."`
	CapAdd          program.Words `arg:"cap_add" doc:"Capabilities to add."`
	CapDrop         program.Words `arg:"cap_drop" doc:"Capabilities to drop."`
	GroupAdd        program.Words `arg:"group_add" doc:"Further groups of its user."`
	Sysctls         assignments   `arg:"sysctls|sysctl" doc:"Kernel parameters of its namespaces."`
	PidMode         string        `arg:"pid_mode" doc:"Whose process namespace it shares."`
	UsernsMode      string        `arg:"userns_mode|user_ns_mode" doc:"host leaves its users unmapped."`
	AutoRemove      bool          `arg:"auto_remove|rm" doc:"Remove it when it stops."`
	Init            *bool         `arg:"init" doc:"Run an init inside it."`
	Memory          size          `arg:"mem_limit|memory" doc:"Its memory, such as 512m."`
	Reservation     size          `arg:"mem_reservation" json:"MemoryReservation" doc:"Its memory when the machine is short of it."`
	Shares          int           `arg:"cpu_shares" json:"CpuShares" doc:"Its weight on the processors."`
	Period          int           `arg:"cpu_period" json:"CpuPeriod" doc:"The microseconds that cpu_quota is a part of."`
	Quota           int           `arg:"cpu_quota" json:"CpuQuota" doc:"Its microseconds of processor time in each period."`
	CpusetCpus      string        `arg:"cpuset_cpus|cpuset" doc:"The processors that it may use."`
	CpusetMems      string        `arg:"cpuset_mems" doc:"The memory nodes that it may use."`
	PidsLimit       *int          `arg:"pids_limit" doc:"How many processes it may have."`
	OomScoreAdj     int           `arg:"oom_score_adj" doc:"How readily it is killed when memory runs out."`
	BlkioWeight     int           `arg:"blkio_weight" doc:"Its weight on the disks."`
	CgroupParent    string        `arg:"cgroup_parent" doc:"The control group above its own."`
	OomKillDisable  bool          `arg:"oom_kill_disable" doc:"Never kill it when memory runs out."`
	Swappiness      *int          `arg:"mem_swappiness" json:"MemorySwappiness,omitempty" doc:"How readily its memory is swapped."`
	MemorySwap      size          `arg:"memswap_limit|memory_swap" json:",omitempty" doc:"Its memory and swap together."`
	ShmSize         size          `arg:"shm_size" json:",omitempty" doc:"The size of /dev/shm."`
	Ulimits         limits        `arg:"ulimits|ulimit" json:",omitempty" doc:"Limits, as name=soft[:hard]."`
	SecurityOpt     program.Words `arg:"security_opt|security_opts" json:",omitempty" doc:"Options of SELinux, AppArmor and seccomp."`
	IpcMode         string        `arg:"ipc_mode|ipc" json:",omitempty" doc:"Whose IPC namespace it shares."`
	Runtime         string        `arg:"runtime" json:",omitempty" doc:"The program that runs it."`
}

// settings are what a container is created with.
type settings struct {
	Command     value.Value       `arg:"command|cmd" doc:"The command, as text or a list."`
	Entrypoint  value.Value       `arg:"entrypoint" doc:"The entry point, as text or a list."`
	Environment program.Variables `arg:"environment|env" doc:"Environment variables."`
	Ports       program.Words     `arg:"ports|expose" doc:"Ports to expose."`
	Publish     publications      `arg:"port_bindings|publish" doc:"Ports to publish, as [[address:]host:]container[/udp]."`
	Volumes     program.Words     `arg:"volumes|volume" doc:"Folders that get a volume of their own."`
	Restart     string            `arg:"restart_policy|restart" doc:"Such as always or on-failure:5."`
	Health      *value.Dict       `arg:"healthcheck" doc:"The test, retries, and nanoseconds of interval, timeout and start_period."`
	LogDriver   string            `arg:"log_driver" doc:"The driver of its log."`
	LogOptions  assignments       `arg:"log_opt" doc:"The options of that driver."`
	Log         *value.Dict       `arg:"log_config" doc:"Both at once, as Type and Config."`
	plainConfig
	plainHost
	_ args.Ignored     `arg:"detach|client_timeout|validate_ip_addrs|ignore_collisions"`
	_ args.Unsupported `arg:"skip_translate|host_config|blkio_weight_device|device_read_bps|device_write_bps|device_read_iops|device_write_iops|lxc_conf|isolation|cpu_group"`
}

func argv(command value.Value) ([]string, error) {
	if text, ok := command.(string); ok {
		return process.Split(text)
	}
	return value.Strings(command), nil
}

// asDict returns what the API would read. Its argument holds only text, numbers and their collections.
func asDict(o any) *value.Dict {
	text, _ := json.Marshal(o)
	parsed, _ := value.ParseJSON(text)
	dict, _ := parsed.(*value.Dict)
	return dict
}

// set returns names in the form that the API has for a set.
func set(names []string) object {
	all := object{}
	for _, name := range names {
		all[name] = object{}
	}
	return all
}

// translate returns the API's Config and HostConfig.
func (s settings) translate() (config, host *value.Dict, err error) {
	command, badCommand := argv(s.Command)
	entrypoint, badEntrypoint := argv(s.Entrypoint)
	published, badBinding := bindings(s.Publish)
	exposed, badPort := bindings(slices.Concat([]string(s.Publish), s.Ports))
	policy, count, _ := strings.Cut(s.Restart, ":")
	retries, _ := strconv.Atoi(count)
	config, host = asDict(s.plainConfig), asDict(s.plainHost)
	config.Update(asDict(object{"Cmd": command, "Entrypoint": entrypoint, "Env": s.Environment, "ExposedPorts": set(slices.Collect(maps.Keys(exposed)))}))
	host.Update(asDict(object{"PortBindings": published,
		"RestartPolicy": object{"Name": cmp.Or(map[string]string{"False": "no"}[policy], policy, "no"), "MaximumRetryCount": retries}}))
	if len(s.Volumes) > 0 {
		config.Set("Volumes", asDict(set(s.Volumes)))
	}
	if s.Health != nil {
		config.Set("Healthcheck", healthCheck(s.Health))
	}
	if log := s.logging(); log != nil {
		host.Set("LogConfig", log)
	}
	return config, host, cmp.Or(badCommand, badEntrypoint, badBinding, badPort)
}

func healthCheck(given *value.Dict) *value.Dict {
	check := &value.Dict{}
	for key, setting := range given.Named() {
		if text, ok := setting.(string); ok && strings.EqualFold(key, "test") {
			setting = value.ListOf("CMD-SHELL", text)
		}
		name := ""
		for word := range strings.FieldsFuncSeq(key, func(r rune) bool { return r == '_' }) {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
		if value.Truth(setting) { // the engine leaves out a zero
			check.Set(name, setting)
		}
	}
	return check
}

// logging returns the API's LogConfig, or nil. Without a Type, the engine takes its default driver.
func (s settings) logging() *value.Dict {
	driver, options := cmp.Or(s.Log.Text("Type"), s.Log.Text("type"), s.LogDriver), s.LogOptions
	if given := cmp.Or(s.Log.Dict("Config"), s.Log.Dict("config")); given != nil {
		options = pairs(entries(given, "="))
	}
	log := &value.Dict{}
	if driver != "" {
		log.Set("Type", driver)
	}
	if len(options) > 0 {
		log.Set("Config", asDict(options))
	}
	if log.Len() == 0 {
		return nil
	}
	return log
}
