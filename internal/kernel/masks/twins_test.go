package masks_test

import (
	"testing"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/testkit"
)

func checkTwins[T kernel.Real](t *testing.T) {
	s := testkit.NewSource(1)
	for range 100 {
		n := testkit.Pick(s, 384, 512, 640, 2048)
		src, mask := testkit.Pick(s, testkit.Awkward[T], testkit.Numbers[T])(s, n), s.Bitmap(n)
		folds := func() (results []T) {
			for _, o := range []kernel.Operator[T]{kernel.Sum[T](), kernel.Min[T](), kernel.Max[T]()} {
				results = append(results, masks.Aggregate(o, src, mask, make([]T, n), make([]bool, n)).Value)
			}
			return results
		}
		got, restore := folds(), isa.Use(isa.Portable)
		want := folds()
		restore()
		testkit.Same(t, want, got)
	}
}

func TestAssemblyMatchesItsTwin(t *testing.T) {
	checkTwins[uint32](t)
	checkTwins[int32](t)
	checkTwins[float32](t)
	checkTwins[uint64](t)
	checkTwins[int64](t)
	checkTwins[float64](t)
}
