package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/value"
	"natron/internal/yaml"
)

// UsualFolder is where Salt keeps its configuration.
const UsualFolder = "/etc/salt"

// Folder returns the configuration folder: the one given, else $SALT_CONFIG_DIR, else /etc/salt.
func Folder(given string) string {
	folder, _ := filepath.Abs(cmp.Or(given, os.Getenv("SALT_CONFIG_DIR"), UsualFolder))
	return folder
}

// Load reads a role's main file and all that it includes. A missing main file is an empty one.
// Overrides, which may be nil, win over every file.
func Load(role Role, folder string, overrides *value.Dict) (*Config, error) {
	main := filepath.Join(Folder(folder), string(role))
	if named := os.Getenv("SALT_" + strings.ToUpper(string(role)) + "_CONFIG"); named != "" && folder == "" {
		main = named
	}
	reader := &reader{defaults: Defaults(role)}
	settings, err := reader.file(main)
	if err != nil {
		return nil, err
	}
	defaultInclude := cmp.Or(settings.Text("default_include"), reader.defaults.Text("default_include"))
	for _, patterns := range []value.Value{defaultInclude, settings.Get("include")} {
		included, err := reader.includes(filepath.Dir(main), patterns, []string{main})
		if err != nil {
			return nil, err
		}
		settings.Update(included)
	}
	if err := reader.conformAll(settings.Dict(ownSection), main, nil); err != nil {
		return nil, err
	}
	settings.Update(settings.Dict(ownSection))
	settings.Update(overrides)

	values := reader.defaults
	values.Update(settings)
	values.Set("conf_file", main)
	values.Set("config_dir", filepath.Dir(main))
	if old := settings.Get("environment"); old != nil && !settings.Has("saltenv") {
		values.Set("saltenv", old)
	}
	if hours, ok := value.Float(settings.Get("keep_jobs")); ok && !settings.Has("keep_jobs_seconds") {
		values.Set("keep_jobs_seconds", int(hours*3600))
	}
	prependRoot(values)
	return &Config{values: values, origins: reader.origins}, nil
}

func prependRoot(values *value.Dict) {
	root, _ := filepath.Abs(values.Text("root_dir"))
	for _, key := range []string{"cachedir", "pki_dir", "sock_dir", "data_dir", "log_file", "pidfile"} {
		path := values.Text(key)
		if path != "" && !strings.Contains(path, "://") && !strings.HasPrefix(path, root+"/") {
			values.Set(key, filepath.Join(root, path))
		}
	}
}

// ownSection holds settings that win over all others. Salt passes over it, so that both can run from
// one configuration.
const ownSection = "natron"

type reader struct {
	defaults *value.Dict
	origins  []origin
}

// origin is where a setting stands.
type origin struct {
	key, path string
	document  *yaml.Document // nil if the line is not known
}

func (o origin) place() string {
	if o.document == nil {
		return o.path
	}
	return fmt.Sprint(o.path, ":", o.document.Locate(o.key))
}

// includes merges the files that patterns name. Among them, dicts and lists add up.
func (r *reader) includes(folder string, patterns value.Value, parents []string) (*value.Dict, error) {
	merged := &value.Dict{}
	for _, pattern := range value.Strings(patterns) {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(folder, pattern)
		}
		for _, path := range glob.Paths(pattern) {
			if slices.Contains(parents, path) {
				continue
			}
			settings, err := r.file(path)
			if err != nil {
				return nil, err
			}
			nested, err := r.includes(filepath.Dir(path), settings.Get("include"), append(parents, path))
			if err != nil {
				return nil, err
			}
			settings.Update(nested)
			value.MergeInto(merged, settings, true)
		}
	}
	return merged, nil
}

func (r *reader) file(path string) (*value.Dict, error) {
	settings, document, err := ReadDict(path)
	if err != nil {
		return nil, err
	}
	return settings, r.conformAll(settings, path, document)
}

func (r *reader) conformAll(settings *value.Dict, path string, document *yaml.Document) error {
	for key, given := range settings.Named() {
		at := origin{key: key, path: path, document: document}
		typed, err := conform(given, r.defaults.Get(key))
		if err != nil {
			return fmt.Errorf("%s: %s: %w", at.place(), key, err)
		} else if settings.Has(key) {
			settings.Set(key, typed)
			r.origins = append(r.origins, at)
		}
	}
	return nil
}

// conform gives a setting the type of its default, so that auto_accept: 'no' does not mean yes.
func conform(given, standard value.Value) (value.Value, error) {
	switch standard.(type) {
	case bool:
		return args.ParseBool(given)
	case int:
		if _, isInt := given.(int); isInt || given == nil {
			return cmp.Or(given, standard), nil
		}
		var number float64
		err := args.Convert(given, &number)
		if number == float64(int(number)) {
			return int(number), err
		}
		return number, err
	case *value.Dict:
		dict := &value.Dict{}
		err := args.Convert(given, &dict)
		return dict, err
	}
	return given, nil
}

// ReadDict reads a YAML file that holds a mapping. A missing or empty file gives an empty one.
func ReadDict(path string) (*value.Dict, *yaml.Document, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &value.Dict{}, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	document, err := yaml.Parse(text)
	if fault, ok := errors.AsType[*yaml.Error](err); ok {
		return nil, nil, fmt.Errorf("%s:%d: %s", path, fault.Line, fault.Message)
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	if document.Value == nil {
		return &value.Dict{}, document, nil
	}
	settings, ok := document.Value.(*value.Dict)
	if !ok {
		return nil, nil, fmt.Errorf("%s:1: expected lines of 'key: value', not a %s", path, value.TypeName(document.Value))
	}
	return settings, document, nil
}
