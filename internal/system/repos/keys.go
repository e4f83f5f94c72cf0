package repos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"natron/internal/system/files"
)

// trustedPrefix starts the names of the keyrings for repositories that name none.
const trustedPrefix = "/etc/apt/trusted.gpg.d/natron-"

// planKey has the key installed before the repository, whenever that changes or its keyring is missing.
func (s *aptStore) planKey(edit *Edit, spec Spec, keyring string) error {
	switch {
	case spec.KeyURL != "" && spec.KeyText != "":
		return errors.New(`You may not use both "key_url" and "key_text" argument.`)
	case strings.HasPrefix(spec.KeyURL, "http:") && !spec.InsecureKey:
		return errors.New("key_url uses http, and allow_insecure_key is False")
	case spec.KeyURL+spec.KeyText == "" && len(spec.KeyIDs) == 0:
		return nil
	case spec.KeyURL+spec.KeyText == "" && spec.KeyServer == "":
		return errors.New("both keyserver and keyid options required.")
	}
	if !filepath.IsAbs(keyring) {
		keyring = ""
	} else if edit.Changes.Len() == 0 && !files.Exists(keyring) {
		edit.Changes.Set("key", keyring)
	}
	edit.steps = slices.Insert(edit.steps, 0, func(ctx context.Context) error {
		keys, err := s.obtainKeys(ctx, spec)
		if err != nil {
			return err
		}
		return s.installKeys(keys, keyring)
	})
	return nil
}

// obtainKeys returns the keys in binary form.
func (s *aptStore) obtainKeys(ctx context.Context, spec Spec) (keys []byte, err error) {
	if spec.KeyText != "" {
		return dearmor([]byte(spec.KeyText))
	}
	if spec.KeyURL != "" {
		return s.download(ctx, spec.KeyURL)
	}
	for _, id := range spec.KeyIDs {
		key, err := s.download(ctx, lookupURL(spec.KeyServer, plainID(id)))
		if err != nil {
			return nil, err
		}
		prints, err := fingerprints(key)
		if err != nil || len(prints) != 1 || !hasID(prints[0], id) {
			return nil, fmt.Errorf("%s did not answer with the key %s alone", spec.KeyServer, id)
		}
		keys = append(keys, key...)
	}
	return keys, nil
}

func plainID(id string) string {
	return strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(id, " ", "")), "0X")
}

func hasID(prints []string, id string) bool {
	return len(plainID(id)) >= 8 && slices.ContainsFunc(prints, func(fingerprint string) bool { return strings.HasSuffix(fingerprint, plainID(id)) })
}

// lookupURL returns where the HKP protocol has a key.
func lookupURL(server, id string) string {
	scheme, host, found := strings.Cut(strings.TrimSuffix(server, "/"), "://")
	if !found {
		scheme, host = "hkp", scheme
	}
	if scheme == "hkp" && !strings.Contains(host, ":") {
		host += ":11371"
	}
	return strings.Replace(scheme, "hkp", "http", 1) + "://" + host + "/pks/lookup?op=get&options=mr&search=0x" + url.QueryEscape(id)
}

func (s *aptStore) download(ctx context.Context, address string) ([]byte, error) {
	path, err := s.fetch(ctx, address)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return dearmor(data)
}

func dearmor(data []byte) (keys []byte, err error) {
	const opening = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	parts := strings.Split(string(data), opening)
	if len(parts) == 1 {
		return data, nil
	}
	for _, part := range parts[1:] {
		armored, err := armor.Decode(strings.NewReader(opening + part))
		if err != nil {
			return nil, fmt.Errorf("reading the signing key: %w", err)
		}
		key, err := io.ReadAll(armored.Body)
		if err != nil {
			return nil, fmt.Errorf("reading the signing key: %w", err)
		}
		keys = append(keys, key...)
	}
	return keys, nil
}

// fingerprints returns, for each key, its own fingerprint and those of its subkeys.
func fingerprints(keys []byte) (all [][]string, err error) {
	entities, err := openpgp.ReadKeyRing(bytes.NewReader(keys))
	if len(entities) == 0 {
		return nil, errors.Join(errors.New("the signing key is not an OpenPGP public key"), err)
	}
	for _, entity := range entities {
		prints := []string{fmt.Sprintf("%X", entity.PrimaryKey.Fingerprint)}
		for _, subkey := range entity.Subkeys {
			prints = append(prints, fmt.Sprintf("%X", subkey.PublicKey.Fingerprint))
		}
		all = append(all, prints)
	}
	return all, nil
}

func (s *aptStore) installKeys(keys []byte, keyring string) error {
	prints, err := fingerprints(keys)
	if err != nil {
		return err
	}
	if keyring == "" {
		keyring = trustedPrefix + prints[0][0] + ".gpg"
	}
	if strings.HasSuffix(keyring, ".asc") { // apt goes by the name
		if keys, err = armored(keys); err != nil {
			return err
		}
	}
	if err := files.MkdirAll(s.env, filepath.Dir(keyring), files.Perms{Mode: new(files.Mode(0o755))}); err != nil {
		return err
	}
	return files.Write(s.env, keyring, bytes.NewReader(keys), files.Perms{Mode: new(files.Mode(0o644))})
}

func armored(keys []byte) ([]byte, error) {
	var text bytes.Buffer
	writer, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(keys)
	err = errors.Join(err, writer.Close())
	return append(text.Bytes(), '\n'), err
}

// planKeyRemoval removes keys that installKeys made trusted.
func planKeyRemoval(edit *Edit, ids []string) {
	for _, path := range glob(trustedPrefix + "*.gpg") {
		if slices.ContainsFunc(ids, func(id string) bool { return hasID([]string{strings.TrimSuffix(path, ".gpg")}, id) }) {
			edit.Changes.Set("keyid", strings.Join(ids, ", "))
			edit.steps = append(edit.steps, func(context.Context) error { return files.RemoveAll(path) })
		}
	}
}
