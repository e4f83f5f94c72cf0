// Package ini holds the functions that read and edit INI files.
package ini

import (
	"context"

	"natron/internal/ini"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the ini family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("ini.get_ini", "Return all of an INI file's options.", using(func(f *ini.File, _ fileArgs) value.Value { return f.Dict() })).
			Ordered("file_name", "separator"),
		job.Query("ini.get_section", "Return a section's options.", using(func(f *ini.File, a sectionArgs) value.Value { return f.Section(a.Section) })).
			Ordered("file_name", "section", "separator"),
		job.Query("ini.get_option", "Return an option's value, or None.", using(func(f *ini.File, a optionArgs) value.Value { return f.Option(a.Section, a.Option) })).
			Ordered("file_name", "section", "option", "separator"),
		job.Define("ini.set_option", "Set options, and return what changed.", using(func(f *ini.File, a setArgs) value.Value { return f.Update(a.Sections) })).
			Ordered("file_name", "sections", "separator"),
		job.Define("ini.remove_option", "Remove an option, and return its value.", using(func(f *ini.File, a optionArgs) value.Value { return f.RemoveOption(a.Section, a.Option) })).
			Ordered("file_name", "section", "option", "separator"),
		job.Define("ini.remove_section", "Remove a section, and return its options.", using(removeSection)).
			Ordered("file_name", "section", "separator"),
	}
}

type fileArgs struct {
	Path      string `arg:"file_name,required" doc:"The file."`
	Separator string `arg:"separator,keyword" default:"=" doc:"What stands between an option and its value."`
}

func (a fileArgs) file() fileArgs { return a }

type sectionArgs struct {
	fileArgs
	Section string `arg:"section,required" doc:"The section, or None for the options outside any."`
}

type optionArgs struct {
	sectionArgs
	Option string `arg:"option,required" doc:"The option."`
}

type setArgs struct {
	fileArgs
	Sections *value.Dict `arg:"sections" doc:"The options of each section, and those outside any."`
}

// using returns a function that works on a file, and saves it if that changed it.
func using[T interface{ file() fileArgs }](work func(*ini.File, T) value.Value) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(_ context.Context, env *job.Env, a T) (value.Value, error) {
		f, err := ini.Load(a.file().Path, a.file().Separator)
		if err != nil {
			return nil, err
		}
		before := f.String()
		result := work(f, a)
		if f.String() != before {
			err = f.Save(env, a.file().Path)
		}
		return result, err
	}
}

func removeSection(f *ini.File, a sectionArgs) value.Value {
	if old := f.RemoveSection(a.Section); old != nil {
		return old
	}
	return nil
}
