//go:build gpu

package cuda_test

import (
	"testing"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

func TestMulVec(t *testing.T) {
	checkMulVec[float32](t)
	checkMulVec[float64](t)
}

func checkMulVec[T sparse.Float](t *testing.T) {
	g, source := gpu(t), testkit.NewSource(5)
	for _, shape := range []struct{ rows, cols, perRow, inOneRow int }{
		{0, 0, 0, 0}, {3, 0, 0, 0}, {1001, 777, 0, 0}, {1001, 777, 3, 0}, {1001, 777, 20, 0}, {1001, 777, 300, 0},
		{1, 50_000, 0, 50_000}, {1001, 777, 1, 500}, {90_001, 90_000, 1, 90_000},
	} {
		rows, cols, spread := shape.rows, shape.cols, shape.rows*shape.perRow
		i := testkit.Make(spread+shape.inOneRow, func(k int) int {
			if k < spread {
				return source.IntN(rows)
			}
			return rows / 2
		})
		a := ok(sparse.FromTriplets(policy.Seq, rows, cols, i, testkit.Small[int](source, len(i), cols), testkit.Small[T](source, len(i), 9)))(t)
		x := testkit.Small[T](source, cols, 9)
		offsets, columns, values := a.Arrays()
		onCard := ok(cuda.NewCSR(g, rows, cols, offsets, columns, values))(t)
		trial[T, T]{t, source, rows, policy.On(g), g.Stream()}.writes(testkit.Numbers[T](source, rows),
			func(p policy.Policy, y []T) error { return sparse.MulVec(p, y, a, x) },
			func(y *cuda.Vector[T]) error { return cuda.MulVec(g.Stream(), y, onCard, upload(t, x)) })
		testkit.Invalid(t, cuda.MulVec(g.Stream(), upload(t, make([]T, rows+1)), onCard, upload(t, x)), "cuda.MulVec", "len(y)")
		onCard.Free()
		testkit.Invalid(t, cuda.MulVec(g.Stream(), upload(t, make([]T, rows)), onCard, upload(t, x)), "freed")
	}
}
