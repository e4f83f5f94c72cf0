// Package server holds the states that change a whole machine to the contract, in a throwaway root.
package server

import (
	"os"
	"path/filepath"
	"testing"

	"natron/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// standIn puts a shell script first on the path.
func standIn(t *testing.T, name, script string) (folder string) {
	folder = t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\ncd "+folder+"\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	return folder
}
