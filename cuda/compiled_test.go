//go:build gpu

package cuda

import (
	"errors"
	"math"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func (r *run) heads() []bool {
	return put(r, testkit.Make(r.n, func(i int) bool { return scramble(i)>>8%uint32(2+i/8) == 0 }))
}

func (r *run) offsets() []int32 {
	n := int32(r.n)
	return put(r, []int32{0, 0, n / 7, n / 7, min(n/7+1, n/2), n / 2, n, n})
}

// A suite has the calls for one element type.
type suite[T element[T]] struct{ functions[T] }

func (s suite[T]) src(r *run) []T { return put(r, testkit.Make(r.n, s.made)) }

// keys has runs, and keys that come back later.
func (s suite[T]) keys(r *run) []T {
	return put(r, testkit.Make(r.n, func(i int) T { return s.made(int(math.Sqrt(float64(i))) % 50) }))
}

func (s suite[T]) operator() op.Op[T] { return op.Func(s.made(9), s.combined) } // which is no identity, so that it shows

func (s suite[T]) elementwise(r *run) {
	p, src, dst, ints := r.p, s.src(r), room[T](r, r.n), room[int](r, r.n)
	filled(r, "Tabulate", dst, vector.Tabulate(p, dst, s.made))
	filled(r, "Transform", ints, vector.Transform(p, ints, src, s.residue))
	filled(r, "Transform2", dst, vector.Transform2(p, dst, dst, s.keys(r), s.combined))
	filled(r, "TransformIf", dst, vector.TransformIf(p, dst, src, s.isOdd, s.doubled))
	filled(r, "TransformFlagged", dst, vector.TransformFlagged(p, dst, dst, r.heads(), s.doubled))
	filled(r, "ReplaceIf", dst, vector.ReplaceIf(p, dst, src, s.made(5), s.isOdd))
	filled(r, "AdjacentDifferenceFunc", dst, vector.AdjacentDifferenceFunc(p, dst, dst, s.combined))
	filled(r, "Fill", dst, vector.Fill(p, dst, s.made(3)))
	filled(r, "Gather", dst, vector.Gather(p, dst, src, put(r, testkit.Make(r.n, func(i int) int { return i * 7 % r.n }))))
}

func (s suite[T]) scans(r *run) {
	scans(r, s.operator(), s.made(4), s.src, s.keys(r))
	p, o, src, dst := r.p, s.operator(), s.src(r), room[T](r, r.n)
	filled(r, "InclusiveByKeyFunc", dst, scan.InclusiveByKeyFunc(p, dst, src, src, s.isAtMost, o))
	filled(r, "InclusiveFromIndex", dst, scan.InclusiveFromIndex(p, dst, s.made, o))
	r.gave("TransformExclusive")(scan.TransformExclusive(p, dst, dst, s.doubled, s.made(4), o))
	wrote(r, "TransformExclusive", dst)
}

// scans has those that take only an operator.
func scans[T, K comparable](r *run, o op.Op[T], init T, elements func(*run) []T, keys []K) {
	p, src, dst, heads, cols := r.p, elements(r), room[T](r, r.n), r.heads(), 1+2*(1-min(r.n%3, 1))
	filled(r, "Inclusive", dst, scan.Inclusive(p, dst, src, o))
	r.gave("Exclusive")(scan.Exclusive(p, dst, src, init, o))
	wrote(r, "Exclusive", dst)
	r.gave("ExclusiveBackward")(scan.ExclusiveBackward(p, dst, src, init, o))
	wrote(r, "ExclusiveBackward", dst)
	filled(r, "SegmentedExclusive", dst, scan.SegmentedExclusive(p, dst, src, heads, init, o))
	filled(r, "SegmentedExclusiveBackward", dst, scan.SegmentedExclusiveBackward(p, dst, src, heads, init, o))
	filled(r, "InclusiveByKey", dst, scan.InclusiveByKey(p, dst, keys, src, o))
	filled(r, "InclusiveRows", dst, scan.InclusiveRows(p, dst, src, cols, o))
	filled(r, "ExclusiveByOffsets", dst, scan.ExclusiveByOffsets(p, dst, src, r.offsets(), init, o))
	filled(r, "Inclusive in place", src, scan.Inclusive(p, src, src, o))
}

func (s suite[T]) reductions(r *run) {
	reductions(r, s.operator(), s.src, s.keys)
	p, o, src, keys := r.p, s.operator(), s.src(r), s.keys(r)
	r.gave("Transform")(reduce.Transform(p, src, s.doubled, o))
	r.gave("Transform to a sum")(reduce.Transform(p, src, s.residue, op.Sum[int]()))
	r.gave("FromIndex")(reduce.FromIndex(p, r.n, s.made, o))
	r.gave("CountIf")(reduce.CountIf(p, src, s.isOdd))
	r.gave("CountRuns")(reduce.CountRuns(p, keys))
	r.gave("CountRunsFunc")(reduce.CountRunsFunc(p, src, s.isAtMost))
	r.gave("ArgMinMaxFunc")(reduce.ArgMinMaxFunc(p, src, s.byKey))
	r.gave("FindIf")(reduce.FindIf(p, keys[r.n/2:], s.isOdd))
	r.gave("All")(reduce.All(p, keys, s.isOdd))
	r.gave("MismatchFunc")(reduce.MismatchFunc(p, src, keys[:r.n/2], s.isAtMost))
	r.gave("EqualFunc")(reduce.EqualFunc(p, src, src, s.isAtMost))
	keptPairs[T, T](r, "ByKeyFunc")(reduce.ByKeyFunc(p, nil, room[T](r, r.n), src, keys, s.isAtMost, o))
}

// reductions has those that take only an operator.
func reductions[T, K comparable](r *run, o op.Op[T], elements func(*run) []T, makeKeys func(*run) []K) {
	p, src, keys, totals := r.p, elements(r), makeKeys(r), room[T](r, 7)
	r.gave("Reduce")(reduce.Reduce(p, src, o))
	filled(r, "Segmented", totals, reduce.Segmented(p, totals, src, r.offsets(), o))
	keptPairs[K, T](r, "GroupBy")(reduce.GroupBy(p, nil, room[T](r, r.n), keys, src, o))
	keptPairs[K, T](r, "ByKey in place")(reduce.ByKey(p, keys[:0], src[:0], keys, src, o))
	src, keys = elements(r), makeKeys(r)
	keptPairs[K, T](r, "GroupBy in place")(reduce.GroupBy(p, keys[:0], src[:0], keys, src, o))
}

func (s suite[T]) compactions(r *run) {
	p, src, keys, dst, offsets := r.p, s.src(r), s.keys(r), room[T](r, r.n), room[int32](r, 6)
	kept[T](r, "If")(compact.If(p, dst, src, s.isOdd))
	kept[T](r, "RemoveIf")(compact.RemoveIf(p, room[T](r, r.n*3/4+20)[:0], src, s.isOdd))
	kept[T](r, "Flagged")(compact.Flagged(p, dst, src, r.heads()))
	kept[T](r, "Unique")(compact.Unique(p, nil, keys))
	kept[int32](r, "IndicesIf")(compact.IndicesIf(p, room[int32](r, r.n), src, s.isOdd))
	kept[T](r, "FromIndex")(compact.FromIndex(p, dst, r.n, s.twoInThree))
	kept[T](r, "Generate")(compact.Generate(p, room[T](r, 2*r.n), r.n, repeats, s.repeat))
	keptPairs[T, T](r, "UniqueByKey")(compact.UniqueByKey(p, dst, nil, keys, src))
	keptPairs[T, T](r, "UniqueByKeyFunc")(compact.UniqueByKeyFunc(p, nil, dst, src, keys, s.isAtMost))
	r.gave("SplitIf")(compact.SplitIf(p, dst, src, s.isOdd))
	wrote(r, "SplitIf", dst)
	r.gave("IsPartitioned")(compact.IsPartitioned(p, dst, s.isOdd))
	r.gave("IsPartitioned not")(compact.IsPartitioned(p, src, s.isOdd))
	filled(r, "SplitBy", dst, compact.SplitBy(p, dst, offsets, src, s.residue))
	wrote(r, "SplitBy's offsets", offsets)
	r.gave("Split3")(compact.Split3(p, dst, src, s.residue))
	wrote(r, "Split3", dst)
	r.gave("Partition")(compact.Partition(p, keys, s.isOdd))
	wrote(r, "Partition", keys)
	kept[T](r, "UniqueFunc in place")(compact.UniqueFunc(p, src[:0], src, s.isAtMost))
}

// builtinsOn has the built-in tests and operators. Every result is exact.
func builtinsOn[T op.Real](r *run) {
	number := func(i int) T { return T(int8(scramble(i)>>9) % 4) }
	numbers := func(r *run) []T { return put(r, testkit.Make(r.n, number)) }
	keys := func(r *run) []T {
		return put(r, testkit.Make(r.n, func(i int) T { return number(i/9) * number(i/18) / (1 + number(i/50)*number(i/50)) }))
	}
	p, src, flags := r.p, numbers(r), room[bool](r, r.n)
	for _, test := range []op.Test[T]{op.Less[T](1), op.InRange[T](1, 3).Not(), op.InRange[T](3, 3)} {
		filled(r, "Mark", flags, vector.Mark(p, flags, src, test))
		r.gave("CountWhere")(reduce.CountWhere(p, src, test))
		kept[T](r, "Where")(compact.Where(p, room[T](r, r.n), src, test))
		kept[int](r, "IndicesWhere")(compact.IndicesWhere(p, room[int](r, r.n), src, test))
	}
	kept[uint8](r, "Indices")(compact.Indices[uint8](p, nil, flags[:min(r.n, 256)]))
	scans(r, op.Sum[T](), 2, numbers, keys(r))
	reductions(r, op.Min[T](), numbers, keys)
	r.gave("Prod")(reduce.Reduce(p, src[:min(r.n, 9)], op.Prod[T]()))
}

func complexNumbers(r *run) {
	units := func(r *run) []complex64 {
		return put(r, testkit.Make(r.n, func(i int) complex64 { return []complex64{1 + 1i, 0.5 - 0.5i}[i%2] }))
	}
	sums := room[complex64](r, r.n)
	filled(r, "Sum", sums, scan.Inclusive(r.p, sums, units(r), op.Sum[complex64]()))
	filled(r, "Prod", sums, scan.Inclusive(r.p, sums, units(r), op.Prod[complex64]()))
	// The product of the last two is out of range.
	wide := put(r, []complex128{0x1p-900, 0x1p900, 0x1p900i})
	total, err := scan.Exclusive(r.p, room[complex128](r, 3), wide, 2, op.Prod[complex128]())
	r.gave("Exclusive")(total == 0x1p901i, err)
	total, err = reduce.Reduce(r.p, wide, op.Prod[complex128]())
	r.gave("Reduce")(total == 0x1p900i, err)
}

func floatKeys(r *run) {
	values := []float64{0, math.Copysign(0, -1), math.NaN(), math.NaN(), 1, math.Inf(-1), 1}
	keys, ones := put(r, testkit.Make(r.n, func(i int) float64 { return values[i%7] })), put(r, slices.Repeat([]int32{1}, r.n))
	keptPairs[float64, int32](r, "GroupBy")(reduce.GroupBy(r.p, nil, nil, keys, ones, op.Sum[int32]()))
	r.gave("CountRuns")(reduce.CountRuns(r.p, keys))
	r.gave("CountWhere")(reduce.CountWhere(r.p, keys, op.LessOrEqual(0.0)))
	r.gave("CountWhere not")(reduce.CountWhere(r.p, keys, op.NotEqual(0.0)))
}

func receivers(r *run) {
	floats := func() []float32 { return put(r, testkit.Make(r.n, func(i int) float32 { return float32(i % 100) })) }
	p, s := r.p, saxpy{1.5, floats(), floats()}
	filled(r, "ForEach", s.y, vector.ForEach(p, r.n, s.at))
	filled(r, "ForEach with aliases", s.y, vector.ForEach(p, r.n/2, saxpy{2, s.y, s.y[r.n/2:]}.at))
	filled(r, "Tabulate into the receiver", s.x, vector.Tabulate(p, s.x, s.sum))
	filled(r, "LoadBalance", s.y, compact.LoadBalance(p, r.offsets(), s.label))
	r.gave("FromIndex")(reduce.FromIndex(p, r.n, s.sum, op.Max[float32]()))

	ints := room[int32](r, r.n)
	filled(r, "a large receiver", ints, vector.Tabulate(p, ints, (*table)(testkit.Make(len(table{}), func(i int) int32 { return int32(i) })).at))
	rows, shifts, tags := put(r, testkit.Make(r.n, paddedFunctions.made)), room[uint32](r, r.n), room[int8](r, r.n)
	columns := []vector.Column[padded]{vector.Field(shifts, shiftOf), vector.Field(tags, tagOf)}
	filled(r, "ToColumns", shifts, vector.ToColumns(p, columns, rows))
	rows = room[padded](r, r.n)
	filled(r, "FromColumns", rows, vector.FromColumns(p, rows, columns))
}

func pages(r *run) {
	src := put(r, testkit.Make(min(r.n, 600), func(i int) page { return page{[300]uint64{299: uint64(i)}} }))
	r.gave("Reduce")(reduce.Reduce(r.p, src, op.Func(page{}, laterPage)))
}

// manyTiles goes past the groups that one look-back sees.
func manyTiles(r *run) {
	r.n *= 20
	s := suite[affine]{affineFunctions}
	p, src, dst, keys := r.p, s.src(r), room[affine](r, r.n), put(r, testkit.Make(r.n, func(i int) int32 { return int32(i/1_000_000 + min(i, 500_000)/3) }))
	r.gave("Exclusive")(scan.Exclusive(p, dst, src, s.made(1), s.operator()))
	wrote(r, "Exclusive", dst)
	filled(r, "InclusiveByKey", dst, scan.InclusiveByKey(p, dst, keys, src, s.operator()))
	keptPairs[int32, affine](r, "ByKey")(reduce.ByKey(p, nil, dst, keys, src, s.operator()))
	r.gave("Reduce")(reduce.Reduce(p, src, s.operator()))
	r.gave("CountIf")(reduce.CountIf(p, src, s.isOdd))
	kept[affine](r, "If in place")(compact.If(p, src[:0], src, s.isOdd))
}

// mixed has the algorithms that take no function.
func mixed(r *run) {
	random := func() []int32 {
		return put(r, testkit.Make(r.n, func(i int) int32 { return int32(scramble(i) % 1000) }))
	}
	p, keys, vals, order, bins := r.p, random(), random(), room[int32](r, r.n), room[int32](r, 1000)
	filled(r, "Indices", order, sort.Indices(p, order, keys))
	filled(r, "Scatter", vals, vector.Scatter(p, vals, keys, order))
	filled(r, "Pairs", vals, sort.Pairs(p, keys, vals))
	wrote(r, "Pairs' keys", keys)
	filled(r, "Axpy", vals, vector.Axpy(p, vals, 3, keys))
	filled(r, "Bincount", bins, reduce.Bincount(p, bins, keys))
	filled(r, "Histogram", bins, reduce.Histogram(p, bins, vals, 0, 5000))
	r.gave("Dot")(reduce.Dot(p, keys, vals))
	r.gave("ArgMax")(reduce.ArgMax(p, vals))
}

func (s suite[T]) addTo(all map[string]func(*run), name string) {
	all[name+"/vector"], all[name+"/scan"], all[name+"/reduce"], all[name+"/compact"] = s.elementwise, s.scans, s.reductions, s.compactions
}

// everyTemplate has the fewest calls that reach every kernel that NVRTC compiles.
func everyTemplate() map[string]func(*run) {
	all := map[string]func(*run){"receivers": receivers, "complex": complexNumbers, "int8": builtinsOn[int8], "expressions": expressions}
	suite[affine]{affineFunctions}.addTo(all, "affine")
	all["large/compact"] = suite[large]{largeFunctions}.compactions
	return all
}

// expressions has operators in C++, with keys that are numbers.
func expressions(r *run) {
	numbers := func(r *run) []int32 { return put(r, testkit.Make(r.n, func(i int) int32 { return int32(i / 5) })) }
	reductions(r, Op(7, func(a, _ int32) int32 { return a }, "a"), numbers, numbers)
}

var card = sync.OnceValues(func() (*GPU, error) { return Open(0) })

// cardWithCompiler skips for want of a card or NVRTC, unless GODPP_GPU says that they are there.
func cardWithCompiler(t *testing.T) policy.Policy {
	g, err := card()
	if err == nil {
		_, err = loadNVRTC()
	}
	if err != nil && os.Getenv("GODPP_GPU") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	return policy.On(g)
}

func TestCompiledFunctionsGiveTheResultsOfTheCPU(t *testing.T) {
	p, all, lengths := cardWithCompiler(t), everyTemplate(), []int{0, 1, 33, 4096, 8193, 40_002, 300_003}
	suite[small]{smallFunctions}.addTo(all, "small")
	suite[medium]{mediumFunctions}.addTo(all, "medium")
	suite[padded]{paddedFunctions}.addTo(all, "padded")
	suite[large]{largeFunctions}.addTo(all, "large")
	all["uint16"], all["int32"], all["float64"] = builtinsOn[uint16], builtinsOn[int32], builtinsOn[float64]
	all["floatKeys"], all["pages"], all["mixed"], all["manyTiles"] = floatKeys, pages, mixed, manyTiles
	if testing.Short() {
		lengths = []int{1, 8193}
	}
	for name, calls := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, n := range lengths {
				want := (&run{T: t, p: policy.Seq, n: n}).do(calls)
				for _, residents := range []uint{0b000, 0b111, 0b010} {
					for i, got := range (&run{T: t, p: p, n: n, residents: residents}).do(calls) {
						assert.Empty(t, got.differs(want[i].value), "%s, n = %d, residents = %03b", got.name, n, residents)
					}
					if t.Failed() {
						return
					}
				}
			}
		})
	}
}

// TestEveryTemplateCompiles needs NVRTC, but no card.
func TestEveryTemplateCompiles(t *testing.T) {
	if _, err := loadNVRTC(); err != nil || testing.Short() {
		t.Skip("it takes NVRTC, and time: ", err)
	}
	const n = 9000 // which is more than one tile
	g, cleared := newFakeGPU(t), map[driver.Ptr]byte{}
	g.properties.Major, g.properties.Minor = 7, 5
	// A search finds nothing, a count is 0, and offsets rise to n.
	risingOffsets := raw.Slice[byte]([]uint64{0, n, n})
	g.api.Memset = func(p driver.Ptr, value byte, _ uint64, _ driver.Handle) driver.Result { cleared[p] = value; return 0 }
	g.api.CopyToHost = func(dst []byte, p driver.Ptr, bytes uint64, _ driver.Handle) driver.Result {
		value, found := cleared[p]
		switch stock := g.Stream().queue.zeros.ptr; {
		case bytes == uint64(len(risingOffsets)):
			copy(dst, risingOffsets)
		case found || stock <= p && p < stock+stockBytes:
			copy(dst, slices.Repeat([]byte{value}, 8))
		default:
			raw.Slice[uint64](dst)[0] = n
		}
		return 0
	}
	g.api.LaunchKernel = func(driver.Handle, uint32, uint32, uint32, uint32, uint32, uint32, uint32, driver.Handle, []*byte, []*byte) driver.Result {
		clear(g.Stream().queue.result.bytes)
		copy(g.Stream().queue.result.bytes, risingOffsets)
		return 0
	}
	for name, calls := range everyTemplate() {
		t.Run(name, func(t *testing.T) { (&run{T: t, p: policy.On(g.Stream()), n: n}).do(calls) })
	}
	s, v := g.Stream(), g.vector(t, 10)
	require.NoError(t, Transform2(s, v, v, v, "sqrtf(x) < y + T(i)"))
	_, err := If(s, v, v, "x < i")
	require.NoError(t, err)
	testkit.Invalid(t, Inclusive(s, v, v, Op(0, func(a, _ int32) int32 { return a }, "a + c")), "expression(1)", `"c"`)
}

func TestPanicsOnTheCard(t *testing.T) {
	r := &run{T: t, p: cardWithCompiler(t), residents: 0b111}
	p, xs := r.p, testkit.Make(100_000, func(i int) int32 { return int32(i - 77_777) })
	raises := func(text string, call func()) {
		defer func() {
			raised, _ := recover().(*policy.PanicError)
			require.ErrorContains(t, raised, text)
			require.ErrorContains(t, raised, "marked_test.go:")
		}()
		call()
	}
	onCard := put(r, xs)
	raises("index out of range [3] with length 3", func() { _ = vector.ForEach(p, 4, saxpy{1, make([]float32, 4), make([]float32, 3)}.at) })
	raises("index out of range", func() { _ = vector.ForEach(p, 1<<24, saxpy{}.at) })
	raises("integer divide by zero", func() { _, _ = compact.If(p, nil, xs, hundredOver) })
	raises("integer divide by zero", func() { _, _ = compact.Partition(p, onCard, hundredOver) })
	wrote(r, "xs", onCard)
	require.Empty(t, r.results[0].differs(xs))
	count, err := reduce.CountIf(p, onCard[77_778:], hundredOver)
	require.NoError(t, err)
	require.Equal(t, 25, count)
	r.do(func(*run) {})
}

func TestRefusalsOnTheCardWriteNothing(t *testing.T) {
	r := &run{T: t, p: cardWithCompiler(t), n: 1000, residents: 0b111}
	r.do(func(r *run) {
		p, s, sum := r.p, suite[medium]{mediumFunctions}, op.Sum[medium]()
		src, dst := s.src(r), room[medium](r, 1000)
		testkit.Invalid(t, scan.InclusiveByOffsets(p, dst, src, put(r, []int16{0, 9, 8, 1000}), sum), "offsets[2] is 8")
		testkit.Invalid(t, scan.InclusiveByOffsets(p, dst, src, []uint8{0, 255}, sum), "the last, is 255")
		testkit.Invalid(t, scan.InclusiveByOffsets(p, dst, src, []int{}, sum), "len(offsets) is 0")
		testkit.Invalid(t, reduce.Segmented(p, dst[:1], src, []int{1, 999}, sum), "the last, is 999")
		testkit.Invalid(t, reduce.Segmented(p, dst[:1], src, []int{-1, 1000}, sum), "offsets[0] is -1")
		testkit.Invalid(t, compact.SplitBy(p, dst, make([]int, 3), src, s.residue), "outside [0, 2)")
		_, err := compact.If(p, dst[:0:9], src, s.isOdd)
		testkit.Invalid(t, err, "capacity of 9")
		_, err = compact.Generate(p, dst, 1000, repeats, s.repeat)
		testkit.Invalid(t, err, "1500 elements")
		_, _, err = reduce.ByKey(p, dst, room[medium](r, 1), src, s.src(r), sum)
		testkit.Invalid(t, err, "dstVals")
		_, err = vector.Alloc[byte](p, math.MaxInt>>23) // a terabyte
		require.ErrorIs(t, err, ErrOutOfMemory)
		require.ErrorIs(t, vector.TryForEach(p, 1, func(int) error { return nil }), errors.ErrUnsupported)
		wrote(r, "dst", dst)
		require.Empty(t, r.results[0].differs(make([]medium, 1000)))
	})
}
