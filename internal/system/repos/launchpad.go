package repos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/textedit"
	"natron/internal/value"
)

const privateHost = "private-ppa.launchpad.net"

// archive is a Launchpad archive, or the zero value.
type archive struct{ owner, name string }

func (s Spec) archive() archive {
	whole, found := strings.CutPrefix(s.Name, "ppa:")
	if !found {
		whole = strings.TrimPrefix(s.PPA, "ppa:")
	}
	if whole == "" {
		return archive{}
	}
	owner, name, _ := strings.Cut(whole, "/")
	return archive{owner, cmp.Or(strings.TrimPrefix(name, "ubuntu/"), "ppa")}
}

func (a archive) String() string { return "ppa:" + a.owner + "/" + a.name }

func (a archive) serves(e entry) bool {
	return !e.disabled && strings.Contains(e.uri, "ppa.launchpad") && strings.Contains(e.uri, "/"+a.owner+"/"+a.name+"/")
}

// file returns the path of one of the archive's files, named as apt-add-repository names them.
func (a archive) file(folder, suffix string) string {
	return filepath.Join("/etc/apt", folder, strings.ReplaceAll(a.owner+"-ubuntu-"+a.name, "/", "_")+suffix)
}

// addArchive leaves a public archive, and finding its key, to Ubuntu's own program.
func (s *aptStore) addArchive(edit *Edit, spec Spec, places []place) error {
	if spec.PPAAuth != "" {
		return s.addPrivateArchive(edit, spec, places)
	} else if len(places) > 0 {
		return nil
	}
	edit.Changes.Set("repo", spec.archive().String())
	edit.steps = append(edit.steps, func(ctx context.Context) error {
		_, err := process.Output(ctx, s.env, "apt-add-repository", "-y", spec.archive().String())
		return err
	})
	return nil
}

// addPrivateArchive keeps the password out of the list of sources, which everybody can read.
func (s *aptStore) addPrivateArchive(edit *Edit, spec Spec, places []place) error {
	a := spec.archive()
	user, password, _ := strings.Cut(spec.PPAAuth, ":")
	switch {
	case user == "" || password == "" || strings.ContainsAny(spec.PPAAuth, " \t\r\n\""):
		return errors.New("ppa_auth is not user:password")
	case strings.ContainsAny(a.owner+a.name, " \t\r\n/#"):
		return fmt.Errorf("'%s' is not ppa:owner/name", a)
	case spec.KeyURL+spec.KeyText == "" && len(spec.KeyIDs) == 0:
		return fmt.Errorf("Private PPAs require a keyid to be specified: %s/%s", a.owner, a.name)
	case slices.ContainsFunc(places, func(p place) bool { return strings.Contains(p.uri, "://"+spec.PPAAuth+"@") }):
		return nil // as Salt wrote it
	}
	address := privateHost + "/" + a.owner + "/" + a.name + "/ubuntu"
	err := s.storeLogin(edit, a, fmt.Sprintf("machine %s login %s password %s\n", address, user, password))
	wanted := entry{kind: "deb", uri: "https://" + address, suite: cmp.Or(spec.Dist, s.env.Grains.Text("oscodename")), components: commaList(cmp.Or(spec.Comps, "main"))}
	file, openErr := s.open(cmp.Or(spec.File, a.file("sources.list.d", "-"+wanted.suite+".list")))
	if err := cmp.Or(err, openErr, textedit.OneLine(wanted.line())); err != nil {
		return err
	}
	if len(places) == 0 {
		places = []place{{&entry{}, file, &block{}}}
	}
	if p := places[0]; p.uri != wanted.uri || p.suite != wanted.suite || !p.fulfils(wanted) {
		s.rewrite(edit, spec, p, wanted, file)
		edit.Changes = value.DictOf("repo", a.String()) // the old line may hold a password
	}
	spec.KeyServer = cmp.Or(spec.KeyServer, "keyserver.ubuntu.com")
	return s.planKey(edit, spec, a.file("trusted.gpg.d", ".gpg"))
}

func (s *aptStore) storeLogin(edit *Edit, a archive, line string) error {
	login, err := textedit.LoadOrEmpty(a.file("auth.conf.d", ".conf"))
	if err != nil || login.Text == line {
		return err
	}
	login.Text, login.Perms.Mode, edit.Changes = line, new(files.Mode(0o600)), value.DictOf("repo", a.String())
	edit.save(s.env, login)
	return nil
}

// forgetArchive removes an archive's login and, if asked, the keyring that came with it.
func forgetArchive(edit *Edit, spec Spec) error {
	a := spec.archive()
	if a == (archive{}) {
		if spec.RemovePPAKey {
			return errors.New("keyid_ppa requires that a PPA be passed")
		}
		return nil
	}
	if login := a.file("auth.conf.d", ".conf"); files.Exists(login) {
		edit.Changes.Set("repo", spec.Name)
		edit.delete(login)
	}
	for _, keyring := range []string{a.file("trusted.gpg.d", ".gpg"), a.file("keyrings", ".gpg")} {
		text, _ := files.ReadText(keyring) // what is not a keyring holds no key
		prints, _ := fingerprints([]byte(text))
		if len(prints) > 0 && (spec.RemovePPAKey || slices.ContainsFunc(spec.KeyIDs, func(id string) bool { return hasID(prints[0], id) })) {
			edit.Changes.Set("keyid", prints[0][0][len(prints[0][0])-8:])
			edit.delete(keyring)
		}
	}
	return nil
}
