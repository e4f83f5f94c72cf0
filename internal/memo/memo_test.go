package memo

import "testing"

func TestKeepsWhatIsUsedAndDropsTheRest(t *testing.T) {
	var cache Cache[int, int]
	computed := map[int]int{}
	get := func(key int) {
		got, err := cache.Get(key, budget/10, func() (int, error) {
			computed[key]++
			return -key, nil
		})
		if got != -key || err != nil {
			t.Fatalf("key %d gave %d, %v", key, got, err)
		}
	}
	for key := range 100 {
		get(key)
		get(0)
	}
	if get(1); computed[0] != 1 || computed[1] != 2 {
		t.Errorf("the busy key was computed %d times, and the idle one %d times", computed[0], computed[1])
	}
}
