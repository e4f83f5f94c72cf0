package file

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"natron/internal/charset"
	"natron/internal/digest"
	"natron/internal/serialize"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
)

type serializeArgs struct {
	Name           string      `arg:"name,required" doc:"The file."`
	Dataset        value.Value `arg:"dataset" doc:"The data."`
	DatasetPillar  string      `arg:"dataset_pillar" doc:"The pillar key that holds the data."`
	Serializer     string      `arg:"serializer|formatter" default:"yaml" doc:"yaml, json, toml, python, configparser or keyvalue."`
	SerializerOpts *value.Dict `arg:"serializer_opts" doc:"Options of the format, such as indent."`
	MergeIfExists  bool        `arg:"merge_if_exists" doc:"Keep the keys that the file has and the data lacks."`
	ReaderOpts     *value.Dict `arg:"deserializer_opts" doc:"Options for reading the file to merge into: encoding, and those of configparser."`
	writing
	encoded
}

func serializeData(ctx context.Context, env state.Env, a serializeArgs) (state.Plan, error) {
	path, err := absolute(ctx, env, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	t, plan, err := a.target(ctx, env, path)
	if t == nil {
		return plan, err
	}
	data, err := a.dataset(ctx, env)
	if err != nil {
		return plan, err
	}
	var difference *value.Dict
	text, format := "", strings.ToLower(a.Serializer)
	if a.MergeIfExists && t.exists {
		if text, data, difference, err = a.mergeInto(path, format, data); err != nil {
			return plan, fmt.Errorf("Failed to deserialize existing data: %w", err)
		}
	}
	unchanged := difference != nil && difference.Len() == 0
	if unchanged && a.ReaderOpts.Has("encoding") {
		a.Encoding = a.ReaderOpts.Text("encoding") // the file keeps its bytes
	} else if !unchanged {
		text, err = serialize.Dump(format, data, a.options(format))
		text += "\n"
	}
	if err == nil {
		t.content, err = a.content(text)
	}
	if err == nil {
		plan, err = t.plan(ctx)
	}
	if plan.Preview.Status == state.Pending {
		plan.Preview.Comment = "Dataset will be serialized and stored into " + path
		if difference.Len() > 0 && a.ShowChanges {
			plan.Preview.Changes.Set("diff", difference) // the real run reports this same dict
		}
	} else if unchanged {
		plan.Apply = nil
	}
	return plan, err
}

func (a *serializeArgs) options(format string) *value.Dict {
	options := a.SerializerOpts.Copy()
	if a.Encoding != "" && format == "yaml" && !options.Has("allow_unicode") {
		options.Set("allow_unicode", true)
	}
	return options
}

func (a *serializeArgs) dataset(ctx context.Context, env state.Env) (value.Value, error) {
	switch {
	case value.Truth(a.Dataset) && a.DatasetPillar != "":
		return nil, errors.New("Only one of 'dataset' and 'dataset_pillar' is permitted")
	case a.DatasetPillar != "":
		return fromPillar(ctx, env, a.DatasetPillar, ":")
	case a.Dataset == nil:
		return nil, errors.New("Neither 'dataset' nor 'dataset_pillar' was defined")
	}
	return a.Dataset, nil
}

func (a *serializeArgs) oldText(path string) (string, error) {
	text, err := files.ReadText(path)
	if encoding := cmp.Or(a.ReaderOpts.Text("encoding"), a.Encoding); err == nil && encoding != "" {
		return charset.Decode(text, encoding)
	}
	return text, err
}

// mergeInto lays data over a file's. The difference is nil unless both are dicts.
func (a *serializeArgs) mergeInto(path, format string, data value.Value) (text string, merged value.Value, difference *value.Dict, err error) {
	if text, err = a.oldText(path); err != nil {
		return "", nil, nil, err
	}
	existing, err := serialize.LoadWith(format, text, a.ReaderOpts.Without("encoding"))
	before, wasDict := existing.(*value.Dict)
	wanted, isDict := data.(*value.Dict)
	if existing != nil && err == nil && wasDict != isDict {
		err = fmt.Errorf("a %s cannot be merged into a %s", value.TypeName(data), value.TypeName(existing))
	}
	if !wasDict || !isDict {
		return text, data, nil, err
	}
	after := before.Clone()
	value.MergeInto(after, wanted.Clone(), false)
	return text, after, dictDifference(before, after), err
}

func dictDifference(before, after *value.Dict) *value.Dict {
	difference := &value.Dict{}
	for key, now := range after.All() {
		old, existed := before.Lookup(key)
		oldDict, wasDict := old.(*value.Dict)
		newDict, isDict := now.(*value.Dict)
		switch {
		case !existed:
			difference.Put(key, value.DictOf("new", now, "old", "<_null_>"))
		case value.Equal(old, now):
		case wasDict && isDict:
			difference.Put(key, dictDifference(oldDict, newDict))
		default:
			difference.Put(key, value.DictOf("new", now, "old", old))
		}
	}
	return difference
}

type decodeArgs struct {
	Name           string `arg:"name,required" doc:"The file."`
	EncodedData    string `arg:"encoded_data" doc:"The data."`
	ContentsPillar string `arg:"contents_pillar" doc:"The pillar key that holds the data."`
	EncodingType   string `arg:"encoding_type" default:"base64" doc:"Only base64."`
	Checksum       string `arg:"checksum" default:"md5" doc:"The hash that the changes show."`
}

func (a *decodeArgs) data(ctx context.Context, env state.Env) (string, error) {
	if (a.EncodedData == "") == (a.ContentsPillar == "") {
		return "", errors.New("Specify either the 'encoded_data' or 'contents_pillar' argument.")
	}
	if a.EncodingType != "base64" {
		return "", fmt.Errorf("The encoding_type '%s' is not base64", a.EncodingType)
	}
	if a.ContentsPillar != "" {
		found, err := fromPillar(ctx, env, a.ContentsPillar, ":")
		if err != nil {
			return "", err
		}
		a.EncodedData = value.Str(found)
	}
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.EncodedData), ""))
	return string(data), err
}

func decode(ctx context.Context, env state.Env, a decodeArgs) (state.Plan, error) {
	path, pathErr := absolute(ctx, env, a.Name)
	data, dataErr := a.data(ctx, env)
	sum, sumErr := digest.OfText(a.Checksum, data)
	if err := cmp.Or(pathErr, dataErr, sumErr); err != nil {
		return state.Plan{}, err
	}
	changes := value.DictOf("old", nil, "new", sum)
	if old, err := digest.OfFile(a.Checksum, path); old == sum {
		return state.Unchanged("File is in the correct state."), nil
	} else if err == nil {
		changes.Set("old", old)
	}
	return state.Change(state.Would(changes, "File is set to be updated."), state.Done(changes, "File was updated."),
		func(context.Context) error { return files.WriteText(env.Env, path, data, files.Perms{}) }), nil
}
