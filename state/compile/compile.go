// Package compile turns SLS files into an ordered graph of chunks, one for each call of a state
// function. It changes nothing, and knows no state function.
package compile

import (
	"errors"
	"fmt"
	"strings"

	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
)

// Compiler gathers states with its Load methods. One of High, Declared, Lowstate and Graph then
// uses it up. Every step goes on past a fault, so that all faults are reported at once.
type Compiler struct {
	// Context holds more variables for every template.
	Context *value.Dict
	// Partial lets an extend name a state that was not loaded.
	Partial bool
	// Warnings are the declarations that have no effect, which Salt passes over in silence.
	Warnings Problems

	env          *job.Env
	problems     Problems
	declarations []*declaration
	byID         map[string]*declaration
	extensions   []*declaration
	excludes     []value.Value
	files        map[fileKey]*source
	spelt        map[fileKey]*source
	nextOrder    int
	incomplete   bool
}

// Problems are the faults of a tree. One that is from no file has an empty File.
type Problems []*renderer.Error

// ErrUnresolved marks a problem that loading more SLS might have cured.
var ErrUnresolved = errors.New("no such state")

// Lines returns each problem's text.
func (p Problems) Lines() []string {
	lines := make([]string, len(p))
	for i, problem := range p {
		if lines[i] = problem.Message; problem.File != "" {
			lines[i] = problem.Error()
		}
	}
	return lines
}

func (p Problems) Error() string { return strings.Join(p.Lines(), "\n") }

// Err returns the problems as an error, or nil if there are none.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

// firstOrder is the order of the first state that names none.
const firstOrder = 10000

// New returns a compiler that reads env.Files and renders with env.
func New(env *job.Env) *Compiler {
	return &Compiler{
		env:       env,
		byID:      map[string]*declaration{},
		files:     map[fileKey]*source{},
		spelt:     map[fileKey]*source{},
		nextOrder: firstOrder,
	}
}

// Empty reports whether loading gave neither a declaration nor a fault.
func (c *Compiler) Empty() bool {
	return len(c.declarations)+len(c.extensions)+len(c.excludes)+len(c.problems) == 0
}

// Incomplete reports whether an SLS could not be read or rendered, so that its states are missing.
func (c *Compiler) Incomplete() bool { return c.incomplete }

// High returns the declarations as they were written. The error is Problems.
func (c *Compiler) High() (*value.Dict, error) {
	c.verify()
	return c.highData(), c.problems.Err()
}

// Declared returns the chunks as they were written, without extend, exclude or reverse requisites.
// The error is Problems.
func (c *Compiler) Declared() ([]*Chunk, error) {
	c.verify()
	return c.chunks(), c.problems.Err()
}

// Lowstate returns the chunks in order. The error is Problems, and comes with what did compile.
func (c *Compiler) Lowstate() ([]*Chunk, error) {
	excluded := newExclusions(c.excludes)
	c.extend(excluded)
	c.verify()
	c.reverseRequisites(excluded)
	c.exclude(excluded)
	return c.chunks(), c.problems.Err()
}

// Graph is Lowstate with the requisites resolved, ready to run.
func (c *Compiler) Graph() (*Graph, error) {
	c.defaultFunctions()
	chunks, err := c.Lowstate()
	return newGraph(chunks, c.statelessSLS(), c.env.Config.Strings("disabled_requisites")), err
}

func (p *Problems) add(at renderer.Position, cause error, format string, a ...any) {
	problem := at.Errorf(format, a...)
	problem.Err = cause
	*p = append(*p, problem)
}

func (c *Compiler) fail(at renderer.Position, format string, a ...any) {
	c.problems.add(at, nil, format, a...)
}

func (c *Compiler) warn(at renderer.Position, format string, a ...any) {
	c.Warnings.add(at, nil, format, a...)
}

// failWith records an error that may know its own line.
func (c *Compiler) failWith(at renderer.Position, prefix string, err error) {
	var located *renderer.Error
	if !errors.As(err, &located) {
		c.problems.add(at, err, "%s%v", prefix, err)
		return
	}
	problem := *located
	problem.Message = fmt.Sprint(prefix, problem.Message)
	c.problems = append(c.problems, &problem)
}
