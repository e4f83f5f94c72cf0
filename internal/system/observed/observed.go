// Package observed keeps what a job has learnt by asking the machine's programs, until something
// changes the machine.
package observed

import (
	"sync"

	"natron/internal/job"
)

type answers struct {
	mu    sync.Mutex
	known map[string]any
}

// Forget drops every answer. The state runner calls it whenever a state changes anything.
func Forget(env *job.Env) {
	a := job.Slot[answers](env.Job)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.known = nil
}

// Get returns the answer to a question, and calls ask only if it is not known. The caller must not
// change the answer, and ask must not call Get.
func Get[T any](env *job.Env, question string, ask func() (T, error)) (T, error) {
	a := job.Slot[answers](env.Job)
	a.mu.Lock()
	defer a.mu.Unlock()
	if answer, ok := a.known[question].(T); ok {
		return answer, nil
	}
	answer, err := ask()
	if err == nil {
		if a.known == nil {
			a.known = map[string]any{}
		}
		a.known[question] = answer
	}
	return answer, err
}
