package config

// honoured are the settings that Natron reads, beyond those that have a default. A * ends a prefix.
const honoured = `allow_undefined append_domain autoreject_file autosign_file autosign_grains autosign_grains_dir ca_bundle
cluster_peers cmd_blacklist_glob cmd_safe cmd_whitelist_glob conf_file config_dir decrypt_pillar decrypt_pillar_default decrypt_pillar_delimiter
disabled_requisites environment event_return
event_return_blacklist event_return_whitelist exclude_ext_pillar ext_job_cache ext_pillar_timeout file_ignore_glob
file_ignore_regex git_pillar_* gitfs_* global_state_conditions gpg_keydir grains_blacklist grains_deep_merge
http_connect_timeout http_request_timeout id ignore_host_keys include known_hosts_file no_host_keys roster thin_dir keep_jobs local master_job_cache metrics_listen minion_id_remove_domain
natron netapi_enable_clients no_proxy no_return_event obfuscate_templates output output_indent pillar_opts providers proxy
proxy_host proxy_password proxy_port proxy_username reactor regen_thin renderer_blacklist renderer_whitelist roster_defaults roster_file show_jid sls_list ssh_*
state_data state_events state_output_exclude state_output_terse state_queue state_tabular top_file vault
autoload_dynamic_modules clean_dynamic_modules extension_modules extmod_blacklist extmod_whitelist python_executable
grains_dirs module_dirs pillar_dirs returner_dirs runner_dirs states_dirs utils_dirs`

// meaningless are Salt's settings that tune machinery that Natron does not have, choose what Natron
// always does, or only allow what it never does.
const meaningless = `*_niceness acceptance_wait_time_max add_proxymodule_to_opts allow_minion_key_revoke always_verify_signature
api_logfile api_pidfile archive_jobs auth_events auth_mode auth_safemode auth_timeout auth_tries autosign_timeout azurefs_*
beacons_before_connect bootstrap_delay cache cache_jobs cache_sreqs client_acl_verify cluster_id cluster_mode
cluster_pki_dir con_cache cython_enable decrypt_pillar_renderers detect_remote_minions drop_messages_signature_fail dummy_pub eauth_tokens enable_gpu_grains
enable_legacy_startup_events enable_lspci enable_zip_modules enforce_mine_cache event_match_type event_return_queue*
features file_buffer_size fileserver_interval fileserver_verify_config gpg_cache*
gpg_decrypt_must_succeed grains_cache grains_cache_expiration hash_type hgfs_* ipc_* ipv6 job_cache_store_endtime keep_acl_in_token key_cache
key_logfile keysize log_datefmt* log_fmt_* log_granular_levels log_level_logfile log_rotate_* loop_interval maintenance_interval
master_alive_interval master_failback* master_pubkey_signature master_roots master_shuffle master_sign_* master_stats* master_tries
master_uri_format master_use_pubkey_signature max_event_size max_open_files memcache_* min_extra_mods mine_return_job
minion_data_cache_events minion_id_caching minion_jid_queue_hwm minion_restart_command minion_sign_messages minionfs_* multifunc_ordered
multiprocessing netapi_allow_raw_shell on_demand_ext_pillar optimization_order pass_* password permissive_pki_access pidfile pillar_cache*
pillar_safe_render_error pillar_version ping_interval ping_on_rotate presence_events preserve_minion_cache proxy_always_alive proxy_keep_alive*
proxy_merge_* proxy_deep_merge_pillar_in_opts proxy_mines_pillar pub_hwm pub_ret publish_port publish_session queue_dirs random_master random_reauth_delay
random_startup_delay reactor_* recon_* rejected_retry remote_minions_port require_minion_sign_messages
resolve_dns_fallback rest_timeout restart_on_error retry_dns* return_retry_* roots_update_interval rotate_aes_key runner_returns
s3fs_* salt_cp_chunk_size scheduler_before_connect search serial show_timeout sign_pub_messages snapper_states_config sock_dir sock_pool_size
source_publish_port sqlite_queue_dir state_aggregate svnfs_* syndic_* tcp_* thin_extra_mods thorium*
token_expire_user_override transport unique_jid update_* use_superseded username verify_env winrepo_* worker_threads zmq_*`

// refusals returns, for each of Salt's settings that Natron cannot honour, what to do instead. They are
// refused when they turn something on, or with a leading ! when they turn it off.
func refusals() [][2]string {
	const remove = "Natron has no such feature"
	return [][2]string{
		{"open_mode", "use auto_accept, which still denies a second key for an id"},
		{"verify_master_pubkey_sign", "set master_finger to the fingerprint that salt-key -f master.pub prints"},
		{"key_pass signing_key_pass", "the master's key is protected by its file's mode alone"},
		{"ssl fips_mode", "all traffic is TLS 1.3 with Natron's own keys"},
		{"syndic_master order_masters", "run three masters as a cluster"},
		{"sudo_user", "run the minion as that user"},
		{"disable_modules whitelist_modules disable_returners", "limit who may call what with publisher_acl or external_auth"},
		{"render_dirs outputter_dirs", "Natron runs no renderers or outputters of a site's own"},
		{"client_acl client_acl_blacklist", "write publisher_acl"},
		{"rest_tornado rest_wsgi", "write rest_cherrypy"},
		{"return", "use master_job_cache on the master"},
		{"grains_refresh_every grains_refresh_pre_exec", "schedule saltutil.refresh_grains"},
		{"max_minions", "max_pending_keys bounds the keys that wait, and nothing bounds the accepted ones"},
		{"!job_cache !minion_data_cache", "jobs and grains are always stored; keep_jobs_seconds bounds how long jobs are"},
		{"append_minionid_config_dirs discovery django_auth_path django_auth_settings eauth_acl_module enable_ssh_minions engines http_max_body id_function " +
			"modules_max_memory pass_to_ext_pillars process_count_max range_server server_id_use_crc snapper_states source_address " +
			"source_interface_name source_ret_port start_event_grains use_master_when_local", remove},
	}
}
