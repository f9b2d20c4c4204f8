package cuda_test

import (
	"errors"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var shared = sync.OnceValues(func() (*cuda.GPU, error) { return cuda.Open(0) })

// gpu returns the card that the tests share.
func gpu(t *testing.T) *cuda.GPU {
	t.Helper()
	g, err := shared()
	skipIfMissing(t, err)
	return g
}

// skipIfMissing skips for want of a card or a library, unless GODPP_GPU says that they are there.
func skipIfMissing(t *testing.T, err error) {
	t.Helper()
	if (errors.Is(err, cuda.ErrNoGPU) || errors.Is(err, cuda.ErrNoLibrary)) && os.Getenv("GODPP_GPU") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
}

// ok returns a function that takes the test, so that it can wrap a call with two results.
func ok[R any](result R, err error) func(*testing.T) R {
	return func(t *testing.T) R {
		t.Helper()
		require.NoError(t, err)
		return result
	}
}

func upload[T any](t *testing.T, src []T) *cuda.Vector[T] {
	t.Helper()
	v := ok(cuda.FromSlice(gpu(t), src))(t)
	t.Cleanup(v.Free)
	return v
}

func download[T any](t *testing.T, v *cuda.Vector[T]) []T {
	t.Helper()
	dst := make([]T, v.Len())
	require.NoError(t, v.Download(gpu(t).Stream(), dst))
	return dst
}

// guarded uploads src at a drawn alignment, between elements that must still be there when the test ends.
func guarded[T comparable](t *testing.T, s *testkit.Source, src []T) *cuda.Vector[T] {
	t.Helper()
	guard := make([]T, testkit.Pick(s, 16, 16, 17+s.IntN(15)))
	for i := range raw.Slice[byte](guard) {
		raw.Slice[byte](guard)[i] = 1
	}
	whole, end := upload(t, slices.Concat(guard, src, guard)), len(guard)+len(src)
	t.Cleanup(func() {
		testkit.Identical(t, guard, download(t, whole.View(0, len(guard))))
		testkit.Identical(t, guard, download(t, whole.View(end, whole.Len())))
	})
	return whole.View(len(guard), end)
}

// lengths are at the edges of a thread's, a warp's and a block's share, and past the look-back's windows.
func lengths() []int {
	if testing.Short() {
		return []int{0, 1, 8193, 40_001}
	}
	return []int{0, 1, 2, 31, 33, 511, 1024, 1025, 4095, 4096, 4097, 5376, 6145, 8191, 8192, 8193, 11_264, 11_265, 40_001, 700_003}
}
