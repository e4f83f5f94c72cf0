package master

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"natron/internal/value"
	"natron/transport"
)

// rates rations what each minion may have the master store unasked.
type rates struct{ byMinion sync.Map }

// Each item costs at least leastCost bytes of an allowance that refills slowly.
const (
	leastCost       = 8 << 10
	bytesPerSecond  = 16 << 10
	bytesInOneBurst = 16 << 20
)

func (r *rates) spend(id string, size int) bool {
	known, ok := r.byMinion.Load(id)
	if !ok {
		known, _ = r.byMinion.LoadOrStore(id, rate.NewLimiter(bytesPerSecond, bytesInOneBurst))
	}
	limiter, _ := known.(*rate.Limiter)
	return limiter.AllowN(time.Now(), max(size, leastCost))
}

// answers keeps a request that is sent again, after a lost connection, from acting twice. It holds
// two generations of recent answers.
type answers struct {
	mu         sync.Mutex
	fresh, old map[string]func() (value.Encoded, error)
	size       int
}

func (a *answers) once(id, nonce string, answer func() (value.Encoded, error)) (value.Encoded, error) {
	const budget, overhead, longestNonce = 8 << 20, 512, 64
	if len(nonce) > longestNonce {
		return nil, errors.New("malformed nonce")
	}
	key := id + "/" + nonce
	a.mu.Lock()
	get := a.fresh[key]
	if get == nil {
		get = a.old[key]
	}
	if get == nil {
		if a.fresh == nil || a.size > budget {
			a.old, a.fresh, a.size = a.fresh, map[string]func() (value.Encoded, error){}, 0
		}
		get = sync.OnceValues(answer)
		a.fresh[key] = get
	}
	a.mu.Unlock()
	encoded, err := get()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.size += overhead + len(encoded); errors.Is(err, transport.ErrTryLater) {
		delete(a.fresh, key)
		delete(a.old, key)
	}
	return encoded, err
}
