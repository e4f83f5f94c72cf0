package config

import (
	"natron/internal/value"
)

// Role is the kind of program that reads a configuration, and the name of its main file.
type Role string

// The roles.
const (
	Master Role = "master"
	Minion Role = "minion"
	Proxy  Role = "proxy"
)

// Defaults returns the settings of a role that has no configuration file.
func Defaults(role Role) *value.Dict {
	name := string(role)
	defaults := value.DictOf(
		"__role", name,
		"root_dir", "/",
		"cachedir", "/var/cache/salt/"+name,
		"pki_dir", "/etc/salt/pki/"+name,
		"sock_dir", "/var/run/salt/"+name,
		"data_dir", "/var/lib/natron/"+name,
		"log_file", "/var/log/salt/"+name,
		"log_level", "warning",
		"log_format", "text",
		"default_include", name+".d/*.conf",
		"user", "root",
		"hash_type", "sha256",
		"test", false,
	)
	for _, group := range []*value.Dict{treeDefaults(), outputDefaults()} {
		defaults.Update(group)
	}
	if role == Master {
		defaults.Update(masterDefaults())
	} else {
		defaults.Update(minionDefaults())
	}
	return defaults
}

func treeDefaults() *value.Dict {
	return value.DictOf(
		"file_roots", value.DictOf("base", value.ListOf("/srv/salt", "/srv/spm/salt")),
		"fileserver_backend", value.ListOf("roots"),
		"fileserver_followsymlinks", true,
		"fileserver_ignoresymlinks", false,
		"pillar_roots", value.DictOf("base", value.ListOf("/srv/pillar", "/srv/spm/pillar")),
		"pillar_source_merging_strategy", "smart",
		"pillar_merge_lists", false,
		"pillar_includes_override_sls", false,
		"pillar_raise_on_missing", false,
		"pillarenv", nil,
		"pillarenv_from_saltenv", false,
		"ext_pillar", value.ListOf(),
		"ext_pillar_first", false,
		"master_tops", value.DictOf(),
		"master_tops_first", false,
		"saltenv", nil,
		"lock_saltenv", false,
		"renderer", "jinja|yaml",
		"jinja_env", value.DictOf(),
		"jinja_sls_env", value.DictOf(),
		"jinja_lstrip_blocks", false,
		"jinja_trim_blocks", false,
		"state_top", "top.sls",
		"state_top_saltenv", nil,
		"top_file_merging_strategy", "merge",
		"env_order", value.ListOf(),
		"default_top", "base",
		"state_auto_order", true,
		"failhard", false,
		"strict_arguments", true,
		"nodegroups", value.DictOf(),
	)
}

func outputDefaults() *value.Dict {
	return value.DictOf(
		"color", true,
		"state_verbose", true,
		"state_output", "full",
		"state_output_diff", false,
		"state_output_profile", true,
		"state_output_pct", false,
		"state_compress_ids", false,
	)
}

func masterDefaults() *value.Dict {
	return value.DictOf(
		"interface", "0.0.0.0",
		"ret_port", 4506,
		"publish_port", 4505,
		"timeout", 5,
		"auto_accept", false,
		"max_pending_keys", 10_000,
		"keep_jobs_seconds", 86400,
		"keep_jobs_bytes", 10<<30,
		"max_return_bytes", 256<<20,
		"file_recv", false,
		"file_recv_max_size", 100,
		"gather_job_timeout", 10,
		"cluster_pool_port", 4520,
		"cli_summary", false,
		"token_expire", 43200,
		"external_auth", value.DictOf(),
		"publisher_acl", value.DictOf(),
		"publisher_acl_blacklist", value.DictOf(),
		"sudo_acl", false,
		"permissive_acl", false,
		"rest_cherrypy", value.DictOf(),
		"peer", value.DictOf(),
		"peer_run", value.DictOf(),
	)
}

func minionDefaults() *value.Dict {
	return value.DictOf(
		"master", "salt",
		"master_port", 4506,
		"master_type", "str",
		"master_finger", "",
		"file_client", "remote",
		"acceptance_wait_time", 10,
		"grains", value.DictOf(),
		"enable_fqdns_grains", true,
		"backup_mode", "",
		"minion_id_lowercase", false,
		"transport", "nats",
		"startup_states", "",
		"mine_enabled", true,
		"mine_interval", 60,
		"mine_functions", value.DictOf(),
		"schedule", value.DictOf(),
		"beacons", value.DictOf(),
		"shutdown_wait_seconds", 30,
	)
}
