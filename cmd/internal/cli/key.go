package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/value"
	"natron/master"
	"natron/master/keys"
	"natron/master/runner"
	"natron/transport"
)

type keyOptions struct {
	operatorFlags
	runner.Movable
	matches                                    map[string]*string // by action
	all                                        map[string]*bool
	list, generate, genDir                     string
	listAll, yes, quiet, includeAll, importing bool
}

func keyCommand() *cobra.Command {
	o := keyOptions{matches: map[string]*string{}, all: map[string]*bool{}}
	command := &cobra.Command{
		Use:     "key [flags]",
		Short:   "List, accept, reject and delete minions' keys",
		Example: "  salt-key -L\n  salt-key -f web1\n  salt-key -y -a 'web*'",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return o.run(command) },
	}
	flags := command.Flags()
	for _, action := range [][3]string{
		{"accept", "a", "accept the pending keys"}, {"reject", "r", "reject the pending keys"}, {"delete", "d", "delete the keys"},
		{"print", "p", "print the public keys"}, {"finger", "f", "print the fingerprints"},
	} {
		o.matches[action[0]] = flags.StringP(action[0], action[1], "", action[2]+" whose ids match this `glob`")
		o.all[action[0]] = flags.BoolP(action[0]+"-all", strings.ToUpper(action[1]), false, action[2]+", all of them")
	}
	flags.StringVarP(&o.list, "list", "l", "", "list the keys that are accepted, unaccepted, rejected or denied, or all")
	flags.BoolVarP(&o.listAll, "list-all", "L", false, "list every key")
	flags.BoolVar(&o.Accepted, "include-accepted", false, "reject accepted keys too")
	flags.BoolVar(&o.Rejected, "include-rejected", false, "accept rejected keys too")
	flags.BoolVar(&o.Denied, "include-denied", false, "accept or reject denied keys too")
	flags.BoolVar(&o.includeAll, "include-all", false, "accept rejected keys, and reject accepted ones, too")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "do not say what is done")
	flags.StringVar(&o.generate, "gen-keys", "", "write a new pair of keys, `NAME`.pem and NAME.pub")
	flags.StringVar(&o.genDir, "gen-keys-dir", ".", "the `folder` for --gen-keys")
	flags.BoolVar(&o.importing, "import", false, "accept the public keys on standard input, given as JSON by id")
	o.operatorFlags.add(command)
	return command
}

func (o *keyOptions) run(command *cobra.Command) error {
	if o.generate != "" {
		return generateKeys(filepath.Join(o.genDir, o.generate))
	}
	action, match := "", ""
	for name, text := range o.matches {
		if given := command.Flags().Changed(name); (given || *o.all[name]) && (action != "" || given && *text == "") {
			return usageError(command, errors.New("choose one action, with ids that are not empty"))
		} else if given || *o.all[name] {
			action, match = name, cmp.Or(*text, "*")
		}
	}
	s, err := o.open("salt-key")
	if err != nil {
		return err
	}
	if o.importing {
		return importKeys(command.Context(), s)
	}
	switch action {
	case "":
		return o.listKeys(command.Context(), s)
	case "print", "finger":
		return showKeys(command.Context(), s, action, match)
	}
	return o.move(command.Context(), s, action, match)
}

func generateKeys(name string) error {
	if _, err := os.Lstat(name + ".pem"); err == nil {
		return fmt.Errorf("%s.pem exists already", name)
	}
	identity, err := transport.LoadIdentity(name + ".pem")
	if err != nil {
		return err
	}
	return os.WriteFile(name+".pub", []byte(identity.Public()+"\n"), 0o644)
}

// importKeys accepts all the keys that it can, and fails if there was one that it could not.
func importKeys(ctx context.Context, s *session) error {
	text, err := io.ReadAll(os.Stdin)
	parsed, fault := value.ParseJSON(text)
	byID, ok := parsed.(*value.Dict)
	if err = errors.Join(err, fault); err != nil || !ok || byID.Len() == 0 {
		return errors.Join(errors.New(`expected {"ID": "KEY", ...} on standard input`), err)
	}
	for id, key := range byID.Named() {
		if _, fault := s.query(ctx, "key.seed", args.Of(id, value.Str(key))); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", id, fault))
		} else {
			fmt.Printf("Key for minion %s accepted.\n", id)
		}
	}
	return err
}

func (o *keyOptions) listKeys(ctx context.Context, s *session) error {
	listed, err := s.query(ctx, "key.list_all", args.Call{})
	if err != nil {
		return err
	}
	if o.list != "" && o.list != "all" {
		state := map[string]keys.State{"ac": keys.Accepted, "pr": keys.Pending, "un": keys.Pending, "re": keys.Rejected, "de": keys.Denied}[fmt.Sprintf("%.2s", o.list)]
		if state == "" {
			return exitWith(output.ExitUsage, "--list takes accepted, unaccepted, rejected, denied or all")
		}
		ids, _ := value.Step(listed, string(state))
		listed = value.DictOf(string(state), ids)
	}
	return s.printer.Print(listed, "key", false)
}

// showKeys also shows the master's own key, which needs no running master.
func showKeys(ctx context.Context, s *session, action, match string) error {
	shown := &value.Dict{}
	if match == "master" || glob.Match(match, "master.pub") {
		identity, err := transport.LoadIdentity(master.IdentityPath(s.settings))
		if err != nil {
			return err
		}
		own := string(identity.Public())
		if action == "finger" {
			own = identity.Public().Fingerprint()
		}
		shown.Set("local", value.DictOf("master.pub", own))
	}
	found, err := s.query(ctx, "key."+action, args.Of(match))
	if byState, ok := found.(*value.Dict); ok {
		shown.Update(byState)
	}
	if err != nil && (shown.Len() == 0 || !errors.Is(err, transport.ErrNoMaster)) {
		return err
	} else if shown.Len() == 0 {
		return fmt.Errorf("The key glob '%s' does not match any keys.", match)
	}
	return s.printer.Print(shown, "key", false)
}

// move changes exactly the keys that it has shown, even if others arrive while it asks.
func (o *keyOptions) move(ctx context.Context, s *session, action, match string) error {
	to, done := keys.State(""), "deleted"
	if action != "delete" {
		to, done = map[string]keys.State{"accept": keys.Accepted, "reject": keys.Rejected}[action], action+"ed"
	}
	o.Accepted, o.Rejected = o.Accepted || o.includeAll, o.Rejected || o.includeAll
	found, err := s.query(ctx, "key.print", args.Of(match))
	if err != nil {
		return err
	}
	all, _ := found.(*value.Dict)
	chosen, listed := &value.Dict{}, &value.Dict{}
	var ids []string
	for _, state := range o.From(to) {
		if byID := all.Dict(string(state)); byID != nil {
			chosen.Set(string(state), byID)
			listed.Set(string(state), value.ListOf(byID.Keys()...))
			ids = append(ids, value.Strings(listed.Get(string(state)))...)
		}
	}
	if ids == nil {
		return o.nothingToMove(s, match, to, all)
	}
	if !o.quiet || !o.yes {
		fmt.Printf("The following keys are going to be %s:\n", done)
		if err := s.printer.Print(listed, "key", false); err != nil {
			return err
		}
	}
	if !o.yes && !confirm(action == "accept") {
		return exitWith(output.ExitFailed, "Nothing was changed.")
	}
	if _, err := s.query(ctx, "key.move", args.Of(chosen, string(to))); err != nil || o.quiet {
		return err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		fmt.Printf("Key for minion %s %s.\n", id, done)
	}
	return nil
}

// nothingToMove fails, unless the keys are where the operator wants them or the glob was for all.
func (o *keyOptions) nothingToMove(s *session, match string, to keys.State, found *value.Dict) error {
	message := fmt.Sprintf("The key glob '%s' does not match any unaccepted keys.", match)
	if to == "" {
		message = fmt.Sprintf("The key glob '%s' does not match any accepted, unaccepted or rejected keys.", match)
	}
	if match == "*" || to == "" || found.Has(string(to)) {
		_, err := fmt.Fprintln(s.printer.To, message)
		return err
	}
	return errors.New(message)
}

// confirm takes an empty line for the default, and no line at all for no.
func confirm(byDefault bool) bool {
	fmt.Print(map[bool]string{true: "Proceed? [n/Y] ", false: "Proceed? [N/y] "}[byDefault])
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return strings.HasPrefix(strings.ToLower(answer), "y") || answer == "\n" && byDefault
}
