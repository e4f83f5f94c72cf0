package ipaddr

import (
	"math/big"
	"net/netip"
	"testing"

	"pgregory.net/rapid"
)

func TestANetworkSpansItsSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{4, 16}).Draw(t, "bytes")
		address, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "address"))
		network := netip.PrefixFrom(address, rapid.IntRange(0, 8*size).Draw(t, "bits"))
		span := new(big.Int).SetBytes(Last(network).AsSlice())
		span.Sub(span, new(big.Int).SetBytes(network.Masked().Addr().AsSlice())).Add(span, big.NewInt(1))
		if span.Cmp(Size(network)) != 0 {
			t.Fatalf("%s ends at %s, and has %s addresses", network, Last(network), Size(network))
		}
		if again, err := Parse(address.String() + "/" + Netmask(network).String()); size == 4 && (err != nil || again != network) {
			t.Fatalf("%s by its netmask is %s, %v", network, again, err)
		}
	})
}
