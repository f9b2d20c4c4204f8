//go:build gpu

package cuda

import (
	"maps"
	"testing"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/vector"
)

// selections has the calls that take C++ kernels too, beside moves.
func selections[T comparable](made func(int) T) func(*run) {
	return func(r *run) {
		moves(made)(r)
		p, n, elements := r.p, r.n, testkit.Make(r.n, func(i int) T { return made(scrambled(i) % 99) })
		src, dst := put(r, elements), room[T](r, n)
		for _, i := range []int{0, 3, 98} {
			r.gave("Count")(reduce.Count(p, src, made(i)))
			kept[T](r, "Remove")(compact.Remove(p, dst, src, made(i)))
		}
		kept[T](r, "RemoveFlagged")(compact.RemoveFlagged(p, dst, src, r.everyThird()))
		filled(r, "Shuffle", dst, vector.Shuffle(p, dst, src, 6))
		filled(r, "Rotate", dst, vector.Rotate(p, dst, src, n))
		index := testkit.Make(n, func(i int) int16 { return int16(scrambled(i)%min(n, 30_000) - i%3*1000) })
		filled(r, "ScatterFlagged", dst, vector.ScatterFlagged(p, dst, src, put(r, index), r.everyThird()))
		few := put(r, testkit.Make(n/100, func(i int) int { return n - 1 - 7*i }))
		filled(r, "ScatterUnique of a few", dst, vector.ScatterUnique(p, dst, src[:n/100], few))
		r.refused("a repeat", vector.ScatterUnique(p, room[T](r, 9), room[T](r, 4), put(r, []uint8{8, 2, 8, 2})))
	}
}

func summedAreas[T op.Real](calls func(*run)) func(*run) {
	return func(r *run) {
		calls(r)
		for _, cols := range []int{1, 7, 300, max(r.n, 1)} {
			table := put(r, testkit.Make(r.n/cols*cols, func(i int) T { return T(scrambled(i) % 3) }))
			filled(r, "SummedArea in place", table, scan.SummedArea(r.p, table, table, cols))
		}
	}
}

func TestGoKernelsOnTheCard(t *testing.T) {
	p, all := cardWithCompiler(t), maps.Clone(goKernelCalls)
	maps.Copy(all, map[string]func(*run){
		"moves of float32":   selections(specialFloat[float32]),
		"moves of float64":   selections(specialFloat[float64]),
		"moves of int16":     selections(func(i int) int16 { return int16(-i) }),
		"moves of gapped":    selections(gappedAt),
		"moves of [3]byte":   selections(threeBytes),
		"int8":               summedAreas[int8](integers[int8]),
		"uint16":             summedAreas[uint16](integers[uint16]),
		"int32":              summedAreas[int32](integers[int32]),
		"uint64":             summedAreas[uint64](integers[uint64]),
		"float32":            summedAreas[float32](floats[float32](1e-4)),
		"float64":            summedAreas[float64](floats[float64](1e-10)),
		"keys of uint16":     keyed(func(i int) uint16 { return uint16(i) }),
		"keys of complex128": keyed(func(i int) complex128 { return complex(float64(i/8), specialFloat[float64](i)) }),
		"masks of int8":      underMasks[int8],
		"masks of uint64":    underMasks[uint64],
		"masks of float32":   underMasks[float32],
		"long joins":         longJoins,
		"late offsets":       lateOffsets,
		"complex64":          complexes[complex64](1e-4),
	})
	lengths := []int{0, 1, 2, 1025, 4097, 70_001, 700_003}
	if testing.Short() {
		lengths = []int{0, 1, 25_001}
	}
	for name, calls := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, n := range lengths {
				if agree(t, p, calls, n, 0b000, 0b111, 0b010); t.Failed() {
					return
				}
			}
		})
	}
}
