package bench

import (
	"fmt"
	"testing"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

// BenchmarkSortWorkers shows where maxQuickWorkers in sort/method.go belongs. Run it with that set to 0, and to 16.
func BenchmarkSortWorkers(b *testing.B) {
	sortWithWorkers[uint32](b)
	sortWithWorkers[uint64](b)
}

func sortWithWorkers[K uint32 | uint64](b *testing.B) {
	for _, n := range []int{1 << 22, 1 << 26} {
		g := gpuBench{b, policy.Par, n}
		given, keys := gpuInput(g, n, func(i int) K { return K(splitMix(i)) }), make([]K, n)
		for _, workers := range []int{2, 4, 8, 16} {
			g.measure(fmt.Sprintf("%T/n=%s/workers=%d", K(0), sizeName(n), workers), gpuCopy(g, keys, given), func() error { return sort.Keys(policy.Par.WithWorkers(workers), keys) })
		}
	}
}
