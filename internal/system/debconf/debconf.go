// Package debconf reads and presets the answers to Debian packages' questions.
package debconf

import (
	"context"
	"errors"
	"strings"

	"natron/internal/job"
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

// Differing returns the answers that debconf does not have yet.
func Differing(ctx context.Context, env *job.Env, answers []Answer) (differing []Answer, err error) {
	var questions strings.Builder
	for _, a := range answers {
		if err := textedit.OneLine(a.Package, a.Question, a.Type); err != nil || strings.ContainsAny(a.Value, "\r\n") {
			return nil, errors.New("The answer to " + a.Question + " has to be a single line")
		}
		questions.WriteString("GET " + a.Question + "\n")
	}
	command := process.Command{Argv: []string{"debconf-communicate"}, Stdin: strings.NewReader(questions.String()), Env: []string{"DEBIAN_FRONTEND=noninteractive"}}
	result, err := command.Run(ctx, env) // it exits with the status of the last reply
	replies := strings.Split(result.Stdout, "\n")
	for i, a := range answers {
		if i >= len(replies) || strings.TrimSpace(replies[i]) != strings.TrimSpace("0 "+a.Value) {
			differing = append(differing, a)
		}
	}
	return differing, err
}

// Set presets answers.
func Set(ctx context.Context, env *job.Env, answers []Answer) error {
	var lines strings.Builder
	for _, a := range answers {
		lines.WriteString(strings.Join([]string{a.Package, a.Question, a.Type, a.Value}, " ") + "\n")
	}
	_, err := process.Command{Argv: []string{"debconf-set-selections"}, Stdin: strings.NewReader(lines.String())}.Output(ctx, env)
	return err
}
