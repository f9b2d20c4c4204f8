//go:build gpu

package cuda_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
)

func TestList(t *testing.T) {
	card := gpu(t).Properties()
	require.Equal(t, card, ok(cuda.List())(t)[0])
	require.NotEmpty(t, card.Name)
	require.Positive(t, card.SMs)
}

func TestAsyncCopiesAndEvents(t *testing.T) {
	g := gpu(t)
	const n = 1 << 20
	first, second, start, sorted := ok(g.NewStream())(t), ok(g.NewStream())(t), ok(g.NewEvent())(t), ok(g.NewEvent())(t)
	in, out, v := ok(cuda.NewPinned[int64](g, n))(t), ok(cuda.NewPinned[int64](g, n))(t), upload(t, make([]int64, n))
	copy(in.Slice(), testkit.Numbers[int64](testkit.NewSource(1), n))
	for _, err := range []error{
		first.Record(start), v.UploadAsync(first, in), cuda.SortKeys(first, v), first.Record(sorted),
		second.Wait(sorted), v.DownloadAsync(second, out), second.Synchronize(),
	} {
		require.NoError(t, err)
	}
	require.True(t, ok(sorted.Done())(t))
	require.Positive(t, ok(sorted.Since(start))(t))
	testkit.Invalid(t, errOf(sorted.Since(ok(g.NewEvent())(t))), "not been recorded")
	testkit.Identical(t, slices.Sorted(slices.Values(in.Slice())), out.Slice())

	in.Free()
	out.Free()
	require.NoError(t, start.Close())
	testkit.Invalid(t, v.UploadAsync(first, in), "src", "freed")
	testkit.Invalid(t, first.Record(start), "event")
	require.NoError(t, first.Close())
	require.NoError(t, second.Close())
}

func TestAllocator(t *testing.T) {
	gpu(t)
	g := ok(cuda.Open(0))(t)
	defer func() { require.NoError(t, g.Close()) }()
	const n, bytes = 1 << 24, 4 << 24
	held := func() (inUse, cached int64) { use := ok(g.Memory())(t); return use.InUse, use.Cached }

	v := ok(cuda.NewVector[int32](g, n))(t)
	require.NoError(t, cuda.Fill(g.Stream(), v, 1))
	require.NoError(t, cuda.Inclusive(g.Stream(), v, v, op.Sum[int32]()))
	_, scratch := held()
	require.Less(t, scratch, int64(bytes/1000), "a scan's scratch is for each tile")
	require.NoError(t, cuda.SortKeys(g.Stream(), v))
	_, scratch = held()
	require.InEpsilon(t, bytes, scratch, 0.04, "a sort's scratch is one copy")

	v.Free()
	v = ok(cuda.NewVector[int32](g, n))(t)
	inUse, cached := held()
	require.Equal(t, []int64{bytes, scratch}, []int64{inUse, cached}, "the memory is reused")
	require.Zero(t, ok(cuda.Reduce(g.Stream(), v, op.Or[int32]()))(t), "and cleared")

	require.Eventually(t, func() bool { runtime.GC(); inUse, _ := held(); return inUse == 0 }, 10*time.Second, time.Millisecond, "garbage is freed")
	require.NoError(t, g.Trim())
	_, cached = held()
	require.Zero(t, cached)
}

func TestGraph(t *testing.T) {
	g, source := gpu(t), testkit.NewSource(1)
	const n = 50_000
	s, v, total := g.Stream(), upload(t, make([]int32, n)), upload(t, []int32{-1})
	graph := ok(g.Capture(func(s *cuda.Stream) error {
		require.NoError(t, cuda.SortKeys(s, v))
		require.NoError(t, cuda.Inclusive(s, v, v, op.Sum[int32]()))
		return cuda.ReduceInto(s, total, v, op.Xor[int32]())
	}))(t)
	require.Equal(t, []int32{-1}, download(t, total), "capturing runs nothing")
	for range 3 {
		xs := testkit.Numbers[int32](source, n)
		require.NoError(t, v.Upload(s, xs))
		require.NoError(t, graph.Launch(s))
		var sum, want int32
		for _, x := range slices.Sorted(slices.Values(xs)) {
			sum += x
			want ^= sum
		}
		require.Equal(t, []int32{want}, download(t, total))
	}

	testkit.Invalid(t, errOf(g.Capture(func(s *cuda.Stream) error { _, _ = cuda.Sum(s, v); return nil })), "cuda.Sum", "cannot be captured")
	require.Panics(t, func() { _, _ = g.Capture(func(*cuda.Stream) error { panic("in f") }) })
	empty := ok(g.Capture(func(*cuda.Stream) error { return nil }))(t)
	require.NoError(t, empty.Launch(s))
	require.NoError(t, empty.Close())
	testkit.Invalid(t, empty.Launch(s), "the graph")
	v.Free()
	testkit.Invalid(t, graph.Launch(s), "memory that the graph uses", "freed")
	require.NoError(t, graph.Close())
}

const scaleSource = `
extern "C" __global__ void scale(float* x, long long n, float by) {
  extern __shared__ float staged[];
  long long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) staged[threadIdx.x] = x[i], x[i] = staged[threadIdx.x] * by;
}`

func TestUserKernel(t *testing.T) {
	g, cache := gpu(t), t.TempDir()
	t.Setenv("GODPP_CUDA_CACHE", cache)
	k, err := g.Compile(scaleSource, "scale")
	skipIfMissing(t, err)
	s, v := g.Stream(), upload(t, []float32{1, 2, 3})
	shape := cuda.Shape{Grid: device.Dim{X: 2}, Block: device.Dim{X: 2}, SharedBytes: 60 << 10}
	n, by := cuda.Value(int64(3)), cuda.Value(float32(2))
	require.NoError(t, k.Launch(s, shape, v, n, by))
	require.Equal(t, []float32{2, 4, 6}, download(t, v))

	testkit.Invalid(t, k.Launch(s, shape, v, n), "takes 3 arguments")
	testkit.Invalid(t, k.Launch(s, shape, v, n, cuda.Value(2.0)), "args[2] has 8 bytes")
	testkit.Invalid(t, k.Launch(s, cuda.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: 5000}}, v, n, by), "5000")
	testkit.Invalid(t, errOf(g.Compile(scaleSource, "absent")), `"absent"`)
	testkit.Invalid(t, errOf(g.Compile("__global__ void f() { undeclared(); }", "f")), "source.cu(1)", "undeclared")

	files := ok(filepath.Glob(filepath.Join(cache, "*")))(t)
	require.Len(t, files, 1)
	compileAfresh := func() os.FileInfo {
		other := ok(cuda.Open(0))(t)
		require.NoError(t, errOf(other.Compile(scaleSource, "scale")))
		require.NoError(t, other.Close())
		return ok(os.Stat(files[0]))(t)
	}
	written := ok(os.Stat(files[0]))(t)
	require.True(t, os.SameFile(written, compileAfresh()), "the cache is used")
	require.NoError(t, os.Truncate(files[0], 100))
	require.Equal(t, written.Size(), compileAfresh().Size(), "a damaged file is replaced")
}

func TestExpressions(t *testing.T) {
	g := gpu(t)
	t.Setenv("GODPP_CUDA_CACHE", t.TempDir())
	s, v, halves := g.Stream(), upload(t, []int32{5, -3, 8, -1}), upload(t, make([]float64, 4))
	skipIfMissing(t, cuda.Transform(s, halves, v, "x / 2.0 + i"))
	require.Equal(t, []float64{2.5, -0.5, 6, 2.5}, download(t, halves))
	require.NoError(t, cuda.Transform2(s, halves, v, halves, "x * y - i"))
	require.Equal(t, []float64{12.5, 0.5, 46, -5.5}, download(t, halves))
	require.Equal(t, []int32{-3, -1}, download(t, ok(cuda.If(s, v, v, "x < 0"))(t)))
	testkit.Invalid(t, cuda.Transform(s, v, v, "x + y"), "cuda.Transform", "expression(1)", `"y"`)

	// Composing x -> A*x + B, with A in the high half, does not commute.
	compose := cuda.Op(1<<32, func(a, b uint64) uint64 { return (a>>32*(b>>32))<<32 | uint64(uint32(a*(b>>32)+b)) },
		"((a >> 32) * (b >> 32)) << 32 | unsigned(a * (b >> 32) + b)")
	for _, n := range lengths() {
		c := trial[uint64, int32]{t, testkit.NewSource(uint64(n)), n, policy.On(g), s}
		c.operator(compose, testkit.Make(n, func(int) uint64 { return c.Uint64() | 1<<32 }))
	}

	// Neither of these has an identity, so it shows if they are given the one passed.
	first, last := cuda.Op(7, func(a, _ int32) int32 { return a }, "a"), cuda.Op(7, func(_, b float64) float64 { return b }, "b")
	for _, n := range lengths() {
		source := testkit.NewSource(uint64(n))
		trial[int32, int64]{t, source, n, policy.On(g), s}.operator(first, testkit.Numbers[int32](source, n))
		trial[float64, int32]{t, source, n, policy.On(g), s}.operator(last, testkit.Numbers[float64](source, n))
	}
}

func TestOpWorksOnTheCPU(t *testing.T) {
	xs, last := []int32{1, 2, 3}, cuda.Op(0, func(_, b int32) int32 { return b }, "b")
	require.NoError(t, scan.InclusiveBackward(policy.Par, xs, xs, last))
	require.Equal(t, []int32{3, 3, 3}, xs)
	testkit.Invalid(t, scan.Inclusive(policy.Par, xs, xs, cuda.Op[int32](0, nil, "b")), "zero Op")
}

func TestCaptureLoadsItsKernels(t *testing.T) {
	gpu(t)
	g := ok(cuda.Open(0))(t)
	defer func() { require.NoError(t, g.Close()) }()
	xs := []float32{3, 1, 2}
	v := ok(cuda.FromSlice(g, xs))(t)
	graph := ok(g.Capture(func(s *cuda.Stream) error { return cuda.SortKeys(s, v) }))(t)
	require.NoError(t, graph.Launch(g.Stream()))
	require.NoError(t, v.Download(g.Stream(), xs))
	require.Equal(t, []float32{1, 2, 3}, xs)
}
