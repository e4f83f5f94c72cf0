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

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/packages"
	"natron/internal/value"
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
		return spec.Trust(ctx, s.env, s.fetch, keyring)
	})
	return nil
}

// Trust puts the keys in a keyring, or if that is "", among those that apt always trusts.
func (k Key) Trust(ctx context.Context, env *job.Env, fetch packages.Fetcher, keyring string) error {
	keys, err := k.obtain(ctx, fetch)
	if err != nil {
		return err
	}
	return installKeys(env, keys, keyring)
}

// obtain returns the keys in binary form.
func (k Key) obtain(ctx context.Context, fetch packages.Fetcher) (keys []byte, err error) {
	if k.KeyText != "" {
		return dearmor([]byte(k.KeyText))
	}
	if k.KeyURL != "" {
		return download(ctx, fetch, k.KeyURL)
	}
	for _, id := range k.KeyIDs {
		key, err := download(ctx, fetch, lookupURL(k.KeyServer, plainID(id)))
		if err != nil {
			return nil, err
		}
		prints, err := fingerprints(key)
		if err != nil || len(prints) != 1 || !hasID(prints[0], id) {
			return nil, fmt.Errorf("%s did not answer with the key %s alone", k.KeyServer, id)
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

func download(ctx context.Context, fetch packages.Fetcher, address string) ([]byte, error) {
	path, err := fetch(ctx, address)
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

func installKeys(env *job.Env, keys []byte, keyring string) error {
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
	if err := files.MkdirAll(env, filepath.Dir(keyring), files.Perms{Mode: new(files.Mode(0o755))}); err != nil {
		return err
	}
	return files.Write(env, keyring, bytes.NewReader(keys), files.Perms{Mode: new(files.Mode(0o644))})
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
	for _, path := range OwnKeyrings(ids) {
		edit.Changes.Set("keyid", strings.Join(ids, ", "))
		edit.delete(path)
	}
}

// OwnKeyrings returns the keyrings that Trust made for some keys.
func OwnKeyrings(ids []string) []string {
	return slices.DeleteFunc(glob.Paths(trustedPrefix+"*.gpg"), func(path string) bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return hasID([]string{strings.TrimSuffix(path, ".gpg")}, id) })
	})
}

// TrustedKeys describes, by id, the keys that apt always trusts and those in a folder of keyrings.
func TrustedKeys(folder string) *value.Dict {
	all := &value.Dict{}
	for _, path := range glob.Paths("/etc/apt/trusted.gpg", "/etc/apt/trusted.gpg.d/*", filepath.Join(folder, "*")) {
		text, _ := files.ReadText(path) // what is not a keyring holds no key
		keys, _ := dearmor([]byte(text))
		entities, _ := openpgp.ReadKeyRing(bytes.NewReader(keys))
		for _, entity := range entities {
			key := entity.PrimaryKey
			details := value.DictOf("keyid", key.KeyIdString(), "fingerprint", fmt.Sprintf("%X", key.Fingerprint),
				"algorithm", int(key.PubKeyAlgo), "date_creation", int(key.CreationTime.Unix()))
			if identity := entity.PrimaryIdentity(); identity != nil {
				details.Set("uid", identity.Name)
			}
			all.Set(key.KeyIdString(), details)
		}
	}
	return all
}
