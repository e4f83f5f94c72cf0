package pkg

import (
	"context"
	"slices"
	"strings"

	"natron/internal/system/packages"
	"natron/internal/value"
	"natron/state"
)

type heldArgs struct {
	packages.Selection
	Replace bool `arg:"replace" doc:"Release every other package."`
}

type unheldArgs struct {
	packages.Selection
	All bool `arg:"all" doc:"Release every package."`
}

// splitByHold returns the packages whose hold has to change, and the others.
func (m machine) splitByHold(ctx context.Context, names []string, hold bool) (wrong, right []string, err error) {
	holds, err := m.Holds(ctx)
	wrong, right = partition(names, func(name string) bool { return slices.Contains(holds, name) != hold })
	return wrong, right, err
}

func held(ctx context.Context, m machine, a heldArgs) (state.Plan, error) {
	targets, err := m.Targets(a.Selection)
	if err != nil {
		return state.Plan{}, err
	}
	names := packages.Names(targets)
	holds, err := m.Holds(ctx)
	_, toHold := partition(names, func(name string) bool { return slices.Contains(holds, name) })
	toRelease, _ := partition(holds, func(name string) bool { return a.Replace && !slices.Contains(names, name) })
	return m.changeHolds(toHold, toRelease), err
}

func unheld(ctx context.Context, m machine, a unheldArgs) (state.Plan, error) {
	targets, err := m.Targets(a.Selection)
	if err != nil {
		return state.Plan{}, err
	}
	holds, err := m.Holds(ctx)
	toRelease, _ := partition(holds, func(name string) bool { return a.All || slices.Contains(packages.Names(targets), name) })
	return m.changeHolds(nil, toRelease), err
}

func (m machine) changeHolds(toHold, toRelease []string) state.Plan {
	if len(toHold)+len(toRelease) == 0 {
		return state.Unchanged("No changes made")
	}
	changes := value.NewDict(0)
	var would, done []string
	for _, name := range toHold {
		changes.Set(name, packages.HoldReport(name, true, true))
		would, done = append(would, "The following package would be held: "+name), append(done, "Package "+name+" is now being held")
	}
	for _, name := range toRelease {
		changes.Set(name, packages.HoldReport(name, false, true))
		would, done = append(would, "The following package would be unheld: "+name), append(done, changes.Dict(name).Text("comment"))
	}
	return state.Change(state.Would(changes, "%s", strings.Join(would, "\n")), state.Done(changes, "%s", strings.Join(done, "\n")), func(ctx context.Context) error {
		if err := m.SetHold(ctx, toHold, true); err != nil {
			return err
		}
		return m.SetHold(ctx, toRelease, false)
	})
}
