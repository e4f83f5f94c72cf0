package repos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/textedit"
	"natron/internal/value"
)

const dnfFolder = "/etc/yum.repos.d"

// section is a repository in a .repo file.
type section struct {
	id         string
	file       *textedit.File
	start, end int // its rows
	settings   *value.Dict
	comments   []string
}

type dnfStore struct {
	env      *job.Env
	folders  []string
	sections []*section
}

func loadDnf(env *job.Env, folders []string) (*dnfStore, error) {
	if len(folders) == 0 {
		folders = []string{dnfFolder}
	}
	s := &dnfStore{env: env, folders: folders}
	var patterns []string
	for _, folder := range folders {
		patterns = append(patterns, filepath.Join(folder, "*.repo"))
	}
	for _, path := range glob.Paths(patterns...) {
		file, err := textedit.LoadOrEmpty(path)
		if err != nil {
			return nil, err
		}
		s.sections = append(s.sections, parseSections(file)...)
	}
	return s, nil
}

func parseSections(file *textedit.File) (sections []*section) {
	current, lastKey := &section{settings: value.NewDict(0)}, ""
	for i, row := range file.Rows() {
		text := strings.TrimSpace(row)
		key, setting, assigns := strings.Cut(text, "=")
		switch {
		case text == "":
		case row[0] == '[':
			current = &section{id: strings.Trim(text, "[]"), file: file, start: i, settings: value.NewDict(8)}
			sections = append(sections, current)
		case text[0] == '#' || text[0] == ';':
			current.comments = append(current.comments, text)
		case row[0] == ' ' || row[0] == '\t':
			current.settings.Set(lastKey, current.settings.Text(lastKey)+"\n"+text)
		case assigns:
			lastKey = strings.TrimSpace(key)
			current.settings.Set(lastKey, strings.TrimSpace(setting))
		}
		current.end = i + 1
	}
	return sections
}

func (c *section) rows() []string {
	rows := []string{"[" + c.id + "]"}
	for key, text := range c.settings.Named() {
		rows = append(rows, key+"="+strings.ReplaceAll(value.Str(text), "\n", "\n "))
	}
	return append(append(rows, c.comments...), "")
}

func (c *section) describe() *value.Dict {
	if c == nil {
		return value.NewDict(0)
	}
	details := c.settings.Copy()
	if details.Set("file", c.file.Path); len(c.comments) > 0 {
		details.Set("comments", value.ListFrom(c.comments))
	}
	return details
}

func (s *dnfStore) find(spec Spec) *section {
	id := spec.Name
	if spec.Copr != "" {
		id = "copr:copr.fedorainfracloud.org:" + strings.NewReplacer("/", ":", "@", "group_").Replace(spec.Copr)
	}
	if at := slices.IndexFunc(s.sections, func(c *section) bool { return c.id == id }); at >= 0 {
		return s.sections[at]
	}
	return nil
}

func (s *dnfStore) list() *value.Dict {
	all := value.NewDict(len(s.sections))
	for _, c := range s.sections {
		all.Set(c.id, c.describe())
	}
	return all
}

func (s *dnfStore) get(spec Spec) (*value.Dict, error) { return s.find(spec).describe(), nil }

func (s *dnfStore) set(edit *Edit, spec Spec) (err error) {
	c := s.find(spec)
	before := c.describe()
	if spec.Copr != "" {
		s.addCopr(edit, spec, c != nil)
		return nil
	}
	if c == nil {
		if c, err = s.newSection(spec.Name); err != nil {
			return err
		}
	}
	if err := c.update(spec); err != nil {
		return err
	}
	edit.compare(spec.Name, before, c.describe())
	c.file.SetRows(slices.Replace(c.file.Rows(), c.start, c.end, c.rows()...))
	edit.save(s.env, c.file)
	return nil
}

func (s *dnfStore) newSection(id string) (*section, error) {
	if strings.ContainsAny(id, "/[] \t\r\n") {
		return nil, fmt.Errorf("'%s' is not the id of a repository", id)
	}
	folder := s.folders[max(slices.IndexFunc(s.folders, files.IsDir), 0)]
	file, err := textedit.LoadOrEmpty(filepath.Join(folder, id+".repo"))
	if err != nil {
		return nil, err
	}
	end := len(file.Rows())
	return &section{id: id, file: file, start: end, end: end, settings: value.NewDict(8)}, nil
}

func (c *section) update(spec Spec) error {
	wanted := spec.Settings.Clone()
	wanted.Set("name", cmp.Or(spec.HumanName, c.settings.Text("name"), spec.Name))
	if c.settings.Len() == 0 || c.settings.Has("enabled") || spec.isDisabled() {
		wanted.Set("enabled", !spec.isDisabled())
	}
	switch base, mirrors := value.Truth(wanted.Get("baseurl")), value.Truth(wanted.Get("mirrorlist")); {
	case base && mirrors:
		return errors.New("Only one of 'mirrorlist' and 'baseurl' can be specified")
	case base:
		wanted.Set("mirrorlist", nil)
	case mirrors:
		wanted.Set("baseurl", nil)
	}
	for key, v := range wanted.Named() {
		if text := settingText(v, c.settings.Text(key)); text == "" {
			c.settings.Delete(key)
		} else {
			c.settings.Set(key, text)
		}
	}
	if spec.Comments != nil {
		c.comments = nil
		for line := range strings.Lines(strings.Join(spec.Comments, "\n")) {
			c.comments = append(c.comments, strings.TrimSpace("# "+strings.TrimLeft(line, "# ")))
		}
	}
	if !c.settings.Has("baseurl") && !c.settings.Has("mirrorlist") && !c.settings.Has("metalink") {
		return errors.New("A repository needs a baseurl, a mirrorlist or a metalink")
	}
	return nil
}

// settingText spells a value for the file, keeping the old spelling of a boolean that means the same.
func settingText(v value.Value, old string) string {
	truth, isBool := v.(bool)
	switch {
	case !isBool:
		lines := strings.FieldsFunc(strings.Join(value.Strings(v), "\n"), func(r rune) bool { return r == '\n' || r == '\r' })
		for i := range lines {
			lines[i] = strings.TrimSpace(lines[i])
		}
		return strings.Join(lines, "\n")
	case old != "" && slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(old)) == truth:
		return old
	case truth:
		return "1"
	}
	return "0"
}

func (s *dnfStore) addCopr(edit *Edit, spec Spec, present bool) {
	if present {
		return
	}
	edit.Changes.Set("repo", "copr:"+spec.Copr)
	edit.steps = append(edit.steps, func(ctx context.Context) error {
		_, err := process.Output(ctx, s.env, "dnf", "-y", "copr", "enable", spec.Copr)
		return err
	})
}

func (s *dnfStore) remove(edit *Edit, spec Spec) error {
	if c := s.find(spec); c != nil {
		c.file.SetRows(slices.Delete(c.file.Rows(), c.start, c.end))
		edit.save(s.env, c.file)
		edit.Changes.Set("repo", spec.Name)
	}
	return nil
}
