package cli

import (
	"testing"

	"natron/internal/value"
)

// FuzzTables checks that whatever a device prints gives tables that can be sent to the master.
func FuzzTables(f *testing.F) {
	f.Add("Gi1 is up\n 1 0000.5e00.53aa static Gi1 192.0.2.1/24 --> x\nLocal Intf: a\nChassis id: b\nBGP neighbor is ::1, remote AS 1.2\n")
	s := scanner{}
	f.Fuzz(func(t *testing.T, output string) {
		tables := value.ListOf(s.interfaces(output), s.neighbors(output), s.peers(output), s.seconds(output), junosNeighbors(output),
			arpTable(output), macTable(output), listedAddresses(output), configuredAddresses(output))
		if _, err := value.Encode(tables); err != nil {
			t.Fatal(err)
		}
	})
}
