package renderer

import (
	"cmp"
	"context"
	"path"
	"strings"
	"sync"

	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/value"
	"natron/renderer/stateconf"
)

// stateconfStage takes options such as "-o yaml . jinja": flags, a data renderer and a template one.
func stateconfStage(ctx context.Context, r *rendering, in content, options string) (content, error) {
	var flags string
	words := strings.Fields(options)
	for ; len(words) > 0 && strings.HasPrefix(words[0], "-"); words = words[1:] {
		flags += words[0]
	}
	format, engine, ok := strings.Cut(cmp.Or(strings.Join(words, " "), "yaml . jinja"), " . ")
	if !ok || strings.Trim(flags, "-Gosp") != "" {
		return content{}, r.errorf("Usage: #!stateconf [-Gosp] [DATA_RENDERER . TEMPLATE_RENDERER]")
	}
	rewrite := stateconf.Options{SLS: r.SLS, Ordered: strings.Contains(flags, "o"), Start: strings.Contains(flags, "s"), Goal: !strings.Contains(flags, "G")}
	var err error
	if !strings.Contains(flags, "p") {
		in, err = r.renderWithSettings(ctx, engine+"|"+format, in)
	}
	if err != nil {
		return content{}, err
	}
	return in, r.rewrite(in, rewrite)
}

func (r *rendering) rewrite(in content, options stateconf.Options) error {
	data, ok := in.value.(*value.Dict)
	if !ok {
		return r.errorf("The renderer 'stateconf' needs a dict of states, not a %s", value.TypeName(in.value))
	}
	if err := stateconf.Rewrite(data, options); err != nil {
		return r.errorf("%v", err)
	}
	return nil
}

// renderWithSettings renders the part above the end marker first, and gives the whole template the
// arguments of each stateconf.set there as variables.
func (r *rendering) renderWithSettings(ctx context.Context, pipeline string, in content) (content, error) {
	text, err := r.textOf(in, "stateconf")
	if err != nil {
		return content{}, err
	}
	inner := *r
	inner.Context = r.Context.Copy()
	inner.Context.Set("sls_dir", r.SLS)
	if strings.Contains(r.SLS, ".") {
		inner.Context.Set("sls_dir", path.Dir(strings.ReplaceAll(r.SLS, ".", "/")))
	}
	end, err := findEndMarker(text)
	if err != nil {
		return content{}, err
	} else if end != nil {
		head, err := inner.run(ctx, pipeline, content{value: text[:end.Start()], origin: in.origin})
		if err = cmp.Or(err, r.rewrite(head, stateconf.Options{SLS: r.SLS})); err != nil {
			return content{}, err
		}
		data, _ := head.value.(*value.Dict)
		inner.Context.Update(r.extendedSettings(stateconf.Settings(data, r.SLS)))
	}
	out, err := inner.run(ctx, pipeline, in)
	r.rememberExtensions(out)
	return out, err
}

func findEndMarker(text string) (*pyre.Match, error) {
	marker, err := pyre.Compile(`#\s*-+\s*end of state config\s*-+`, 0)
	if err != nil {
		return nil, err
	}
	return marker.Search(text)
}

// stateconfExtensions holds the "extend" of each SLS that a job has rendered, since it changes the
// variables of the SLS that are included later.
type stateconfExtensions struct {
	sync.Mutex
	extends []*value.Dict
}

func (r *rendering) rememberExtensions(out content) {
	if data, _ := out.value.(*value.Dict); data.Dict("extend") != nil {
		extensions := job.Slot[stateconfExtensions](r.env.Job)
		extensions.Lock()
		defer extensions.Unlock()
		extensions.extends = append(extensions.extends, data.Dict("extend"))
	}
}

func (r *rendering) extendedSettings(settings *value.Dict) *value.Dict {
	extensions := job.Slot[stateconfExtensions](r.env.Job)
	extensions.Lock()
	defer extensions.Unlock()
	for _, extend := range extensions.extends {
		changed := stateconf.Settings(extend, r.SLS)
		for id := range settings.Named() {
			settings.Dict(id).Update(changed.Dict(id).Clone())
		}
	}
	return settings
}
