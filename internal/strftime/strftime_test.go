package strftime

import (
	"testing"
	"time"
)

func TestFormat(t *testing.T) {
	const format = "%c|%-d|%e|%_m|%^a|%U %W %V %G|%j|%I%p|%f|%s|%%|%Q|%"
	const want = "Sun Jan  1 00:04:05 2023|1| 1| 1|SUN|01 00 52 2022|001|12AM|000006|1672531445|%|%Q|%"
	if got := Format(time.Date(2023, 1, 1, 0, 4, 5, 6000, time.UTC), format); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
