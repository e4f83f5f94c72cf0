// Package test is the test.* functions, which check that a minion answers and what reaches it.
package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/digest"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/version"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		constant("test.ping", "Returns True, to show that the minion answers.", true),
		constant("test.true", "Returns True.", true),
		constant("test.false", "Returns False.", false),
		constant("test.version", "Returns the version of Salt that Natron stands in for.", version.Salt),
		job.Query("test.versions_information", "Returns the versions of Natron and of what it is built on.", versions),
		job.Query("test.versions_report", "Returns the versions of Natron and of what it is built on.", versions),
		job.Query("test.echo", "Returns its argument.", echo),
		job.Query("test.outputter", "Returns its argument, to try an outputter on.", outputter),
		job.Query("test.arg", "Returns the arguments as the minion received them.", mapArguments(identity)),
		job.Query("test.arg_clean", "Returns the arguments as the minion received them.", mapArguments(identity)),
		job.Query("test.arg_type", "Returns the type of each argument.", mapArguments(typeOf)),
		job.Query("test.arg_repr", "Returns the arguments in Python's notation.", argRepr),
		job.Query("test.kwarg", "Returns the keyword arguments.", keywords),
		job.Define("test.sleep", "Waits, then returns True.", sleep),
		job.Define("test.rand_sleep", "Waits for a random time, then returns True.", randomSleep),
		job.Query("test.retcode", "Returns True with the given exit code.", retcode),
		job.Query("test.exception", "Fails with a message.", exception),
		job.Query("test.raise_exception", "Fails with an exception's name and arguments.", raise),
		job.Query("test.assertion", "Fails unless its argument is true.", assertion),
		job.Query("test.conf_test", "Returns the setting test.foo.", confTest),
		job.Query("test.random_hash", "Returns the hash of a random number.", randomHash),
		job.Query("test.rand_str", "Returns the hash of a random number.", randomHash),
		job.Query("test.fib", "Returns a Fibonacci number and the seconds that it took.", fibonacci),
		job.Query("test.get_opts", "Returns the minion's settings.", settings),
		job.Query("test.provider", "Returns the name of the module that Salt would use for a family of functions.", provider),
		job.Define("test.cross_test", "Calls another function.", cross),
	}
}

// ForRunners returns those of the family that salt-run has too.
func ForRunners() []job.Function {
	arg := job.Query("test.arg", "Returns the arguments as the master received them.", mapArguments(identity))
	return []job.Function{arg, arg.Alias("test.raw_arg"),
		job.Define("test.sleep", "Waits, then returns True.", sleep),
	}
}

func constant(name, doc string, result value.Value) job.Function {
	return job.Query(name, doc, func(context.Context, *job.Env, job.NoArgs) (value.Value, error) { return result, nil })
}

func versions(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return value.DictOf(
		"Salt Version", value.DictOf("Salt", version.Salt, "Natron", version.Natron(), "Commit", version.Commit()),
		"System Versions", value.DictOf("Go", runtime.Version(), "system", runtime.GOOS, "machine", runtime.GOARCH)), nil
}

func echo(_ context.Context, _ *job.Env, a struct {
	Text value.Value `arg:"text,required" doc:"What to return."`
}) (value.Value, error) {
	return a.Text, nil
}

func outputter(_ context.Context, _ *job.Env, a struct {
	Data value.Value `arg:"data,required" doc:"What to return."`
}) (value.Value, error) {
	return a.Data, nil
}

type anyArguments struct {
	Positional []value.Value `arg:",rest"`
	Keywords   *value.Dict   `arg:",extra"`
}

func identity(v value.Value) value.Value { return v }

func typeOf(v value.Value) value.Value { return "<class '" + value.TypeName(v) + "'>" }

func mapArguments(show func(value.Value) value.Value) func(context.Context, *job.Env, anyArguments) (value.Value, error) {
	return func(_ context.Context, _ *job.Env, a anyArguments) (value.Value, error) {
		positional, named := &value.List{}, &value.Dict{}
		for _, v := range a.Positional {
			positional.Append(show(v))
		}
		for name, v := range a.Keywords.All() {
			named.Put(name, show(v))
		}
		return value.DictOf("args", positional, "kwargs", named), nil
	}
}

func argRepr(_ context.Context, _ *job.Env, a anyArguments) (value.Value, error) {
	return value.DictOf("args", value.Repr(value.Tuple(a.Positional)), "kwargs", value.Repr(a.Keywords)), nil
}

func keywords(_ context.Context, _ *job.Env, a struct {
	Keywords *value.Dict `arg:",extra"`
}) (value.Value, error) {
	return a.Keywords, nil
}

func sleep(ctx context.Context, _ *job.Env, a struct {
	Seconds float64 `arg:"length|s_time,required" doc:"The seconds to wait."`
}) (value.Value, error) {
	return true, clock.Sleep(ctx, clock.Seconds(a.Seconds))
}

func randomSleep(ctx context.Context, _ *job.Env, a struct {
	Most float64 `arg:"max" default:"60" doc:"The most seconds to wait."`
}) (value.Value, error) {
	return true, clock.Sleep(ctx, clock.Seconds(rand.Float64()*a.Most))
}

func retcode(_ context.Context, _ *job.Env, a struct {
	Code int `arg:"code" default:"42" doc:"The exit code."`
}) (value.Value, error) {
	return job.Exit{Value: true, Code: a.Code}, nil
}

func exception(_ context.Context, _ *job.Env, a struct {
	Message string `arg:"message" default:"Test Exception" doc:"The error's text."`
}) (value.Value, error) {
	return nil, errors.New(a.Message)
}

func raise(_ context.Context, _ *job.Env, a struct {
	Name string `arg:"name,required" doc:"The exception, such as ValueError."`
	anyArguments
}) (value.Value, error) {
	return nil, fmt.Errorf("%s: %s", a.Name, strings.Join(value.Strings(value.Tuple(a.Positional)), ", "))
}

func assertion(_ context.Context, _ *job.Env, a struct {
	Holds value.Value `arg:"assertion,required" doc:"What must be true."`
}) (value.Value, error) {
	if !value.Truth(a.Holds) {
		return nil, errors.New("AssertionError")
	}
	return nil, nil
}

func confTest(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	return env.Call(ctx, "config.option", args.Of("test.foo"))
}

func randomHash(_ context.Context, env *job.Env, a struct {
	Size int    `arg:"size" default:"9999999999" doc:"The largest number."`
	Hash string `arg:"hash_type" doc:"The hash; by default the setting hash_type."`
}) (value.Value, error) {
	return digest.OfRandom(cmp.Or(a.Hash, env.Config.Text("hash_type"), "sha256"), a.Size)
}

func fibonacci(_ context.Context, _ *job.Env, a struct {
	N int `arg:"num,required" doc:"Which number of the series, at most 92."`
}) (value.Value, error) {
	if a.N < 0 || a.N > 92 {
		return nil, errors.New("num must be from 0 to 92")
	}
	start := time.Now()
	current, next := 0, 1
	for range a.N {
		current, next = next, current+next
	}
	return value.Tuple{current, time.Since(start).Seconds()}, nil
}

func settings(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	return env.Config.Values().Clone(), nil
}

func cross(ctx context.Context, env *job.Env, a struct {
	Function  string        `arg:"func,required" doc:"The function to call."`
	Arguments []value.Value `arg:"args" doc:"Its arguments."`
}) (value.Value, error) {
	return env.Call(ctx, a.Function, args.Of(a.Arguments...))
}
