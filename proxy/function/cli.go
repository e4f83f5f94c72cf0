package function

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sirikothe/gotextfsm"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/proxy/device"
	"natron/state/source"
)

type cliArgs struct {
	Commands  []string     `arg:",rest" doc:"The commands."`
	Parse     bool         `arg:"textfsm_parse" doc:"Parse the output with TextFSM."`
	Template  string       `arg:"textfsm_template" doc:"The URL or path of the template for every command."`
	Templates *value.Dict  `arg:"textfsm_template_dict" doc:"The template of each command."`
	Path      string       `arg:"textfsm_path" doc:"A folder of templates with an index, such as ntc-templates."`
	Index     string       `arg:"index_file" doc:"The name of that index, if not 'index'."`
	Grain     string       `arg:"platform_grain_name" doc:"The grain that names the platform in the index, if not os."`
	Column    string       `arg:"platform_column_name" doc:"The index's column of platforms, if not Platform."`
	Saltenv   string       `arg:"saltenv" doc:"The environment of salt:// files."`
	_         args.Ignored `arg:"include_empty|include_pat|exclude_pat"`
}

// fill takes what the call leaves open from the configuration, and then from the pillar.
func (a *cliArgs) fill(ctx context.Context, env *job.Env) error {
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return err
	}
	for _, from := range []*value.Dict{env.Config.Values(), pillar} {
		a.Parse = a.Parse || value.Truth(from.Get("napalm_cli_textfsm_parse"))
		a.Templates = cmp.Or(a.Templates, from.Dict("napalm_cli_textfsm_template_dict"))
		a.Path, a.Index = cmp.Or(a.Path, from.Text("textfsm_path")), cmp.Or(a.Index, from.Text("textfsm_index_file"))
		a.Grain, a.Column = cmp.Or(a.Grain, from.Text("textfsm_platform_grain")), cmp.Or(a.Column, from.Text("textfsm_platform_column_name"))
	}
	return nil
}

func cli(ctx context.Context, env *job.Env, d *device.Device, a cliArgs) (value.Value, error) {
	if err := a.fill(ctx, env); err != nil {
		return nil, err
	}
	outputs, err := d.Run(ctx, a.Commands)
	if err != nil {
		return answer(nil, err)
	}
	out, remarks := &value.Dict{}, []string{}
	for i, command := range a.Commands {
		if out.Set(command, outputs[i]); !a.Parse {
			continue
		}
		if rows, err := a.parse(ctx, source.WithSaltenv(env, a.Saltenv), command, outputs[i]); err != nil {
			remarks = append(remarks, fmt.Sprintf("Unable to process the output from %s: %v", command, err))
		} else if len(rows.Items) > 0 {
			out.Set(command, rows)
		}
	}
	return value.DictOf("out", out, "result", true, "comment", strings.Join(remarks, "\n")), nil
}

func (a cliArgs) parse(ctx context.Context, env *job.Env, command, output string) (*value.List, error) {
	url, err := a.templateFor(ctx, env, command)
	if err != nil {
		return nil, err
	}
	template, err := readFile(ctx, env, url)
	if err != nil {
		return nil, err
	}
	var machine gotextfsm.TextFSM
	var parsed gotextfsm.ParserOutput
	if err := machine.ParseString(strings.TrimPrefix(template, "\ufeff")); err != nil {
		return nil, fmt.Errorf("%s: %w", url, err)
	}
	if err := parsed.ParseTextString(output, machine, true); err != nil {
		return nil, fmt.Errorf("%s: %w", url, err)
	}
	rows := value.ListOf()
	for _, row := range parsed.Dict {
		rows.Append(fields(row))
	}
	return rows, nil
}

// fields returns a record with its names in lower case.
func fields[T any](record map[string]T) *value.Dict {
	row := &value.Dict{}
	for _, name := range slices.Sorted(maps.Keys(record)) {
		var field value.Value = record[name]
		switch parts := field.(type) {
		case []string:
			field = value.ListFrom(parts)
		case map[string]string:
			field = fields(parts)
		case []map[string]string:
			list := value.ListOf()
			for _, part := range parts {
				list.Append(fields(part))
			}
			field = list
		}
		row.Set(strings.ToLower(name), field)
	}
	return row
}

func (a cliArgs) templateFor(ctx context.Context, env *job.Env, command string) (string, error) {
	if url := cmp.Or(a.Templates.Text(command), a.Template); url != "" {
		return url, nil
	} else if a.Path == "" {
		return "", errors.New("no TextFSM template or path is given")
	}
	folder := strings.TrimSuffix(a.Path, "/") + "/"
	index, err := readFile(ctx, env, folder+cmp.Or(a.Index, "index"))
	if err != nil {
		return "", err
	}
	platform := env.Grains.Text(cmp.Or(a.Grain, "os"))
	for _, name := range []string{platform, netmikoName(platform)} {
		if template := lookUp(index, map[string]string{cmp.Or(a.Column, "Platform"): name, "Command": command}); template != "" {
			return folder + template, nil
		}
	}
	return "", fmt.Errorf("the index has no template for it on %s", platform)
}

// netmikoName returns a platform's name in public indexes.
func netmikoName(os string) string {
	return map[string]string{"ios": "cisco_ios", "iosxr": "cisco_xr", "nxos": "cisco_nxos", "nxos_ssh": "cisco_nxos", "eos": "arista_eos", "junos": "juniper_junos"}[os]
}

// lookUp returns the first template of the first row of an index whose columns match.
func lookUp(index string, wanted map[string]string) string {
	var header []string
rows:
	for line := range strings.Lines(strings.TrimPrefix(index, "\ufeff")) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		cells := strings.Split(line, ",")
		if header == nil {
			header = cells
			continue
		}
		for i, cell := range cells[:min(len(cells), len(header))] {
			if text, asked := wanted[strings.TrimSpace(header[i])]; asked && !matches(strings.TrimSpace(cell), text) {
				continue rows
			}
		}
		template, _, _ := strings.Cut(cells[0], ":")
		return strings.TrimSpace(template)
	}
	return ""
}

// matches applies an index's pattern, in which sh[[ow]] stands for sh, sho and show.
func matches(pattern, text string) bool {
	for {
		before, rest, _ := strings.Cut(pattern, "[[")
		optional, after, found := strings.Cut(rest, "]]")
		if !found {
			matched, _ := regexp.MatchString("^(?:"+pattern+")", text) // a row that does not compile matches nothing
			return matched
		}
		letters := strings.Split(optional, "")
		pattern = before + "(" + strings.Join(letters, "(") + strings.Repeat(")?", len(letters)) + after
	}
}
