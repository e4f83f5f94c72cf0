package python

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/value"
)

// Error is an exception that the site's Python raised.
type Error struct {
	Message string
	File    string // the site's file in which it was raised, if it is not one of salt.exceptions
	Line    int
	// BadArguments says that the arguments did not fit the function.
	BadArguments bool
}

func (e *Error) Error() string {
	if e.File == "" {
		return e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Service answers one kind of call from Python.
type Service func(ctx context.Context, request *value.Dict) (value.Value, error)

// Request is a call of one of the operations in lib/natron_helper.py.
type Request struct {
	Operation string
	Arguments *value.Dict
	// Services are what Python may call during this request, beside the usual.
	Services map[string]Service
}

// session is a job's Python.
type session struct {
	turn   sync.Mutex
	helper *helper
}

// turnKey finds the lock that a call takes when it is made on behalf of Python that is waiting.
type turnKey struct{ *session }

// Call runs an operation in the job's helper. Calls from several goroutines take turns.
func Call(ctx context.Context, env *job.Env, request Request) (value.Value, error) {
	s := job.Slot[session](env.Job)
	turn, nested := ctx.Value(turnKey{s}).(*sync.Mutex)
	if !nested {
		turn = &s.turn
	}
	turn.Lock()
	defer turn.Unlock()
	if !nested && (s.helper == nil || s.helper.hasExited()) {
		h, err := start(ctx, env)
		if err != nil {
			return nil, err
		}
		s.helper = h
		env.Job.Defer(func() error { h.stop(); return nil })
	}
	defer accounts.Of(env).Forget()
	defer context.AfterFunc(ctx, s.helper.kill)()
	c := conversation{Request: request, helper: s.helper, env: env}
	result, err := c.hold(context.WithValue(ctx, turnKey{s}, &sync.Mutex{}))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return result, nil
}

// conversation is one request, with the calls that Python makes to answer it.
type conversation struct {
	Request
	*helper
	env *job.Env
}

func (c conversation) hold(ctx context.Context) (value.Value, error) {
	if err := c.send(c.Operation, c.Arguments, job.Slot[catalog](c.env.Job).generation(), c.editionOf(c.env.Config)); err != nil {
		return nil, err
	}
	for {
		operation, message, err := c.receive()
		switch {
		case err != nil:
			return nil, err
		case operation == "return":
			return message.Get("value"), nil
		case operation == "raise":
			line, _ := message.Get("line").(int)
			return nil, &Error{Message: message.Text("message"), File: message.Text("file"), Line: line, BadArguments: message.Get("arguments") == true}
		}
		answer, err := c.serve(ctx, operation, message)
		if err == nil {
			err = c.send("return", answer)
		}
		if err != nil {
			if err := c.send("raise", err.Error()); err != nil {
				return nil, err
			}
		}
	}
}
