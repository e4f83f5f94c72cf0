package machine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

func clockFunctions() []job.Function {
	return []job.Function{
		reading("system.get_system_time", "Returns the time of day.", "03:04:05 PM"),
		reading("system.get_system_date", "Returns the date.", "Mon 01/02/2006"),
		reading("system.get_system_date_time", "Returns the date and the time.", time.DateTime),
		job.Define("system.set_system_date_time", "Sets the clock. A part that is not given stays as it is.", setClock),
	}
}

type offsetArgs struct {
	Offset string `arg:"utc_offset" doc:"An offset from UTC such as +0600, in place of the machine's zone."`
}

func (a offsetArgs) now() (time.Time, error) {
	if a.Offset == "" {
		// time.Local is the zone that the process started in.
		zoneFile, _ := files.ReadText("/etc/localtime")
		if zone, err := time.LoadLocationFromTZData("", []byte(zoneFile)); err == nil {
			return time.Now().In(zone), nil
		}
		return time.Now(), nil
	}
	offset, err := time.Parse("-0700", a.Offset)
	if err != nil {
		return time.Time{}, errors.New("Invalid UTC offset: it has to be text such as '+0600'")
	}
	_, seconds := offset.Zone()
	return time.Now().In(time.FixedZone("", seconds)), nil
}

func reading(name, doc, layout string) job.Function {
	return job.Query(name, doc, func(_ context.Context, _ *job.Env, a offsetArgs) (value.Value, error) {
		now, err := a.now()
		return now.Format(layout), err
	})
}

func setClock(ctx context.Context, env *job.Env, a struct {
	Year   *int `arg:"years" doc:"The year."`
	Month  *int `arg:"months" doc:"The month."`
	Day    *int `arg:"days" doc:"The day."`
	Hour   *int `arg:"hours" doc:"The hour."`
	Minute *int `arg:"minutes" doc:"The minute."`
	Second *int `arg:"seconds" doc:"The second."`
	offsetArgs
}) (value.Value, error) {
	now, err := a.now()
	if err != nil {
		return nil, err
	}
	parts := []any{now.Year(), int(now.Month()), now.Day(), now.Hour(), now.Minute(), now.Second()}
	for i, given := range []*int{a.Year, a.Month, a.Day, a.Hour, a.Minute, a.Second} {
		if given != nil {
			parts[i] = *given
		}
	}
	wanted, err := time.ParseInLocation(time.DateTime, fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", parts...), now.Location())
	if err == nil {
		err = unix.Settimeofday(new(unix.NsecToTimeval(wanted.UnixNano())))
	}
	if err == nil && files.Exists("/dev/rtc") && process.Which(env, "hwclock") != "" {
		_, err = process.Output(ctx, env, "hwclock", "--systohc")
	}
	return true, err
}
