package bitmap_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/bitmap"
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func Example() {
	prices, valid := []int32{5, 40, 7, 9}, column.Bitmap{Bytes: []byte{0b1011}, Len: 4}
	cheap := column.NewBitmap(len(prices))
	_ = bitmap.Where(policy.Par, cheap, prices, op.Less[int32](10))
	_ = bitmap.And(policy.Par, cheap, cheap, valid)
	fmt.Println(compact.Masked(policy.Par, nil, prices, cheap))
	// Output: [5 9] <nil>
}

func flagsOf(b column.Bitmap) []bool { return testkit.Make(b.Len, b.At) }

func writable(c testkit.Case) column.Bitmap {
	for {
		if b := c.Bitmap(c.N); b.Bytes != nil {
			return b
		}
	}
}

// checkWrite requires call to set each row of dst to want, and to keep the bits around it.
func checkWrite(c testkit.Case, dst column.Bitmap, want func(i int) bool, call func(dst column.Bitmap) error) {
	expected := column.Bitmap{Bytes: slices.Clone(dst.Bytes), Offset: dst.Offset, Len: dst.Len}
	for i := range dst.Len {
		expected.Set(i, want(i))
	}
	require.NoError(c, call(dst))
	testkit.Identical(c, expected.Bytes, dst.Bytes)
}

func TestLogic(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, a, b := c.Policy, writable(c), c.Bitmap(c.N)
		check := func(want func(x, y bool) bool, call func(p policy.Policy, dst, a, b column.Bitmap) error) {
			checkWrite(c, testkit.Pick(c.Source, a, writable(c)), func(i int) bool { return want(a.At(i), b.At(i)) }, func(dst column.Bitmap) error { return call(p, dst, a, b) })
			testkit.Gives(c, kernel.CountTrue(flagsOf(a)))(bitmap.Count(p, a))
		}
		check(func(x, y bool) bool { return x != y }, bitmap.Xor)
		check(func(x, _ bool) bool { return !x }, func(p policy.Policy, dst, a, _ column.Bitmap) error { return bitmap.Not(p, dst, a) })
		check(func(x, y bool) bool { return x && !y }, bitmap.AndNot)
		check(func(x, y bool) bool { return x || y }, bitmap.Or)
		check(func(x, y bool) bool { return x && y }, bitmap.And)
		check(func(_, y bool) bool { return y }, func(p policy.Policy, dst, _, b column.Bitmap) error { return bitmap.Copy(p, dst, b) })
	})
}

func TestMakingAndUsingBitmaps(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, src, mask, test := c.Policy, testkit.Small[int32](c.Source, c.N, 10), c.Bitmap(c.N), op.Less[int32](4)
		passes := func(i int) bool { return src[i] < 4 }
		checkWrite(c, writable(c), passes, func(dst column.Bitmap) error { return bitmap.Where(p, dst, src, test) })
		checkWrite(c, writable(c), passes, func(dst column.Bitmap) error { return bitmap.If(p, dst, src, test.Holds) })
		checkWrite(c, writable(c), mask.At, func(dst column.Bitmap) error { return bitmap.FromFlags(p, dst, flagsOf(mask)) })
		flags := make([]bool, c.N)
		testkit.Yields(c, flagsOf(mask))(flags, bitmap.ToFlags(p, flags, mask))

		index := testkit.Make(c.N, func(int) int32 { return testkit.Pick(c.Source, -1, c.Int32N(int32(c.N))) })
		checkWrite(c, writable(c), func(i int) bool { return index[i] >= 0 && mask.At(int(index[i])) }, func(dst column.Bitmap) error { return bitmap.Gather(p, dst, mask, index) })
		var rows, kept []int32
		gathered, got := slices.Repeat([]int32{99}, c.N), make([]int32, c.N)
		for i, from := range index {
			if from >= 0 {
				gathered[i] = src[from]
			}
			if mask.At(i) {
				rows, kept = append(rows, int32(i)), append(kept, src[i])
			}
		}
		testkit.Yields(c, gathered)(got, vector.GatherOr(p, got, src, index, 99))
		testkit.Yields(c, rows)(compact.IndicesMasked(p, testkit.Output[int32](c, len(rows), c.N, -1), mask))
		testkit.Yields(c, kept)(compact.Masked(p, testkit.Pick(c.Source, nil, src[:0]), src, mask))
	})
}

func TestBadInput(t *testing.T) {
	p, dst, other := policy.Par, column.NewBitmap(4), column.Ones(3)
	three := dst.Slice(0, 3)
	testkit.Invalid(t, bitmap.Not(p, dst, other), "dst has 4 rows but a has 3")
	testkit.Invalid(t, bitmap.Not(p, other, three), "dst.Bytes is nil")
	testkit.Invalid(t, bitmap.Or(p, three, other, dst.Slice(1, 4)), "dst overlaps b")
	testkit.Invalid(t, bitmap.Where(p, three, []int32{1, 2, 3}, op.Test[int32]{}), "zero Test")
	testkit.Invalid(t, bitmap.Gather(p, three, other, []int32{0, -2, 1}), "index[1] is -2")
	testkit.Invalid(t, bitmap.Gather(p, three, other, []uint8{0, 1, 255}), "index[2] is 255")
	testkit.Invalid(t, vector.GatherOr(p, make([]int32, 1), []int32{1}, []int32{1}, 0), "index[0] is 1")
	testkit.Invalid(t, testkit.ErrorOf(bitmap.Count(p, column.Bitmap{Bytes: []byte{}, Len: 1})), "too few")
	testkit.Invalid(t, testkit.ErrorOf(compact.IndicesMasked[int32](p, nil, column.Ones(-1))), "Len -1")
	require.Equal(t, []byte{0}, dst.Bytes)
}
