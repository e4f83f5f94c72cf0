// Package region has the functions for the time zone and locales.
package region

import (
	"context"
	"errors"
	"strings"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/system/region"
	"natron/internal/value"
)

type zoneArgs struct {
	Name string `arg:"timezone,required" doc:"The zone, such as Europe/Oslo."`
}

type localeArgs struct {
	Name string `arg:"locale,required" doc:"The locale, such as en_US.UTF-8."`
}

// Functions returns the timezone and locale functions.
func Functions() []job.Function {
	return []job.Function{
		job.Query("timezone.get_zone", "Returns the time zone.", func(context.Context, *job.Env, job.NoArgs) (value.Value, error) { return region.Zone(), nil }),
		job.Query("timezone.get_zonecode", "Returns the time zone's abbreviation.", date("+%Z")),
		job.Query("timezone.get_offset", "Returns the offset from UTC.", date("+%z")),
		job.Query("timezone.get_hwclock", "Returns UTC or localtime.", clock),
		job.Query("timezone.zone_compare", "Reports whether the machine keeps a zone's time.", func(_ context.Context, _ *job.Env, a zoneArgs) (value.Value, error) {
			return region.IsZone(a.Name), nil
		}),
		job.Define("timezone.set_zone", "Sets the time zone.", func(ctx context.Context, env *job.Env, a zoneArgs) (value.Value, error) {
			return true, region.SetZone(ctx, env, a.Name)
		}),
		job.Define("timezone.set_hwclock", "Has the hardware clock read as UTC or as local time.", setClock),
		job.Query("locale.get_locale", "Returns the machine's locale.", func(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return region.Locale(env)
		}),
		job.Query("locale.list_avail", "Returns the locales that are generated.", func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			locales, err := region.Locales(ctx, env)
			return value.ListFrom(locales), err
		}),
		job.Query("locale.avail", "Reports whether a locale is generated.", func(ctx context.Context, env *job.Env, a localeArgs) (value.Value, error) {
			return region.HasLocale(ctx, env, a.Name)
		}),
		job.Define("locale.set_locale", "Sets the machine's locale.", func(_ context.Context, env *job.Env, a localeArgs) (value.Value, error) {
			return true, region.SetLocale(env, a.Name)
		}),
		job.Define("locale.gen_locale", "Generates a locale.", func(ctx context.Context, env *job.Env, a localeArgs) (value.Value, error) {
			return true, region.Generate(ctx, env, a.Name)
		}),
	}
}

// date asks a new process, as this one keeps the zone that it started in.
func date(format string) func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
		text, err := process.Output(ctx, env, "date", format)
		return strings.TrimSpace(text), err
	}
}

func clock(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	if region.ClockIsUTC() {
		return "UTC", nil
	}
	return "localtime", nil
}

func setClock(ctx context.Context, env *job.Env, a struct {
	Kind string `arg:"clock,required" doc:"UTC or localtime."`
}) (value.Value, error) {
	utc := strings.EqualFold(a.Kind, "UTC")
	if !utc && a.Kind != "localtime" {
		return nil, errors.New("Only 'UTC' and 'localtime' are allowed")
	}
	return true, region.SetClock(ctx, env, utc)
}
