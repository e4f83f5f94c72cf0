package firewalld

import "testing"

func TestRichRulesCompareByMeaning(t *testing.T) {
	const listed = `rule family="ipv4" source NOT address="10.0.0.1" destination address="10.0.0.2" port port="22" protocol="tcp" accept`
	for rule, same := range map[string]bool{
		"rule family=ipv4 port protocol=tcp port=22 destination address=10.0.0.2 source not address='10.0.0.1' accept": true,
		"rule family=ipv4 source not address=10.0.0.2 destination address=10.0.0.1 port port=22 protocol=tcp accept":   false,
		"rule family=ipv4 source address=10.0.0.1 destination not address=10.0.0.2 port port=22 protocol=tcp accept":   false,
	} {
		if got := len(missing([]string{rule}, []string{listed})) == 0; got != same {
			t.Errorf("%s: same is %v", rule, got)
		}
	}
}
