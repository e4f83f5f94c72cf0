package ssh

import "sync"

// transcript keeps the start and the end of a text, as a host may print without limit.
type transcript struct {
	keep int // bytes at each end

	mu         sync.Mutex
	head, tail []byte
	cut        bool
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	room := min(t.keep-len(t.head), len(data))
	t.head, t.tail = append(t.head, data[:room]...), append(t.tail, data[room:]...)
	if over := len(t.tail) - t.keep; over > 0 {
		t.tail, t.cut = t.tail[over:], true
	}
	return len(data), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cut {
		return string(t.head) + "\n[...]\n" + string(t.tail)
	}
	return string(t.head) + string(t.tail)
}
