package device

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fxamacker/cbor/v2"

	"natron/internal/system/files"
	"natron/proxy/driver"
)

const (
	recordVersion = 1
	maxSettled    = 64
)

// record is what must outlive the proxy.
type record struct {
	Version int
	// Pending is the change that will be taken back unless it is confirmed.
	Pending *pending
	// Previous is the configuration before the last change, for Rollback.
	Previous *[]byte
	// Settled are the fingerprints of changes that are known to do nothing to a configuration,
	// though a comparison of the texts says otherwise.
	Settled [][sha256.Size]byte
}

type pending struct {
	ID, JID  string
	Before   []byte
	Due      time.Time
	ByDevice bool // the device's own timer runs
	Partial  bool // it has not been seen to succeed
}

func (d *Device) recordFile() string { return filepath.Join(d.folder, "changes") }

func (d *Device) load() error {
	data, err := os.ReadFile(d.recordFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = cbor.Unmarshal(data, &d.record)
	}
	if err == nil && d.record.Version != recordVersion {
		err = fmt.Errorf("its version is %d, and this release reads %d", d.record.Version, recordVersion)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.recordFile(), err)
	}
	d.schedule()
	return nil
}

// save puts the record on disk, and sets the timer by it.
func (d *Device) save() error {
	defer d.schedule()
	if d.wanted.Load().Driver == "dummy" { // its configuration ends with the process
		return nil
	}
	d.record.Version = recordVersion
	data, err := cbor.Marshal(d.record)
	if err != nil {
		return err
	}
	return files.WriteAtomic(d.recordFile(), data, 0o600)
}

func (d *Device) schedule() {
	var due *time.Time
	if d.record.Pending != nil {
		due = new(d.record.Pending.Due)
	}
	d.due.Store(due)
	d.wake()
}

// wake has Tend look at the timer afresh.
func (d *Device) wake() {
	select {
	case d.nudge <- struct{}{}:
	default:
	}
}

func fingerprint(running string, change driver.Change) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%t %q %s", change.Replace, change.Texts, running))
}
