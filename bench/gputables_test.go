package bench

import (
	"testing"
	"time"

	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

// BenchmarkGPUTables times grouping and joins on resident slices, and the same under Par.
func BenchmarkGPUTables(b *testing.B) {
	const n = 1 << 26
	g, source := gpuOpen(b), testkit.NewSource(1)
	scatter := func(i int) uint32 { return uint32(i) * 2654435761 }
	hostPrices := testkit.Make(n, func(int) float64 { return source.Float64() })
	for _, size := range []struct {
		name   string
		groups int
	}{{"100", 100}, {"2^20", 1 << 20}, {"2^24", 1 << 24}} {
		hostKeys, hostTable := testkit.Make(n, func(int) uint32 { return scatter(source.IntN(size.groups)) }), testkit.Make(size.groups, scatter)
		for _, p := range []policy.Policy{policy.On(g), policy.Par} {
			keys, table, prices, totals := gpuResident(b, p, hostKeys), gpuResident(b, p, hostTable), gpuResident(b, p, hostPrices), gpuResident(b, p, hostPrices[:size.groups])
			ids, rows := gpuResident(b, p, make([]int32, n)), gpuResident(b, p, make([]int32, n))
			distinct := gpuResident(b, p, hostTable)
			measure := func(name string, work func() error) {
				b.Run("work="+name+"/keys="+size.name+"/by="+p.String(), func(b *testing.B) { gpuMedian(b, func() time.Duration { return gpuClock(b, work) }) })
			}
			measure("join", func() error { return testkit.ErrorOf2(hashmap.Join(p, ids, rows, keys, table)) })
			measure("encode", func() error { return testkit.ErrorOf(reduce.DictionaryEncode(p, ids, distinct, keys)) })
			measure("group", func() error { return testkit.ErrorOf(reduce.GroupIDs(p, ids, reduce.Key(keys))) })
			measure("sum", func() error { return reduce.SumByIndex(p, totals, prices, ids) })
			measure("variance", func() error { return reduce.VarianceByIndex(p, totals, prices, ids) })
		}
	}
}
