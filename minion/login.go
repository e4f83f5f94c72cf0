package minion

import (
	"fmt"
	"os"
	"path/filepath"

	"natron/internal/config"
	"natron/internal/value"
	"natron/transport"
)

// Identity returns a minion's key, and makes one if it has none. A key that was put beforehand where
// Salt keeps its own is used if it is one of Natron's.
func Identity(settings *config.Config) (*transport.Identity, error) {
	seeded, _ := os.ReadFile(filepath.Join(settings.Text("pki_dir"), "minion.pem")) // most minions have none
	if identity, err := transport.ParseIdentity(seeded); err == nil {
		return identity, nil
	}
	return transport.LoadIdentity(settings.DataPath("minion.key"))
}

// PinFile returns where a minion keeps its master's public key.
func PinFile(settings *config.Config) string { return settings.DataPath("master.pub") }

// LoginOf returns how a minion with these settings and grains logs in.
func LoginOf(settings *config.Config, current *value.Dict) (transport.Login, error) {
	login := transport.Login{ID: settings.Text("id"), Finger: settings.Text("master_finger"), PinFile: PinFile(settings), Grains: map[string]string{}}
	for _, host := range settings.Strings("master") {
		login.Masters = append(login.Masters, transport.Address(host, settings.Int("master_port")))
	}
	if len(login.Masters) == 0 {
		return login, fmt.Errorf("%s: 'master' is empty", settings.Text("conf_file"))
	}
	for _, name := range settings.Strings("autosign_grains") {
		login.Grains[name] = current.Text(name)
	}
	if err := transport.CheckID(login.ID); err != nil {
		return login, err
	}
	if err := os.MkdirAll(settings.DataPath(), 0o700); err != nil {
		return login, err
	}
	var err error
	login.Identity, err = Identity(settings)
	return login, err
}
