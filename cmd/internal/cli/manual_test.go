package cli

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"natron/internal/job"
	"natron/internal/system/process"
	proxyfunction "natron/proxy/function"
)

// TestCommandsInTheManualExist checks the flags and the function of every command line in the manual
// and in the help, also those that need devices or other hosts to run.
func TestCommandsInTheManualExist(t *testing.T) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	texts := map[string]string{}
	for _, path := range append(pages, "../../../README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Base(path)] = string(page)
	}
	delete(texts, "differences.md") // it quotes what does not work
	delete(texts, "python.md")      // it calls a site's own functions
	for _, command := range Root().Commands() {
		texts["the help of "+command.Name()] = command.Example
	}
	commandLine := regexp.MustCompile("(?m)(?:^[ $]*|`)((?:natron|salt(?:-[a-z]+)?) [^`\n]*)")
	for where, text := range texts {
		for _, found := range commandLine.FindAllStringSubmatch(text, -1) {
			line, _, _ := strings.Cut(found[1], " # ")
			if err := checkCommandLine(line); err != nil {
				t.Errorf("%s: %s: %v", where, line, err)
			}
		}
	}
}

func checkCommandLine(line string) error {
	words, err := process.Split(line)
	if err != nil {
		return err
	}
	command, rest, err := CommandFor(words[0]).Find(words[1:])
	if err != nil {
		return err
	}
	command.InitDefaultHelpFlag()
	command.SetGlobalNormalizationFunc(saltFlagSpellings)
	if err := command.ParseFlags(rest); err != nil && !strings.Contains(err.Error(), "needs an argument") { // prose names a flag alone
		return err
	}
	functions := job.NewTable(proxyfunction.Functions())
	maps.Copy(functions, masterFunctions())
	place := map[string]int{"salt": 1, "ssh": 1, "call": 0, "run": 0}
	name := strings.TrimPrefix(command.Name(), "salt-")
	if name == "run" {
		functions = runners()
	}
	if at, takesFunction := place[name]; takesFunction && strings.Contains(command.Flags().Arg(at), ".") && functions[command.Flags().Arg(at)] == nil {
		return errors.New("there is no such function")
	}
	return nil
}
