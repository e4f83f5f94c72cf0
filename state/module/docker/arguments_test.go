package docker

import (
	"fmt"
	"testing"

	"natron/internal/value"
)

func TestFormsOfPortBindings(t *testing.T) {
	for want, given := range map[string]value.Value{
		"map[80/tcp:[map[HostIp: HostPort:8080]]]":                               value.DictOf(80, 8080),
		"map[53/udp:[map[HostIp:127.0.0.1 HostPort:5353]]]":                      value.DictOf("53/udp", value.ListOf("127.0.0.1", 5353)),
		"map[80/tcp:[map[HostIp: HostPort:]]]":                                   value.DictOf(80, nil),
		"map[80/tcp:[map[HostIp:::1 HostPort:90-99]]]":                           "[::1]:90-99:80",
		"map[1/tcp:[map[HostIp: HostPort:11]] 2/tcp:[map[HostIp: HostPort:12]]]": value.ListOf("11-12:1-2"),
	} {
		var items publications
		if err := items.UnmarshalArg(given); err != nil {
			t.Fatal(err)
		}
		if got, err := bindings(items); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s gave %v, %v", value.Repr(given), got, err)
		}
	}
	for _, bad := range []string{"http", "1-3:1-2", "70000", "2-1"} {
		if _, err := bindings([]string{bad}); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
