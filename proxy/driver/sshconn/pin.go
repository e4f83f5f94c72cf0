package sshconn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"natron/internal/system/files"
)

// pin makes config accept only the key with the fingerprint or, without one, the key first seen at the address.
func pin(config *ssh.ClientConfig, file, address, fingerprint string) error {
	known, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	pinned, err := pinnedKey(known, address)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if pinned != nil && fingerprint == "" {
		preferType(config.HostKeyAlgorithms, pinned.Type())
	}
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		switch got := ssh.FingerprintSHA256(key); {
		case fingerprint != "" && got != fingerprint:
			return fmt.Errorf("its %s host key is %s, and host_key asks for %s", key.Type(), got, fingerprint)
		case fingerprint != "":
		case pinned == nil:
			if err := files.WriteAtomic(file, fmt.Appendln(known, knownhosts.Line([]string{address}, key)), 0o600); err != nil {
				return err
			}
			pinned = key // a long session exchanges keys again
		case !bytes.Equal(pinned.Marshal(), key.Marshal()):
			return fmt.Errorf("its host key has changed to %s; if the device was replaced, remove its line from %s", got, file)
		}
		return nil
	}
	return nil
}

func pinnedKey(known []byte, address string) (ssh.PublicKey, error) {
	for {
		_, hosts, key, _, rest, err := ssh.ParseKnownHosts(known)
		if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil || slices.Contains(hosts, knownhosts.Normalize(address)) {
			return key, err
		}
		known = rest
	}
}

// preferType puts the algorithms of a key type first, so that a device that gains a key still shows the pinned one.
func preferType(algorithms []string, keyType string) {
	rank := func(name string) int {
		if name == keyType || keyType == ssh.KeyAlgoRSA && strings.HasPrefix(name, "rsa-") {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(algorithms, func(a, b string) int { return rank(a) - rank(b) })
}
