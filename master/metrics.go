package master

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"time"

	"natron/internal/job"
	"natron/master/keys"
)

// serveMetrics serves /metrics and /healthz if metrics_listen is set. The few lines are written here,
// as Prometheus's client library would slow the start of every command.
func (m *Master) serveMetrics(ctx context.Context) error {
	address := m.Config.Text("metrics_listen")
	if address == "" {
		return nil
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		m.writeMetrics(w)
	})
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := m.health(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := &http.Server{Addr: address, Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("metrics_listen: %w", err)
	}
	return nil
}

// health fails if a job could not be stored now.
func (m *Master) health(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if m.Store.Replicas == 1 && m.term.Load() == nil {
		return errors.New("the master is not ready")
	}
	if _, err := m.Store.AccountInfo(ctx); err != nil {
		return fmt.Errorf("the store does not answer: %w", err)
	}
	return m.Store.CheckRoom(0)
}

func (m *Master) writeMetrics(w io.Writer) {
	family := func(name, kind, help string) {
		fmt.Fprintf(w, "# HELP natron_%s %s\n# TYPE natron_%[1]s %[3]s\n", name, help, kind)
	}
	single := func(name, kind, help string, number int) {
		family(name, kind, help)
		fmt.Fprintf(w, "natron_%s %d\n", name, number)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	single("heap_bytes", "gauge", "Heap memory in use.", int(memory.HeapInuse))
	single("connections", "gauge", "Connections to this master's NATS server.", m.broker.Connections())
	term := m.term.Load()
	if term == nil {
		single("in_charge", "gauge", "Whether this master is the one in charge.", 0)
		return
	}
	single("in_charge", "gauge", "Whether this master is the one in charge.", 1)
	single("minions_known", "gauge", "Minions that said hello and have not been found gone.", term.Fleet.Known())
	single("jobs_open", "gauge", "Jobs that are waiting or running somewhere.", len(term.Jobs.OpenJIDs()))
	published, ended := term.Jobs.Totals()
	single("jobs_total", "counter", "Jobs since this master took charge.", published)
	family("job_results_total", "counter", "Ends of jobs on minions since this master took charge.")
	for _, status := range []job.Status{job.Succeeded, job.Failed, job.Killed, job.Expired, job.Lost} {
		fmt.Fprintf(w, "natron_job_results_total{status=%q} %d\n", status, ended[status])
	}
	family("keys", "gauge", "Minion keys by state.")
	for _, state := range keys.States() {
		fmt.Fprintf(w, "natron_keys{state=%q} %d\n", state, len(term.Keys.IDs(state)))
	}
}
