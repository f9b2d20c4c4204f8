package cuda

import (
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/vector"
)

// The calls in this file use the kernels of package gokernel. They run on the emulator, and with the tag gpu on a card too.

// A gapped has a gap that == skips, and floats.
type gapped struct {
	id   int16
	x, y float32
}

// gappedAt leaves rubbish in the gap.
func gappedAt(i int) gapped {
	p := []gapped{{int16(i / 8), specialFloat[float32](i), float32(i % 2)}}
	raw.Slice[byte](p)[2] = byte(i)
	return p[0]
}

func specialFloat[T op.Float](i int) T {
	return T([...]float64{0, math.Copysign(0, -1), 1.5, math.NaN(), math.Inf(-1), -7, math.Inf(1), 2}[i%8])
}

func scrambled(i int) int { return int(uint32(i) * 2654435761 >> 9) }

// refused notes a call's error, which there must be.
func (r *run) refused(name string, err error) {
	require.ErrorIs(r, err, policy.ErrInvalid, name)
	note(r, name, []string{fmt.Sprint(err)})
}

// near notes numbers that may differ by a share of their magnitude, or of floor if that is greater.
func near[T op.Number](r *run, name string, xs []T, share, floor float64, widen func(T) complex128) {
	got := make([]T, len(xs))
	require.NoError(r, vector.Copy(r.p, got, xs))
	r.results = append(r.results, outcome{name, got, func(other any) string {
		for i, x := range other.([]T) {
			if want := widen(x); got[i] != x && (got[i] == got[i] || x == x) && !(cmplx.Abs(widen(got[i])-want) <= share*max(cmplx.Abs(want), floor)) {
				return fmt.Sprintf("element %d is %v, not %v", i, got[i], x)
			}
		}
		return ""
	}})
}

func (r *run) everyThird() []bool {
	return put(r, testkit.Make(r.n, func(i int) bool { return i%3 == 0 }))
}

// moves has the calls that only move elements and compare them.
func moves[T comparable](made func(int) T) func(*run) {
	return func(r *run) {
		p, n, elements := r.p, r.n, testkit.Make(r.n, func(i int) T { return made(scrambled(i) % 99) })
		src, dst := put(r, elements), room[T](r, n)
		filled(r, "Reverse", dst, vector.Reverse(p, dst, src))
		filled(r, "Reverse in place", dst, vector.Reverse(p, dst[:n/2], dst[:n/2]))
		filled(r, "Rotate in place", dst, vector.Rotate(p, dst, dst, n/3))
		filled(r, "Swap", dst, vector.Swap(p, dst[:n/2], put(r, elements[:n/2])))
		filled(r, "CopyStrided", dst, vector.CopyStrided(p, dst, 3, src, 2, n/3))
		filled(r, "Shuffle in place", dst, vector.Shuffle(p, dst, dst, 5))
		for _, cols := range []int{2, 33} {
			filled(r, "Transpose", dst, vector.Transpose(p, dst[:n/cols*cols], src[:n/cols*cols], n/cols, cols))
		}
		filled(r, "CopyBatch of one", dst, vector.CopyBatch(p, [][]T{dst}, [][]T{src}))
		other := room[T](r, n/5)
		filled(r, "CopyBatch", dst, vector.CopyBatch(p, [][]T{dst[n/2:], nil, other, dst[:n/9]}, [][]T{src[:n-n/2], nil, src[:n/5], put(r, elements[:n/9])}))
		wrote(r, "CopyBatch", other)
		index := testkit.Make(n, func(i int) int16 { return int16(scrambled(i)%min(n, 30_000) - i%3*1000) })
		filled(r, "GatherFlagged", dst, vector.GatherFlagged(p, dst, src, put(r, index), r.everyThird()))

		for _, i := range []int{0, 3, 98} { // a zero, and a NaN
			filled(r, "Replace", dst, vector.Replace(p, dst, src, made(i), made(5)))
			r.gave("Find")(reduce.Find(p, src, made(i)))
		}
		r.gave("Mismatch")(reduce.Mismatch(p, src, dst))
		same := testkit.Make(n, func(i int) T { return made(i % 2) })
		r.gave("Mismatch at the end")(reduce.Mismatch(p, put(r, append(slices.Clone(same), made(2))), put(r, append(same, made(7)))))
		r.gave("Equal")(reduce.Equal(p, put(r, same), same))

		runs := put(r, testkit.Make(n, func(i int) T { return made(int(math.Sqrt(float64(i % 9000)))) }))
		kept[int32](r, "RunOffsets")(reduce.RunOffsets(p, room[int32](r, n+1), reduce.Key(runs), reduce.Key(put(r, testkit.Make(n, func(i int) int8 { return int8(i / 50) })))))
		keptPairs[T, int16](r, "RunLengthEncode in place")(compact.RunLengthEncode(p, runs[:0], room[int16](r, n), runs))
		counts := testkit.Make(n/4, func(i int) int16 { return int16(scrambled(i) % 5 / 2 * (1 + 1100*(1-min(i^6, 1)))) })
		kept[T](r, "Expand")(compact.Expand(p, room[T](r, n+2300), src[:n/4], put(r, counts)))
	}
}

// exactCalls has the calls whose results are exact, on numbers that may be awkward.
func exactCalls[T op.Real](r *run) {
	p, n, dst := r.p, r.n, room[T](r, r.n)
	for _, elements := range [][]T{testkit.Awkward[T](testkit.NewSource(3), n), testkit.Numbers[T](testkit.NewSource(3), n), make([]T, n)} {
		src := put(r, elements)
		r.gave("MinMax")(reduce.MinMax(p, src))
		r.gave("ArgMinMax")(reduce.ArgMinMax(p, src))
	}
	src, three := put(r, testkit.Awkward[T](testkit.NewSource(4), n)), T(3)
	filled(r, "AdjacentDifference", dst, vector.AdjacentDifference(p, dst, src))
	filled(r, "AdjacentDifference in place", src, vector.AdjacentDifference(p, src, src))
	filled(r, "FillUniform", dst, vector.FillUniform(p, dst, min(T(0)-three, 3), 100, 9))
	for _, bins := range []int{5, 2100} {
		edges := slices.Compact(slices.Sorted(slices.Values(testkit.Make(bins+1, func(i int) T { return T(i*3 - 4) }))))
		counts := room[int32](r, len(edges)-1)
		filled(r, "HistogramEdges", counts, reduce.HistogramEdges(p, counts, dst, put(r, edges)))
	}
	r.gave("SumAs")(reduce.SumAs[float64](p, put(r, testkit.Make(n, func(i int) T { return T(scrambled(i) % 200) }))))
}

func integers[T op.Integer](r *run) {
	exactCalls[T](r)
	p, n, dst := r.p, r.n, room[T](r, r.n)
	a, b := put(r, testkit.Make(n, func(i int) T { return T(scrambled(i) | 1) })), put(r, testkit.Numbers[T](testkit.NewSource(5), n))
	r.gave("SumAs")(reduce.SumAs[int64](p, b))
	r.gave("Polynomial")(scan.Polynomial(p, b, 3))
	filled(r, "LinearRecurrence in place", a, scan.LinearRecurrence(p, a, a, b, 7))
	if raw.SizeOf[T]() < 4 {
		filled(r, "Sequence", dst, vector.Sequence(p, dst, 3, 7))
		filled(r, "Axpy", dst, vector.Axpy(p, dst, 5, b))
		r.gave("Dot")(reduce.Dot(p, a, b))
	}
	nodes := int(min(uint64(n), uint64(op.Min[T]().Identity())))
	order, next := append(testkit.NewSource(6).Perm(nodes), 0), make([]T, nodes)
	for i, node := range order[:nodes] {
		next[node] = T(order[min(i+1, nodes-1)])
	}
	filled(r, "ListRank", dst, scan.ListRank(p, dst[:nodes], put(r, next), order[0]))
	filled(r, "SegmentIDs", dst, compact.SegmentIDs(p, dst, put(r, []int{0, 0, n / 7, n / 7, n / 2, n, n})))
}

// rounding has the calls on floats and complex numbers whose results may differ by share.
func rounding[T op.Number](r *run, share float64, from func(re, im float64) T, widen func(T) complex128) {
	p, n, dst := r.p, r.n, room[T](r, r.n)
	terms := testkit.Make(n, func(i int) T { return from(float64(1+scrambled(i)%9), 0.5) })
	for _, factor := range []func(i int) float64{
		func(i int) float64 { return float64(scrambled(i)%100) / 100 },
		func(i int) float64 { return [...]float64{0x1p-20, 0x1p20}[i/3%2] },         // which no map can stand for
		func(i int) float64 { return [...]float64{0.5, math.NaN()}[min(i/700, 1)] }, // which must not be dropped
	} {
		require.NoError(r, scan.LinearRecurrence(p, dst, put(r, testkit.Make(n, func(i int) T { return from(factor(i), 0) })), put(r, terms), 1))
		near(r, "LinearRecurrence", dst, share, 0, widen)
	}
	for _, x := range []T{from(0.9, 0.1), from(1+4/float64(n+4), 0)} {
		value, err := scan.Polynomial(p, put(r, terms), x)
		require.NoError(r, err)
		near(r, "Polynomial", []T{value}, share, 0, widen)
	}
}

func floats[T op.Float](share float64) func(*run) {
	return func(r *run) {
		exactCalls[T](r)
		widen := func(x T) complex128 { return complex(float64(x), 0) }
		rounding(r, share, func(re, _ float64) T { return T(re) }, widen)
		r.gave("MinMax of zeros")(reduce.MinMax(r.p, put(r, testkit.Make(r.n, func(i int) T { return specialFloat[T](i % 2) }))))
		dst := room[T](r, 8*r.n)
		require.NoError(r, vector.FillNormal(r.p, dst, 0, 2, 11))
		near(r, "FillNormal", dst, share/1e3, 0, widen)
	}
}

func complexes[T complex64 | complex128](share float64) func(*run) {
	return func(r *run) {
		from := func(re, im float64) T { return T(complex(re, im)) }
		rounding(r, share, from, func(x T) complex128 { return complex128(x) })
		x := put(r, testkit.Make(r.n, func(i int) T { return from(float64(i%3-1), float64(scrambled(i)%3-1)) }))
		y := put(r, testkit.Make(r.n, func(i int) T { return from(float64(i%2), 1) }))
		r.gave("Dot")(reduce.Dot(r.p, x, y))
		filled(r, "Axpy", y, vector.Axpy(r.p, y, from(2, -1), x))
		filled(r, "AdjacentDifference in place", y, vector.AdjacentDifference(r.p, y, y))
	}
}

// badData has the errors that only a look at the data finds. They are the CPU's, with nothing written.
func badData(r *run) {
	p, n := r.p, r.n+200
	dst, all := room[int32](r, n), put(r, slices.Repeat([]bool{true}, n))
	with := func(base func(i int) int, at, value int) []int32 {
		xs := testkit.Make(n, func(i int) int32 { return int32(base(i)) })
		xs[at] = int32(value)
		return put(r, xs)
	}
	same, line, one := func(i int) int { return i }, func(i int) int { return min(i+1, n-1) }, func(int) int { return 1 }
	r.refused("a negative index", vector.GatherFlagged(p, dst, room[int32](r, n), with(same, n-2, -1), all))
	r.refused("a narrow index", vector.Gather(p, dst[:2], room[int32](r, n), put(r, []int8{1, -3})))
	r.refused("a large index", vector.ScatterFlagged(p, dst, room[int32](r, n), with(same, 7, n), all))
	r.refused("a link past the end", scan.ListRank(p, dst, with(line, 9, n), 0))
	r.refused("a loop", scan.ListRank(p, dst, with(line, n-1, 40), 0))
	r.refused("a ring", scan.ListRank(p, dst, with(line, n-1, 0), 0))
	r.refused("a short list", scan.ListRank(p, dst, with(line, 77, -1), 0))
	r.refused("a ring apart", scan.ListRank(p, dst, with(func(i int) int { return max((i+1)%n, 100*min(i/100, 1)) }, 99, -1), 0))
	r.refused("a negative count", testkit.ErrorOf(compact.Expand(p, dst, room[int32](r, n), with(one, 5, -2))))
	r.refused("too great a count", testkit.ErrorOf(compact.Expand(p, dst, room[int32](r, 1), put(r, []uint64{1 << 63}))))
	r.refused("too long a run", testkit.ErrorOf2(compact.RunLengthEncode(p, dst, room[int8](r, n), with(one, 3, 2))))
	r.refused("falling offsets", compact.SegmentIDs(p, dst, put(r, []int{0, 9, 8, n})))
	r.refused("short offsets", compact.SegmentIDs(p, dst, put(r, []int{0, 9})))
	r.refused("level edges", reduce.HistogramEdges(p, dst[:2], room[int32](r, n), put(r, []int32{1, 2, 2})))
	wrote(r, "dst", dst)
}

// scatterRecords is apart from moves, since words are scattered by C++.
func scatterRecords(r *run) {
	dst, index := room[[3]byte](r, r.n), put(r, testkit.Make(r.n, func(i int) uint8 { return uint8(scrambled(i) % r.n) }))
	filled(r, "Scatter", dst, vector.Scatter(r.p, dst, put(r, testkit.Make(r.n, threeBytes)), index))
}

// transposeSquares has a matrix that is large enough both ways for squares, however small n is.
func transposeSquares(r *run) {
	const rows, cols = gokernel.Square + 1, gokernel.Square + 3
	dst := room[int16](r, rows*cols)
	filled(r, "Transpose", dst, vector.Transpose(r.p, dst, put(r, testkit.Make(rows*cols, func(i int) int16 { return int16(i) })), rows, cols))
}

func threeBytes(i int) [3]byte { return [3]byte{byte(i), 7, byte(i / 2)} }

var goKernelCalls = map[string]func(*run){
	"moves of float32": moves(specialFloat[float32]),
	"moves of gapped":  moves(gappedAt),
	"moves of [3]byte": moves(threeBytes),
	"int8":             integers[int8],
	"int32":            integers[int32],
	"float32":          floats[float32](1e-4),
	"complex128":       complexes[complex128](1e-10),
	"bad data":         badData,
	"scatter":          scatterRecords,
	"transpose":        transposeSquares,
	"bitmaps":          bitmaps,
	"keys of int32":    keyed(func(i int) int32 { return int32(i) }),
	"keys of float64":  keyed(func(i int) float64 { return specialFloat[float64](i) * float64(1+i/8) }),
	"keys of gapped":   keyed(gappedAt),
	"keys of [3]byte":  keyed(threeBytes),
	"by index":         byIndex,
	"bad tables":       badTables,
}

// agree requires that calls give under p what they do under Seq, with the slices placed in each way.
func agree(t *testing.T, p policy.Policy, calls func(*run), n int, placings ...uint) {
	want := (&run{T: t, p: policy.Seq, n: n}).do(calls)
	for _, residents := range placings {
		for i, got := range (&run{T: t, p: p, n: n, residents: residents}).do(calls) {
			assert.Empty(t, got.differs(want[i].value), "%s, n = %d, residents = %03b", got.name, n, residents)
		}
	}
}

func TestGoKernelsOnTheVirtualDevice(t *testing.T) {
	e := newEmulator(t)
	p := policy.On(e.GPU)
	for name, calls := range goKernelCalls {
		t.Run(name, func(t *testing.T) {
			agree(t, p, calls, 0, 0b110)
			agree(t, p, calls, 37, 0b001)
			if !testing.Short() {
				agree(t, p, calls, 1101, 0b111)
			}
		})
	}

	// These take several tiles to a block, or follow C++ kernels in the functions that use them.
	const n, cols = 2*gokernel.Threads*gokernel.Many + 38, 10
	xs := testkit.Make(n, func(i int) int32 { return int32(scrambled(i) % 5000) })
	xs[n-9], xs[n-1], xs[n/2] = -1, -1, 5000
	flags, sums := testkit.Make(21, func(i int) bool { return xs[i]&1 == 0 }), slices.Clone(xs[:300])
	var winners [2]gokernel.Winner
	inverted := make([]bool, len(flags))
	require.NoError(t, e.do(t.Context(), "test", func(c *call) {
		both := scratchOf[[2]gokernel.Winner](c, 1)
		c.launchBlocks(1, &gokernel.Extremes[uint32]{Winners: both, Src: view[uint32](c, c.reading(backend.Of(xs))), Order: orderOf[uint32](backend.ElemOf[int32]())})
		winners = both[0]
		c.transfer(host(inverted), c.inverted(c.reading(backend.Of(flags))))
		table := c.reading(backend.Of(sums))
		c.sumColumns(table, cols)
		c.transfer(host(sums), table)
	}))
	assert.Equal(t, []uint64{n - 9, n / 2}, []uint64{winners[0].At, winners[1].At})
	assert.Equal(t, testkit.Make(len(flags), func(i int) bool { return !flags[i] }), inverted)
	for i := cols; i < len(sums); i++ {
		xs[i] += xs[i-cols]
	}
	assert.Equal(t, xs[:len(sums)], sums)

	forms, err := gokernel.Forms()
	require.NoError(t, err)
	solverTests, err := os.ReadFile("internal/gokernel/matrix_test.go") // the solvers need cuSOLVER too, so their kernels are launched directly
	require.NoError(t, err)
	for _, form := range forms {
		name, _, _ := strings.Cut(form.Name, "_")
		assert.True(t, e.launched[name] || regexp.MustCompile(`\b`+name+`[\[{]`).Match(solverTests), "no test runs %s", form.Name)
	}
}
