// Package kernel sets the kernel's parameters and loads its modules, now and for the next boot.
package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/textedit"
)

// parameterPath follows sysctl(8): in a dotted name, a slash stands for a dot.
func parameterPath(name string) (string, error) {
	path := name
	if at := strings.IndexAny(name, "./"); at >= 0 && name[at] == '.' {
		path = strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("'%s' is not the name of a kernel parameter", name)
	}
	return "/proc/sys/" + path, nil
}

// Get returns a parameter's value.
func Get(name string) (string, error) {
	path, err := parameterPath(name)
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	return strings.TrimSpace(string(text)), err
}

// Assign sets a parameter until the next boot.
func Assign(name, text string) error {
	path, err := parameterPath(name)
	if err != nil {
		return err
	}
	if !files.IsFile(path) {
		return fmt.Errorf("sysctl %s does not exist", name)
	}
	return os.WriteFile(path, []byte(text+"\n"), 0o644)
}

// DefaultConfig returns the file in which parameters are kept.
func DefaultConfig() string {
	if files.IsDir("/run/systemd/system") {
		return "/etc/sysctl.d/99-salt.conf"
	}
	return "/etc/sysctl.conf"
}

// Setting is a planned value of a parameter.
type Setting struct {
	Live, Stored bool // whether the kernel and the file have the value already
	name, text   string
	file         *textedit.File
}

// PlanSetting compares a value with the kernel's and with that in a file.
func PlanSetting(name, text, config string) (*Setting, error) {
	if err := textedit.OneLine(name, text); err != nil {
		return nil, err
	}
	file, err := textedit.LoadOrEmpty(config)
	if err != nil {
		return nil, err
	}
	same := func(other string) bool {
		return strings.Join(strings.Fields(other), " ") == strings.Join(strings.Fields(text), " ")
	}
	live, err := Get(name) // an earlier state may yet load the module that has it
	s := &Setting{Live: err == nil && same(live), name: name, text: text, file: file}
	if file.Missing {
		file.Text = "#\n# Kernel sysctl configuration\n#\n"
	}
	file.PutRow(name+" = "+text, func(row string) bool {
		key, stored, _ := strings.Cut(row, "=")
		if strings.TrimSpace(key) != name {
			return false
		}
		s.Stored = same(stored) // the last one counts
		return true
	})
	return s, nil
}

// Apply sets the value, and stores it only if the kernel took it.
func (s *Setting) Apply(env *job.Env) (err error) {
	if !s.Live {
		err = Assign(s.name, s.text)
	}
	if err != nil || s.Stored {
		return err
	}
	return save(env, s.file)
}

func save(env *job.Env, file *textedit.File) error {
	if err := files.MkdirAll(env, filepath.Dir(file.Path), files.Perms{}); err != nil {
		return err
	}
	return file.Save(env)
}
