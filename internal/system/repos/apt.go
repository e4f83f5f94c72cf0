package repos

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/packages"
	"natron/internal/textedit"
	"natron/internal/value"
)

const mainList = "/etc/apt/sources.list"

type aptStore struct {
	env   *job.Env
	fetch packages.Fetcher
	files []*sourceFile
}

// place is where an entry stands.
type place struct {
	*entry
	file  *sourceFile
	block *block
}

func loadApt(env *job.Env, fetch packages.Fetcher) (*aptStore, error) {
	s := &aptStore{env: env, fetch: fetch}
	for _, path := range glob.Paths(mainList, mainList+".d/*.list", mainList+".d/*.sources") {
		if _, err := s.open(path); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *aptStore) open(path string) (*sourceFile, error) {
	if at := slices.IndexFunc(s.files, func(f *sourceFile) bool { return f.Path == path }); at >= 0 {
		return s.files[at], nil
	}
	file, err := loadSources(path)
	if err == nil {
		s.files = append(s.files, file)
	}
	return file, err
}

func (s *aptStore) find(matches func(entry) bool) (places []place) {
	for _, file := range s.files {
		for _, b := range file.blocks {
			for i := range b.entries {
				if matches(b.entries[i]) {
					places = append(places, place{&b.entries[i], file, b})
				}
			}
		}
	}
	return places
}

func (s *aptStore) list() *value.Dict {
	all := value.NewDict(0)
	for _, p := range s.find(func(entry) bool { return true }) {
		value.MergeInto(all, value.DictOf(p.uri, value.ListOf(p.describe(p.file.Path))), true)
	}
	return all
}

// wanted returns the entry that a spec describes, and where entries for the same indexes stand.
func (s *aptStore) wanted(spec Spec) (entry, []place, error) {
	if a := spec.archive(); a.owner != "" && s.env.Grains.Text("os") != "Debian" {
		return entry{}, s.find(a.serves), nil
	}
	e, ok := parseLine(spec.Name)
	if !ok {
		return e, nil, fmt.Errorf("repo '%s' is not a well formatted definition", spec.Name)
	}
	e.suite, e.disabled, e.comment = cmp.Or(spec.Dist, e.suite), e.disabled || spec.isDisabled(), cmp.Or(strings.Join(spec.Comments, " "), e.comment)
	if spec.Comps != "" {
		e.components = commaList(spec.Comps)
	}
	e.setOption("arch", strings.Join(commaList(spec.Architectures), ","))
	e.setOption("signed-by", cmp.Or(e.option("signed-by"), spec.SignedBy))
	places := s.find(func(other entry) bool { return other.overlaps(e) })
	// A line that is in use comes before one that is commented out.
	slices.SortStableFunc(places, func(a, b place) int { return strings.Compare(fmt.Sprint(a.disabled), fmt.Sprint(b.disabled)) })
	return e, places, textedit.OneLine(e.line())
}

func (s *aptStore) get(spec Spec) (*value.Dict, error) {
	_, places, err := s.wanted(spec)
	if len(places) == 0 {
		return value.NewDict(0), err
	}
	return places[0].describe(places[0].file.Path), err
}

func (s *aptStore) set(edit *Edit, spec Spec) error {
	wanted, places, err := s.wanted(spec)
	if err != nil {
		return err
	}
	if wanted.kind == "" {
		return s.addArchive(edit, spec, places)
	}
	if spec.CleanFile && spec.File == "" {
		return errors.New("clean_file needs the file argument")
	}
	file, err := s.open(cmp.Or(spec.File, mainList))
	if err != nil {
		return err
	}
	if len(places) == 0 {
		places = []place{{&entry{}, file, &block{}}}
	}
	if p := places[0]; !p.fulfils(wanted) {
		s.rewrite(edit, spec, p, wanted, file)
	}
	return s.planKey(edit, spec, wanted.option("signed-by"))
}

func (p place) fulfils(wanted entry) bool {
	return p.kind != "" && p.disabled == wanted.disabled && sameWords(p.components, wanted.components) && sameWords(p.options, wanted.options) &&
		(wanted.comment == "" || wanted.comment == p.comment || p.file.isDeb822())
}

// rewrite puts the wanted entry in an old one's place, or at the end of a file.
func (s *aptStore) rewrite(edit *Edit, spec Spec, p place, wanted entry, file *sourceFile) {
	before := value.NewDict(0)
	if p.kind != "" {
		before = p.describe(p.file.Path)
	}
	wanted.further, wanted.comment = p.further, cmp.Or(wanted.comment, p.comment)
	if p.kind != "" && !spec.CleanFile {
		*p.entry, file = wanted, p.file
	} else {
		p.block.entries = slices.DeleteFunc(p.block.entries, func(e entry) bool { return e.overlaps(wanted) })
		if spec.CleanFile {
			file.blocks = nil
		}
		file.blocks = append(file.blocks, &block{entries: []entry{wanted}, edited: true})
	}
	p.block.edited = true
	for _, changed := range slices.Compact([]*sourceFile{file, p.file}) {
		changed.render()
		edit.save(s.env, changed.File)
	}
	edit.compare(spec.Name, before, wanted.describe(file.Path))
}

func (s *aptStore) remove(edit *Edit, spec Spec) error {
	wanted, places, err := s.wanted(spec)
	if _, isLine := parseLine(spec.Name); err != nil && isLine {
		return err
	}
	var touched []*sourceFile
	for _, p := range slices.Backward(places) {
		p.components = slices.DeleteFunc(slices.Clone(p.components), func(c string) bool { return len(wanted.components) == 0 || slices.Contains(wanted.components, c) })
		if len(p.components) == 0 {
			p.kind = ""
		}
		p.block.entries = slices.DeleteFunc(p.block.entries, func(e entry) bool { return e.kind == "" })
		p.block.edited, touched = true, append(touched, p.file)
		edit.Changes.Set("repo", spec.Name)
	}
	for _, file := range slices.Compact(touched) {
		file.render()
		edit.save(s.env, file.File)
	}
	planKeyRemoval(edit, spec.KeyIDs)
	return forgetArchive(edit, spec)
}
