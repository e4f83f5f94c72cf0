// Package region has the states for the time zone and locales.
package region

import (
	"context"
	"strings"

	"natron/internal/system/region"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the timezone and locale states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("timezone.system", "Sets the time zone.", timezone),
		state.Define("locale.system", "Sets the machine's locale.", systemLocale),
		state.Define("locale.present", "Generates a locale.", localePresent),
	}
}

func timezone(_ context.Context, env state.Env, a struct {
	Name string `arg:"name" doc:"The zone, such as Europe/Oslo."`
	UTC  bool   `arg:"utc" default:"true" doc:"Have the hardware clock read as UTC; False leaves it as it is."`
}) (state.Plan, error) {
	changes := value.NewDict(2)
	var would, done []string
	if !region.IsZone(a.Name) {
		changes.Set("timezone", a.Name)
		would, done = append(would, "Timezone "+a.Name+" needs to be set"), append(done, "Set timezone "+a.Name)
	}
	if a.UTC && !region.ClockIsUTC() {
		changes.Set("utc", true)
		would, done = append(would, "UTC needs to be set to True"), append(done, "Set UTC to True")
	}
	if changes.Len() == 0 && a.UTC {
		return state.Unchanged("Timezone %s already set, UTC already set to %[1]s", a.Name), nil
	} else if changes.Len() == 0 {
		return state.Unchanged("Timezone %s already set", a.Name), nil
	}
	return state.Change(state.Would(changes, "%s", strings.Join(would, ", ")), state.Done(changes, "%s", strings.Join(done, ", ")), func(ctx context.Context) (err error) {
		if changes.Has("timezone") {
			err = region.SetZone(ctx, env.Env, a.Name)
		}
		if err == nil && changes.Has("utc") {
			err = region.SetClock(ctx, env.Env, true)
		}
		return err
	}), nil
}

type localeArgs struct {
	Name string `arg:"name" doc:"The locale, such as en_US.UTF-8."`
}

func systemLocale(_ context.Context, env state.Env, a localeArgs) (state.Plan, error) {
	if current, err := region.Locale(env.Env); err != nil || current == a.Name {
		return state.Unchanged("System locale %s already set", a.Name), err
	}
	changes := value.DictOf("locale", a.Name)
	return state.Change(state.Would(changes, "System locale %s needs to be set", a.Name), state.Done(changes, "Set system locale %s", a.Name),
		func(context.Context) error { return region.SetLocale(env.Env, a.Name) }), nil
}

func localePresent(ctx context.Context, env state.Env, a localeArgs) (state.Plan, error) {
	if present, err := region.HasLocale(ctx, env.Env, a.Name); err != nil || present {
		return state.Unchanged("Locale %s is already present", a.Name), err
	}
	changes := value.DictOf("locale", a.Name)
	return state.Change(state.Would(changes, "Locale %s needs to be generated", a.Name), state.Done(changes, "Generated locale %s", a.Name),
		func(ctx context.Context) error { return region.Generate(ctx, env.Env, a.Name) }), nil
}
