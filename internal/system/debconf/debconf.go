// Package debconf reads and presets the answers to Debian packages' questions.
package debconf

import (
	"context"
	"errors"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/observed"
	"natron/internal/system/process"
	"natron/internal/textedit"
)

// Answer is one line of debconf-set-selections.
type Answer struct{ Package, Question, Type, Value string }

// ParseSelections reads the format of debconf-set-selections.
func ParseSelections(text string) (answers []Answer) {
	for _, row := range (&textedit.File{Text: strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)}).Rows() {
		words := strings.Fields(row)
		if len(words) < 3 || words[0][0] == '#' {
			continue
		}
		for _, word := range words[:3] {
			_, row, _ = strings.Cut(row, word)
		}
		answers = append(answers, Answer{words[0], words[1], words[2], strings.TrimSpace(row)})
	}
	return answers
}

// Differing returns the answers that debconf does not have yet. As debconf is slow to start, it is
// asked at the same time for the questions that are likely to come up later in the job.
func Differing(ctx context.Context, env *job.Env, answers []Answer, likely []string) (differing []Answer, err error) {
	questions := slices.DeleteFunc(slices.Clone(likely), func(question string) bool { return textedit.OneLine(question) != nil })
	for _, a := range answers {
		if err := textedit.OneLine(a.Package, a.Question, a.Type, a.Value); err != nil {
			return nil, errors.New("The answer to " + a.Question + " has to be a single line")
		}
		questions = append(questions, a.Question)
	}
	slices.Sort(questions)
	replies, err := ask(ctx, env, slices.Compact(questions))
	for _, a := range answers {
		if replies[a.Question] != strings.TrimSpace("0 "+a.Value) {
			differing = append(differing, a)
		}
	}
	return differing, err
}

func ask(ctx context.Context, env *job.Env, questions []string) (map[string]string, error) {
	script := "GET " + strings.Join(questions, "\nGET ") + "\n"
	return observed.Get(env, "debconf "+script, func() (map[string]string, error) {
		command := process.Command{Argv: []string{"debconf-communicate"}, Stdin: strings.NewReader(script), Env: []string{"DEBIAN_FRONTEND=noninteractive"}}
		result, err := command.Run(ctx, env) // it exits with the status of the last reply
		replies := map[string]string{}
		for i, reply := range strings.Split(result.Stdout, "\n") {
			if i < len(questions) {
				replies[questions[i]] = strings.TrimSpace(reply)
			}
		}
		return replies, err
	})
}

// Set presets answers.
func Set(ctx context.Context, env *job.Env, answers []Answer) error {
	defer observed.Forget(env)
	var lines strings.Builder
	for _, a := range answers {
		lines.WriteString(strings.Join([]string{a.Package, a.Question, a.Type, a.Value}, " ") + "\n")
	}
	_, err := process.Command{Argv: []string{"debconf-set-selections"}, Stdin: strings.NewReader(lines.String())}.Output(ctx, env)
	return err
}
