package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"testing"

	"natron/internal/job"
)

func doubling() StreamServer {
	return StreamServer{ID: "web1", Handlers: Handlers{OpAsk: Handle(func(_ context.Context, _ string, n int) (int, error) { return 2 * n, nil })}}
}

func TestStreamPairsConcurrentCalls(t *testing.T) {
	down, toCaller := io.Pipe()
	up, toServer := io.Pipe()
	served := make(chan Outcome)
	go func() {
		outcome, _ := doubling().Serve(t.Context(), up, toCaller, Launch{})
		toCaller.Close()
		up.Close()
		served <- outcome
	}()
	caller, err := OpenStream(down, toServer)
	if err != nil {
		t.Fatal(err)
	}
	var calls sync.WaitGroup
	for n := range 500 {
		calls.Go(func() {
			var got int
			if err := caller.Call(t.Context(), OpAsk, n, &got); err != nil || got != 2*n {
				t.Errorf("%d gave %d, %v", n, got, err)
			}
		})
	}
	calls.Wait()
	if _, refused := errors.AsType[*RemoteError](caller.Call(t.Context(), OpReturn, 0, nil)); !refused {
		t.Error("an operation that is not served was not refused")
	}
	if err := caller.Finish(Outcome{Status: job.Succeeded}); err != nil || (<-served).Status != job.Succeeded {
		t.Errorf("the outcome did not arrive: %v", err)
	}
	if err := caller.Call(t.Context(), OpAsk, 1, nil); !errors.Is(err, ErrStreamLost) {
		t.Errorf("a call after the end gave %v", err)
	}
}

func successOnTheWire() []byte {
	var wire bytes.Buffer
	_ = (&StreamCaller{frames: framer{to: &wire}}).Finish(OutcomeOf(job.Outcome{Status: job.Succeeded, Value: "all is well"}))
	return wire.Bytes()
}

func TestDamagedOutcomeIsNoResult(t *testing.T) {
	whole := successOnTheWire()
	for at := range whole {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{whole[:at], flipped, bytes.Join([][]byte{whole[:at], whole[at:]}, []byte("noise"))} {
			if _, err := doubling().Serve(t.Context(), bytes.NewReader(damaged), io.Discard, Launch{}); err == nil {
				t.Errorf("%q passed for a result", damaged)
			}
		}
	}
}

func FuzzStreamServer(f *testing.F) {
	f.Add(successOnTheWire())
	f.Fuzz(func(t *testing.T, wire []byte) {
		if outcome, err := doubling().Serve(t.Context(), bytes.NewReader(wire), io.Discard, Launch{}); err != nil && outcome.Status == job.Succeeded {
			t.Errorf("a success came with %v", err)
		}
	})
}
