// Package testkit holds what the algorithms' tests share: the policies to try,
// shrunken tiles, awkward inputs, and comparison by bits.
package testkit

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/policy"
)

// Main runs a package's tests, and fails if they leave a goroutine behind.
// Property tests have a fixed seed unless -rapid.seed gives another.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "20261225"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// A Named is a policy with a name that tells it from the others.
type Named struct {
	Name   string
	Policy policy.Policy
}

// Policies returns Seq, Par and Device, the last two also with 1, 2, 7 and 64 workers.
var Policies = sync.OnceValue(func() []Named {
	all := []Named{{"seq", policy.Seq}, {"par", policy.Par}, {"device", policy.Device}}
	for _, workers := range []int{1, 2, 7, 64} {
		d, err := device.New(device.Config{SMs: workers})
		if err != nil {
			panic(err)
		}
		all = append(all,
			Named{fmt.Sprint("par", workers), policy.Par.WithWorkers(workers)},
			Named{fmt.Sprint("device", workers), policy.On(d)})
	}
	return all
})

// EachPolicy runs f as a subtest under each of Policies.
func EachPolicy(t *testing.T, f func(t *testing.T, p policy.Policy)) {
	t.Helper()
	for _, named := range Policies() {
		t.Run(named.Name, func(t *testing.T) { f(t, named.Policy) })
	}
}

// MainPolicies runs f as a subtest under Seq, Par and Device, for tests on large inputs.
func MainPolicies(t *testing.T, f func(t *testing.T, p policy.Policy)) {
	t.Helper()
	for _, named := range Policies()[:3] {
		t.Run(named.Name, func(t *testing.T) { f(t, named.Policy) })
	}
}

// ShrinkTiles sets the tile size until the test ends. The test must not be parallel.
func ShrinkTiles(t *testing.T, size int) {
	t.Cleanup(tiling.Shrink(size))
}

// A Case is one drawn setting of a property test.
type Case struct {
	*rapid.T
	*Source
	Policy policy.Policy
	N      int // a length, often at the edge of a tile or a vector
}

// Check tests a property under drawn policies, tile sizes and lengths, with and without assembly.
func Check(t *testing.T, property func(c Case)) {
	t.Helper()
	tileSizes, mostTiles := []int{1, 5, 8, 32, 40, 600}, 40
	if testing.Short() {
		tileSizes, mostTiles = tileSizes[:5], 14
	}
	rapid.Check(t, func(rt *rapid.T) {
		source := NewSource(rapid.Uint64().Draw(rt, "seed"))
		named := Pick(source, Policies()...)
		tile := Pick(source, tileSizes...)
		defer tiling.Shrink(tile)()
		portable := source.IntN(4) == 0
		if portable {
			defer isa.Use(isa.Portable)()
		}
		n := tile*Pick(source, 0, 1, 2, source.IntN(mostTiles), mostTiles) + Pick(source, -1, 0, 1, source.IntN(tile+32))
		rt.Logf("policy %s, tile %d, n %d, portable %t", named.Name, tile, max(n, 0), portable)
		property(Case{rt, source, named.Policy, max(n, 0)})
	})
}

// EdgeSizes returns the lengths one under, at and one over each multiple of step up to limit.
func EdgeSizes(step, limit int) []int {
	sizes := []int{0, 1}
	for n := step; n <= limit; n += step {
		sizes = append(sizes, n-1, n, n+1)
	}
	return sizes
}

// SkipIfShort skips a test on large inputs under -short.
func SkipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("the input is large")
	}
}

// SkipUnlessHuge skips a test that needs several GiB unless GODPP_HUGE is set.
func SkipUnlessHuge(t *testing.T) {
	t.Helper()
	if os.Getenv("GODPP_HUGE") == "" {
		t.Skip("needs about 13 GiB: set GODPP_HUGE=1")
	}
}
