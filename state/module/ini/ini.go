// Package ini holds the states that edit INI files.
package ini

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"natron/internal/ini"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the ini family.
func Functions() []state.Function {
	return []state.Function{
		state.Define("ini.options_present", "Set options in an INI file.", optionsPresent),
		state.Define("ini.options_absent", "Remove options from an INI file.", optionsAbsent),
		state.Define("ini.sections_present", "Add sections to an INI file.", sectionsPresent),
		state.Define("ini.sections_absent", "Remove sections from an INI file.", sectionsAbsent),
	}
}

type fileArgs struct {
	Name      string `arg:"name,required" doc:"The file."`
	Separator string `arg:"separator" default:"=" doc:"What stands between an option and its value."`
}

// edit is the changes to a file, with the line that a dry run prints for each thing looked at.
type edit struct {
	*ini.File
	changes *value.Dict
	notes   strings.Builder
}

func (e *edit) note(format string, a ...any) { fmt.Fprintf(&e.notes, format+".\n", a...) }

// record puts a change under its section's name, unless it is outside any.
func (e *edit) record(section, key string, change value.Value) {
	if section == "" {
		e.changes.Set(key, change)
	} else if inner := e.changes.Dict(section); inner != nil {
		inner.Set(key, change)
	} else {
		e.changes.Set(section, value.DictOf(key, change))
	}
}

func (a fileArgs) plan(env state.Env, change func(*edit)) (state.Plan, error) {
	file, err := ini.Load(a.Name, a.Separator)
	if err != nil {
		return state.Plan{}, err
	}
	e := &edit{File: file, changes: &value.Dict{}}
	if change(e); e.changes.Len() == 0 {
		return state.Settled(cmp.Or(e.notes.String(), "No changes detected."), "No anomaly detected"), nil
	}
	return state.Change(state.Would(e.changes, "%s", e.notes.String()), state.Done(e.changes, "Changes take effect"),
		func(context.Context) error { return file.Save(env.Env, a.Name) }), nil
}

func in(section string) string {
	if section == "" {
		return ""
	}
	return " in section " + section
}

type optionsArgs struct {
	fileArgs
	Sections *value.Dict `arg:"sections" doc:"The options of each section, and those outside any."`
}

type presentArgs struct {
	optionsArgs
	Strict bool `arg:"strict" doc:"Remove the other options of these sections."`
}

func optionsPresent(_ context.Context, env state.Env, a presentArgs) (state.Plan, error) {
	return a.plan(env, func(e *edit) {
		outside := &value.Dict{}
		for name, v := range a.Sections.Named() {
			if a.Sections.Dict(name) == nil {
				outside.Set(name, v)
			}
		}
		e.setAll("", outside, a.Strict && a.Sections.Len() > 0)
		for name, v := range a.Sections.Named() {
			if options, ok := v.(*value.Dict); ok {
				e.setAll(name, options, a.Strict)
			}
		}
	})
}

func (e *edit) removeOthers(section string, options *value.Dict) {
	wanted := maps.Collect(options.Named())
	for key := range e.Section(section).Named() {
		if _, named := wanted[key]; !named {
			e.note("Deleted key %s%s", key, in(section))
			e.record(section, key, ini.Change(e.RemoveOption(section, key), nil))
		}
	}
}

func (e *edit) setAll(section string, options *value.Dict, strict bool) {
	if strict {
		e.removeOthers(section, options)
	}
	for key, v := range options.Named() {
		if e.Option(section, key) == value.Str(v) {
			e.note("Unchanged key %s%s", key, in(section))
		} else {
			e.note("Changed key %s%s", key, in(section))
		}
	}
	for key, change := range e.Update(value.DictOf(section, options)).Dict(section).Named() {
		e.record(section, key, change)
	}
}

func optionsAbsent(_ context.Context, env state.Env, a optionsArgs) (state.Plan, error) {
	return a.plan(env, func(e *edit) {
		for section, listed := range a.Sections.Named() {
			keys := value.Strings(listed)
			if options, ok := listed.(*value.Dict); ok {
				keys = value.Strings(value.Tuple(options.Keys()))
			} else if _, isList := value.Items(listed); !isList && !e.Has(section) {
				section, keys = "", []string{section}
			}
			for _, key := range keys {
				if old := e.RemoveOption(section, key); old != nil {
					e.note("Deleted key %s%s", key, in(section))
					e.record(section, key, old)
				} else {
					e.note("Key %s%s does not exist", key, in(section))
				}
			}
		}
	})
}

type sectionsArgs struct {
	fileArgs
	Sections []string `arg:"sections" doc:"The names of the sections."`
}

func sectionsPresent(_ context.Context, env state.Env, a sectionsArgs) (state.Plan, error) {
	return a.plan(env, func(e *edit) {
		for _, name := range a.Sections {
			if e.Has(name) {
				e.note("Section unchanged %s", name)
			} else {
				e.note("Created new section %s", name)
				e.changes.Update(e.Update(value.DictOf(name, &value.Dict{})))
			}
		}
	})
}

func sectionsAbsent(_ context.Context, env state.Env, a sectionsArgs) (state.Plan, error) {
	return a.plan(env, func(e *edit) {
		for _, name := range a.Sections {
			if old := e.RemoveSection(name); old != nil {
				e.note("Deleted section %s", name)
				e.changes.Set(name, old)
			} else {
				e.note("Section %s does not exist", name)
			}
		}
	})
}
