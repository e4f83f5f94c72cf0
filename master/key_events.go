package master

import (
	"natron/internal/value"
	"natron/master/keys"
)

func (m *Master) keyChanged(id string, old, now keys.Record) {
	if revoked := old.KeyIn(keys.Accepted); revoked != "" && revoked != now.KeyIn(keys.Accepted) {
		m.broker.Disconnect(id)
		if term := m.term.Load(); term != nil {
			term.forget(id)
		}
	}
	if term := m.term.Load(); term != nil && old.State == keys.Pending && now.State == keys.Accepted && term.Fleet.Instance(id) == "" {
		term.expect(id)
	}
	act := map[keys.State]string{keys.Accepted: "accept", keys.Pending: "pend", keys.Rejected: "reject", "": "delete"}[now.State]
	if now.Denied != "" && now.Denied != old.Denied {
		act = "denied"
		m.Log.Warn("a known minion id came with another key, and was denied", "minion", id)
	} else if now.State == old.State && now.Key == old.Key {
		return
	}
	m.Log.Info("a key changed", "minion", id, "act", act)
	for _, tag := range []string{"salt/auth", "salt/key"} {
		if tag == "salt/auth" && act == "delete" || tag == "salt/key" && (act == "pend" || act == "denied") {
			continue
		}
		m.Events.Fire(tag, func() *value.Dict {
			return value.DictOf("id", id, "act", act, "result", act != "denied", "pub", string(now.Key))
		})
	}
}
