package apps

import (
	"testing"

	"natron/integration/contract"
	"natron/integration/rig"
)

func TestSupervisord(t *testing.T) {
	rig.NeedsRoot(t)
	rig.NeedsProgram(t, "supervisord")
	shell(t, "supervisord -c /etc/supervisor/supervisord.conf; until supervisorctl pid; do sleep 0.1; done")
	defer shell(t, "supervisorctl shutdown")
	program := func(name, settings string) string {
		return `printf '[program:` + name + `]\n` + settings + `\n' >/etc/supervisor/conf.d/` + name + ".conf"
	}
	const pair = `numprocs=2\nprocess_name=%%(process_num)s\n`
	each(t, "", "pgrep -af '^sleep 300' || true", []contract.Row{
		{Function: "supervisord.running", Args: "name: 'web:'", Setup: program("web", pair+"command=sleep 3001"), Verify: "pgrep -cf '^sleep 3001' | grep 2"},
		{Function: "supervisord.dead", Args: "name: 'web:1'", Verify: "pgrep -cf '^sleep 3001' | grep 1"},
		{Function: "supervisord.running", Args: "name: 'web:*'", Verify: "pgrep -cf '^sleep 3001' | grep 2"},
		{Function: "supervisord.running", Args: "name: 'web:', update: True", Setup: program("web", pair+"command=sleep 3002"), Verify: "pgrep -f '^sleep 3002'"},
		{Function: "supervisord.running", Args: "name: idle", Setup: program("idle", `command=sleep 3003\nautostart=false`), Verify: "pgrep -f '^sleep 3003'"},
		{Function: "supervisord.running", Args: "name: nosuch", Fails: "no such"},
		{Function: "supervisord.running", Args: "name: broken", Setup: program("broken", "command=false"), Fails: "broken"},
	}...)
	_, call := caller(t, "")
	call(0, "idle: stopped", "supervisord.stop", "idle")
	call(0, `"state": "STOPPED"`, "supervisord.status", "idle")
	call(0, "idle: started", "supervisord.start", "idle")
	call(1, "no such process", "supervisord.restart", "nosuch")
}
