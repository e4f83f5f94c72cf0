package transport

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// brokerLog passes the server's messages on, at levels that suit an operator of Natron.
type brokerLog struct {
	log   *slog.Logger
	fatal chan error

	mu       sync.Mutex
	lastWarn time.Time
}

func (l *brokerLog) Noticef(format string, a ...any) { l.Debugf(format, a...) }
func (l *brokerLog) Tracef(string, ...any)           {}
func (l *brokerLog) Errorf(format string, a ...any)  { l.Warnf(format, a...) }

func (l *brokerLog) Debugf(format string, a ...any) {
	if l.log.Enabled(context.Background(), slog.LevelDebug) {
		l.log.Debug(fmt.Sprintf(format, a...))
	}
}

// Warnf passes on one warning a second, as any peer can cause them. The gate reports logins itself,
// and routes are verified by key, which the server cannot see.
func (l *brokerLog) Warnf(format string, a ...any) {
	message := fmt.Sprintf(format, a...)
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.lastWarn) < time.Second || strings.Contains(message, "authentication error") || strings.Contains(message, "solicited routes will not be verified") {
		l.Debugf("%s", message)
		return
	}
	l.lastWarn = time.Now()
	l.log.Warn(message)
}

func (l *brokerLog) Fatalf(format string, a ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, a...):
	default:
	}
}
