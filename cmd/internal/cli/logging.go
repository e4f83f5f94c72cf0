package cli

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"natron/cmd/internal/output"
	"natron/internal/config"
)

// logger logs to standard error, and to --log-file or else to file, unless that is "".
func (f *commonFlags) logger(settings *config.Config, file string) (*slog.Logger, error) {
	options := &slog.HandlerOptions{}
	switch name := cmp.Or(f.logLevel, settings.Text("log_level")); name {
	case "quiet", "critical":
		options.Level = slog.LevelError + 4
	case "error":
		options.Level = slog.LevelError
	case "warning", "warn":
		options.Level = slog.LevelWarn
	case "info", "profile":
		options.Level = slog.LevelInfo
	case "debug", "trace", "garbage", "all":
		options.Level = slog.LevelDebug
	default:
		return nil, exitWith(output.ExitUsage, "'%s' is not a log level; choose quiet, error, warning, info or debug", name)
	}
	var to io.Writer = os.Stderr
	if file = cmp.Or(f.logFile, file); file != "" && !strings.Contains(file, "://") {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return nil, err
		}
		to = io.MultiWriter(os.Stderr, logFile(file))
	}
	if settings.Text("log_format") == "json" {
		return slog.New(slog.NewJSONHandler(to, options)), nil
	}
	return slog.New(slog.NewTextHandler(to, options)), nil
}

// logFile opens its file for each line, so that rotating it needs no signal.
type logFile string

func (path logFile) Write(line []byte) (int, error) {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(line)
}
