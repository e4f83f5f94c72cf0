package grains

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"natron/internal/value"
)

// probeTimeout bounds each program or look-up that a grain waits for.
const probeTimeout = 3 * time.Second

// readText returns "" for a file that cannot be read: most facts are missing on some machines.
func readText(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func output(program string, arguments ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	text, _ := exec.CommandContext(ctx, program, arguments...).Output()
	return strings.TrimSpace(string(text))
}

// fields reads lines of "name<separator>value". The first of a name wins.
func fields(text, separator string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(text) {
		name, setting, ok := strings.Cut(line, separator)
		if _, seen := found[strings.TrimSpace(name)]; ok && !seen {
			found[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(setting), `"'`)
		}
	}
	return found
}

func localeInfo() value.Value {
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C.UTF-8")
	language, encoding, _ := strings.Cut(locale, ".")
	if language == "C" {
		language = "en_US"
	}
	zone, _ := time.Now().Zone()
	return value.DictOf("defaultlanguage", language, "defaultencoding", cmp.Or(encoding, "UTF-8"),
		"detectedencoding", "utf-8", "timezone", zone)
}
