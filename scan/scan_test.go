package scan_test

import (
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
)

// serial is the obvious loop. heads may be nil, and init is nil for an inclusive scan.
func serial[T any](src []T, heads []bool, init *T, f func(a, b T) T) (dst []T, total T) {
	dst = make([]T, len(src))
	if init != nil {
		total = *init
	}
	for i, x := range src {
		head := i == 0 || heads != nil && heads[i]
		switch {
		case init != nil:
			if head {
				total = *init
			}
			dst[i], total = total, f(total, x)
		case head:
			dst[i], total = x, x
		default:
			total = f(total, x)
			dst[i] = total
		}
	}
	return dst, total
}

// checkEveryForm compares each scan of src[1:], from src[0], with the serial loop.
func checkEveryForm[T comparable](c testkit.Case, src []T, o op.Op[T], f func(a, b T) T) {
	init, src := src[0], src[1:]
	p, heads := c.Policy, c.Flags(len(src))
	keys := testkit.RunKeys[int32](heads)
	same := func(x T) T { return x }

	try := func(heads []bool, init *T, call func(dst, src []T) error) {
		dst, intact := testkit.Guarded(c, len(src), *new(T))
		in := slices.Clone(src)
		if c.IntN(2) == 0 {
			in = dst[:copy(dst, src)]
		}
		require.NoError(c, call(dst, in))
		want, _ := serial(src, heads, init, f)
		testkit.Same(c, want, dst)
		intact(len(src))
	}
	withTotal := func(total T, err error) error {
		_, want := serial(src, nil, &init, f)
		testkit.Same(c, []T{want}, []T{total})
		return err
	}
	try(nil, nil, func(dst, src []T) error { return scan.Inclusive(p, dst, src, o) })
	try(nil, nil, func(dst, src []T) error { return scan.TransformInclusive(p, dst, src, same, o) })
	try(nil, &init, func(dst, src []T) error { return withTotal(scan.Exclusive(p, dst, src, init, o)) })
	try(nil, &init, func(dst, src []T) error { return withTotal(scan.TransformExclusive(p, dst, src, same, init, o)) })
	try(heads, nil, func(dst, src []T) error { return scan.SegmentedInclusive(p, dst, src, heads, o) })
	try(heads, &init, func(dst, src []T) error { return scan.SegmentedExclusive(p, dst, src, heads, init, o) })
	try(heads, nil, func(dst, src []T) error { return scan.InclusiveByKey(p, dst, keys, src, o) })
	try(heads, &init, func(dst, src []T) error { return scan.ExclusiveByKey(p, dst, keys, src, init, o) })

	follows := func(a, b int32) bool { return b == a+1 && !heads[b] }
	places := testkit.Make(len(src), func(i int) int32 { return int32(i) })
	try(heads, nil, func(dst, src []T) error { return scan.InclusiveByKeyFunc(p, dst, places, src, follows, o) })
	try(heads, &init, func(dst, src []T) error { return scan.ExclusiveByKeyFunc(p, dst, places, src, init, follows, o) })

	at, fill := func(i int) T { return src[i] }, func(tile []T, lo int) { copy(tile, src[lo:]) }
	try(nil, nil, func(dst, _ []T) error { return scan.InclusiveFromIndex(p, dst, at, o) })
	try(nil, nil, func(dst, _ []T) error { return scan.InclusiveFromTiles(p, dst, fill, o) })
	try(nil, &init, func(dst, _ []T) error { return withTotal(scan.ExclusiveFromIndex(p, dst, at, init, o)) })
	try(nil, &init, func(dst, _ []T) error { return withTotal(scan.ExclusiveFromTiles(p, dst, fill, init, o)) })
	offsets := c.Offsets(heads)
	try(heads, nil, func(dst, src []T) error { return scan.InclusiveByOffsets(p, dst, src, offsets, o) })
	try(heads, &init, func(dst, src []T) error { return scan.ExclusiveByOffsets(p, dst, src, offsets, init, o) })

	// A backward scan is the forward scan of everything reversed, operands included.
	tails := testkit.Make(len(src), func(i int) bool { return i == 0 || heads[len(src)-i] })
	tryBackward := func(tails []bool, init *T, call func(dst []T) error) {
		want, dst := slices.Clone(src), slices.Clone(src)
		slices.Reverse(want)
		want, _ = serial(want, tails, init, func(a, b T) T { return f(b, a) })
		slices.Reverse(want)
		require.NoError(c, call(dst))
		testkit.Same(c, want, dst)
	}
	tryBackward(nil, nil, func(dst []T) error { return scan.InclusiveBackward(p, dst, dst, o) })
	tryBackward(nil, &init, func(dst []T) error { return testkit.ErrorOf(scan.ExclusiveBackward(p, dst, src, init, o)) })
	tryBackward(tails, nil, func(dst []T) error { return scan.SegmentedInclusiveBackward(p, dst, src, heads, o) })
	tryBackward(tails, &init, func(dst []T) error { return scan.SegmentedExclusiveBackward(p, dst, dst, heads, init, o) })

	cols := testkit.Pick(c.Source, 1, 7, 100)
	src = src[:len(src)/cols*cols]
	heads = testkit.Make(len(src), func(i int) bool { return i%cols == 0 })
	try(heads, nil, func(dst, src []T) error { return scan.InclusiveRows(p, dst, src, cols, o) })
	try(heads, &init, func(dst, src []T) error { return scan.ExclusiveRows(p, dst, src, cols, init, o) })
}

// Each type compiles the scans anew. The tests of package kernel cover the assembly of the others.
type id int32

func TestAgainstSerial(t *testing.T) {
	t.Run("int8", testIntegers[int8])
	t.Run("named", testIntegers[id])
	t.Run("int", testIntegers[int])
	t.Run("float32", testFloats[float32])
	t.Run("float64", testFloats[float64])
	t.Run("complex128", func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) {
			src := testkit.Make(c.N+1, func(int) complex128 { return complex(float64(c.IntN(9)), float64(c.IntN(9))) })
			checkEveryForm(c, src, op.Sum[complex128](), func(a, b complex128) complex128 { return a + b })
		})
	})
	t.Run("not commutative", func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) { checkEveryForm(c, c.Affines(c.N+1), testkit.Compose(), testkit.Affine.Then) })
	})
	t.Run("strings", func(t *testing.T) {
		concat := func(a, b string) string { return a + b }
		testkit.Check(t, func(c testkit.Case) {
			checkEveryForm(c, testkit.Make(c.N%400+1, strconv.Itoa), op.Func("?", concat), concat)
		})
	})
	t.Run("no size", func(t *testing.T) {
		first := func(a, _ struct{}) struct{} { return a }
		testkit.Check(t, func(c testkit.Case) {
			checkEveryForm(c, make([]struct{}, c.N%400+1), op.Func(struct{}{}, first), first)
		})
	})
}

func testIntegers[T op.Integer](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		o := testkit.Pick(c.Source, op.Sum[T], op.Sum[T], op.Min[T], op.Max[T], op.Prod[T], op.And[T], op.Or[T], op.Xor[T])()
		checkEveryForm(c, testkit.Awkward[T](c.Source, c.N+1), o, o.Apply)
	})
}

func testFloats[T op.Float](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		src := testkit.Awkward[T](c.Source, c.N+1)
		o := testkit.Pick(c.Source, op.Min[T], op.Max[T])()
		switch c.IntN(4) { // on inputs that make the operator exact
		case 0, 1:
			o, src = op.Sum[T](), testkit.Small[T](c.Source, c.N+1, 100)
		case 2:
			o, src = op.Prod[T](), testkit.Make(c.N+1, func(int) T { return testkit.Pick[T](c.Source, 1, -1) })
		}
		checkEveryForm(c, src, o, o.Apply)
	})
}

func TestRealTileEdges(t *testing.T) {
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		for _, n := range append(testkit.EdgeSizes(tiling.Size(), 2*tiling.Size()), 13*tiling.Size()+1) {
			src := testkit.Numbers[int32](testkit.NewSource(1), n)
			want, _ := serial(src, nil, nil, func(a, b int32) int32 { return a + b })
			require.NoError(t, scan.Inclusive(p, src, src, op.Sum[int32]()))
			testkit.Identical(t, want, src)
		}
	})
}

func TestPublishedAnswers(t *testing.T) {
	testkit.ShrinkTiles(t, 3)
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		src, dst := []int{3, 1, 7, 0, 4, 1, 6, 3}, make([]int, 8)
		total, err := scan.Exclusive(p, dst, src, 0, op.Sum[int]())
		require.NoError(t, err)
		require.Equal(t, []int{0, 3, 4, 11, 11, 15, 16, 22}, dst)
		require.Equal(t, 25, total)

		require.NoError(t, scan.SegmentedExclusive(p, dst, src, []bool{2: true, 5: true, 7: false}, 0, op.Sum[int]()))
		require.Equal(t, []int{0, 3, 0, 7, 7, 0, 1, 7}, dst)

		ones := slices.Repeat([]int{1}, 10)
		require.NoError(t, scan.ExclusiveByKey(p, ones, []int32{0, 0, 0, 1, 1, 2, 3, 3, 3, 3}, ones, 5, op.Sum[int]()))
		require.Equal(t, []int{5, 6, 7, 5, 6, 5, 5, 6, 7, 8}, ones)
	})
}

func TestOneElementIsCopiedWithNoCall(t *testing.T) {
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		dst := []int{0}
		require.NoError(t, scan.Inclusive(p, dst, []int{7}, op.Func(0, func(int, int) int { panic("called") })))
		require.Equal(t, []int{7}, dst)
	})
}

func TestTransformWidensAndCallsOnce(t *testing.T) {
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		var calls atomic.Int32
		dst := make([]int32, 3)
		widen := func(x int8) int32 { calls.Add(1); return int32(x) }
		require.NoError(t, scan.TransformInclusive(p, dst, []int8{100, 100, 100}, widen, op.Sum[int32]()))
		require.Equal(t, []int32{100, 200, 300}, dst)
		require.EqualValues(t, 3, calls.Load())
	})
}

func TestStringKeys(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		heads, src := c.Flags(c.N), testkit.Numbers[int](c.Source, c.N)
		keys := testkit.RunKeys[int32](heads)
		want, _ := serial(src, heads, nil, op.Sum[int]().Apply)
		names := testkit.Make(c.N, func(i int) string { return strconv.Itoa(int(keys[i])) })
		testkit.Yields(c, want)(src, scan.InclusiveByKey(c.Policy, src, names, src, op.Sum[int]()))
	})
}

func TestFloatKeysFollowEquality(t *testing.T) {
	nan, negativeZero := math.NaN(), math.Copysign(0, -1)
	keys := slices.Repeat([]float64{0, negativeZero, nan, nan, 1}, 9)
	ones := slices.Repeat([]int{1}, len(keys))
	require.NoError(t, scan.InclusiveByKey(policy.Par, ones, keys, ones, op.Sum[int]()))
	require.Equal(t, slices.Repeat([]int{1, 2, 1, 1, 1}, 9), ones)
}

func TestBadArguments(t *testing.T) {
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		a, sum := []int{1, 2, 3, 4, 5, 6}, op.Sum[int]()
		flags := make([]bool, 3)
		testkit.Invalid(t, scan.Inclusive(p, a[:2], a[3:], sum), "scan.Inclusive", "len(dst) is 2", "len(src) is 3")
		testkit.Invalid(t, scan.Inclusive(p, a[1:], a[:5], sum), "dst", "overlaps src")
		testkit.Invalid(t, scan.Inclusive(p, a, a, op.Op[int]{}), "zero Op")
		testkit.Invalid(t, scan.Inclusive(p, a[:0], a[:0], op.Func[int](0, nil)), "nil function")
		testkit.Invalid(t, scan.TransformInclusive(p, a, a, nil, sum), "f is nil")
		testkit.Invalid(t, scan.SegmentedInclusive(p, a, a, nil, sum), "len(heads) is 0")
		testkit.Invalid(t, scan.SegmentedInclusive(p, flags, flags, flags, op.Func(false, func(a, _ bool) bool { return a })), "overlaps heads")
		testkit.Invalid(t, scan.ExclusiveByKey(p, a[:3], a[:3], a[3:], 0, sum), "scan.ExclusiveByKey", "overlaps keys")
		_, err := scan.Exclusive(p, a[:5], a[1:], 0, sum)
		testkit.Invalid(t, err, "scan.Exclusive", "does not start at src[0]")
		require.Equal(t, []int{1, 2, 3, 4, 5, 6}, a)
	})
}

func TestLengthPast32Bits(t *testing.T) {
	testkit.SkipUnlessHuge(t)
	data := slices.Repeat([]int8{1}, min(1<<32+5, math.MaxInt))
	require.NoError(t, scan.Inclusive(policy.Par, data, data, op.Sum[int8]()))
	for i, x := range data {
		if x != int8(i+1) {
			require.FailNow(t, "wrong sum", "at %d: %d", i, x)
		}
	}
}

func TestOperatorIsCalledAboutTwiceAnElement(t *testing.T) {
	const n = 200
	var calls atomic.Int64
	slow := op.Func(0, func(a, b int) int { calls.Add(1); runtime.Gosched(); return a + b })
	require.NoError(t, scan.Inclusive(policy.Par.WithWorkers(64), make([]int, n), make([]int, n), slow))
	require.Less(t, calls.Load(), int64(3*n))
}
