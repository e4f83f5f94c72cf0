package apps

import (
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

func TestApache(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "a2enmod")
	each(t, "", "ls /etc/apache2/*-enabled", []contract.Row{
		{Function: "apache_module.enabled", Args: "name: rewrite", Verify: "test -L /etc/apache2/mods-enabled/rewrite.load"},
		{Function: "apache_module.disabled", Args: "name: rewrite", Verify: "! test -L /etc/apache2/mods-enabled/rewrite.load"},
		{Function: "apache_module.enabled", Args: "name: nosuch", Fails: "nosuch"},
		{Function: "apache_site.enabled", Args: "name: default-ssl", Verify: "test -L /etc/apache2/sites-enabled/default-ssl.conf"},
		{Function: "apache_site.disabled", Args: "name: default-ssl", Verify: "! test -L /etc/apache2/sites-enabled/default-ssl.conf"},
		{Function: "apache_conf.disabled", Args: "name: security", Verify: "! test -L /etc/apache2/conf-enabled/security.conf"},
		{Function: "apache_conf.enabled", Args: "name: security", Verify: "test -L /etc/apache2/conf-enabled/security.conf"},
	}...)
}

func TestPasswordFile(t *testing.T) {
	rig.NeedsProgram(t, "htpasswd")
	contract.Check(t, []contract.Row{
		{Function: "webutil.user_exists", Args: "name: ann, password: hunter2, htpasswd_file: $W/users", Secret: "hunter2", Verify: "htpasswd -vb users ann hunter2"},
		{Function: "webutil.user_absent", Args: "name: ann, htpasswd_file: $W/users", Setup: "htpasswd -cb users ann x", Verify: "! grep ann users"},
	})
}

func TestRsync(t *testing.T) {
	rig.NeedsProgram(t, "rsync")
	contract.Check(t, []contract.Row{{
		Function: "rsync.synchronized", Args: "name: $W/to, source: $W/from/, delete: True",
		Setup: "mkdir from to; touch from/new to/old", Verify: "test -e to/new; ! test -e to/old", Shows: "old",
	}})
}

func TestFormatting(t *testing.T) {
	rig.NeedsProgram(t, "mkfs.ext4")
	contract.Check(t, []contract.Row{
		{Function: "blockdev.formatted", Args: "name: $W/disk", Setup: "truncate -s 8M disk", Verify: "blkid -p disk | grep ext4"},
	})
}
