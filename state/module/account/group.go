// Package account has the states that manage local users and groups.
package account

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"natron/internal/system/accounts"
	"natron/internal/system/users"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the user and group states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("user.present", "Creates a user, or brings one up to date.", userPresent),
		state.Define("user.absent", "Removes a user.", userAbsent),
		state.Define("group.present", "Creates a group, or brings one up to date.", groupPresent),
		state.Define("group.absent", "Removes a group.", groupAbsent),
	}
}

type groupArgs struct {
	users.NewGroup
	AddUsers []string  `arg:"addusers" doc:"Users to add, keeping the other members."`
	DelUsers []string  `arg:"delusers" doc:"Users to remove, keeping the other members."`
	Members  *[]string `arg:"members" doc:"All of the members."`
}

// membership returns the members that the group should have, and how they differ from the present ones.
func (a groupArgs) membership(present []string) (members []string, changes *value.Dict) {
	changes = value.NewDict(0)
	if a.Members != nil {
		if !sameSet(present, *a.Members) {
			changes.Set("members", value.ListFrom(*a.Members))
		}
		return *a.Members, changes
	}
	added, members := plans.Missing(a.AddUsers, present), plans.Missing(present, a.DelUsers)
	if len(added) > 0 {
		changes.Set("addusers", value.ListFrom(added))
	}
	if removed := plans.Missing(present, members); len(removed) > 0 {
		changes.Set("delusers", value.ListFrom(removed))
	}
	return append(members, added...), changes
}

func groupPresent(ctx context.Context, env state.Env, a groupArgs) (state.Plan, error) {
	if a.Members != nil && len(a.AddUsers)+len(a.DelUsers) > 0 {
		return state.Plan{}, errors.New(`Conflicting options "members" with "addusers" and/or "delusers" can not be used together.`)
	}
	if len(plans.Missing(a.AddUsers, a.DelUsers)) != len(a.AddUsers) {
		return state.Plan{}, errors.New("Same user(s) can not be added and deleted simultaneously")
	}
	group, err := users.FindGroup(ctx, env.Env, a.Name)
	if err != nil || group == nil {
		return newGroup(env, a), err
	}
	members, memberChanges := a.membership(group.Members)
	changes := value.NewDict(0)
	if a.GID != nil && *a.GID != group.GID {
		changes.Set("gid", *a.GID)
	}
	if changes.Update(memberChanges); changes.Len() == 0 {
		return state.Unchanged("Group %s is present and up to date", a.Name), nil
	}
	comment := "The following group attributes are set to be changed:\n" + listed(changes)
	done := state.Done(value.DictOf("Final", "All changes applied successfully"), "%s", comment)
	return state.Change(state.Would(changes, "%s", comment), done, func(ctx context.Context) (err error) {
		if changes.Has("gid") {
			err = a.Renumber(ctx, env.Env)
		}
		if err == nil && memberChanges.Len() > 0 {
			err = users.Machine.SetMembers(ctx, env.Env, a.Name, members)
		}
		return err
	}), nil
}

func newGroup(env state.Env, a groupArgs) state.Plan {
	members, _ := a.membership(nil)
	expected := value.DictOf("name", a.Name, "members", value.ListFrom(members))
	if a.GID != nil {
		expected.Set("gid", *a.GID)
	}
	return state.Plan{Preview: state.Would(expected, "Group %s set to be added", a.Name), Apply: func(ctx context.Context) (state.Result, error) {
		if a.GID != nil && !a.NonUnique {
			if taken, err := accounts.Of(env.Env).Group(ctx, strconv.Itoa(*a.GID)); err == nil {
				return state.Result{}, fmt.Errorf("Group %s is not present but gid %d is already taken by group %s", a.Name, *a.GID, taken.Name)
			}
		}
		err := a.Add(ctx, env.Env)
		if err != nil {
			return state.Result{}, fmt.Errorf("Failed to create new group %s: %w", a.Name, err)
		}
		if len(members) > 0 {
			err = users.Machine.SetMembers(ctx, env.Env, a.Name, members)
		}
		group, lookupErr := users.FindGroup(ctx, env.Env, a.Name)
		return state.Done(users.GroupInfo(group), "New group %s created", a.Name), errors.Join(err, lookupErr)
	}}
}

func groupAbsent(ctx context.Context, env state.Env, a struct {
	Name string `arg:"name" doc:"The group's name."`
}) (state.Plan, error) {
	group, err := users.FindGroup(ctx, env.Env, a.Name)
	if err != nil || group == nil {
		return state.Unchanged("Group not present"), err
	}
	changes := value.DictOf(a.Name, "")
	return state.Change(state.Would(changes, "Group %s is set for removal", a.Name), state.Done(changes, "Removed group %s", a.Name),
		func(ctx context.Context) error { return users.Machine.Run(ctx, env.Env, a.Name, "groupdel") }), nil
}

func sameSet(a, b []string) bool { return len(plans.Missing(a, b))+len(plans.Missing(b, a)) == 0 }

func listed(changes *value.Dict) string {
	var text strings.Builder
	for key, v := range changes.Named() {
		fmt.Fprintf(&text, "%s: %s\n", key, value.Str(v))
	}
	return text.String()
}
