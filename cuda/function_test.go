package cuda

import (
	"errors"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compiled"
	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

type twoSlices struct {
	in  []int32
	out struct{ rows [1][]int32 }
}

func newTwoSlices(in, out []int32) *twoSlices {
	s := &twoSlices{in: in}
	s.out.rows[0] = out
	return s
}

func (s twoSlices) byValue(i int)    { s.out.rows[0][i] = s.in[i] }
func (s *twoSlices) byPointer(i int) { s.out.rows[0][i] = s.in[i] }
func (twoSlices) stale(int)          {}
func (twoSlices) refused(int)        {}

const copyOne = `struct Function {
  struct { go::Slice<go::i32> in, out; } receiver;
  using Param0 = go::i64;
  using Result = void;
  __device__ void operator()(go::Fault& fault, Param0 i) const {
    if (go::badIndex(fault, 1, i, receiver.in.len) || go::badIndex(fault, 1, i, receiver.out.len)) return;
    receiver.out[i] = receiver.in[i];
  }
};`

func init() {
	type byValue struct{ receiver twoSlices }
	type byPointer struct{ receiver *twoSlices }
	file := compiled.NewFile(compiled.Origin{Format: 1, Name: "current.go", Unchanged: true})
	forms := compiled.Forms{Name: "twoSlices.copy", GPU: compiled.GPU{
		Source: copyOne, Sites: []compiled.Site{{Where: "current.go:7", Kind: registry.Index}}, Writes: []string{"out.rows"},
	}}
	compiled.Register(file, func(l *byValue) func(int) { return l.receiver.byValue }, forms)
	compiled.Register(file, func(l *byPointer) func(int) { return l.receiver.byPointer }, forms)
	compiled.Register(file, func(l *byValue) func(int) { return l.receiver.refused }, compiled.Forms{GPU: compiled.GPU{Refusal: "current.go:9: a map"}})
	compiled.Register(compiled.NewFile(compiled.Origin{Format: 1, Name: "edited.go"}), func(l *byValue) func(int) { return l.receiver.stale }, forms)
}

func TestFunctionsThatCannotRunSayWhy(t *testing.T) {
	p := policy.On(newFakeGPU(t))
	for want, f := range map[string]func(int){
		"mark a function or method with //godpp:compile, and run go generate": func(int) {},
		"edited.go is stale":  twoSlices{}.stale,
		"current.go:9: a map": twoSlices{}.refused,
	} {
		err := vector.ForEach(p, 0, f)
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.ErrorContains(t, err, want)
	}
	testkit.Invalid(t, vector.ForEach(p, 1, (*twoSlices)(nil).byPointer), "f's receiver is nil")
}

func TestReceiversSlicesAreStagedOrUsedInPlace(t *testing.T) {
	if raw.SizeOf[int]() < 8 {
		t.Skip("a GPU's host has 64-bit slices")
	}
	g := newFakeGPU(t)
	fakeCompiler(t, new(byte))
	var up, down uint64
	var receiver [6]uint64
	g.api.CopyToDevice = func(_ driver.Ptr, _ []byte, bytes uint64, _ driver.Handle) driver.Result { up += bytes; return 0 }
	g.api.CopyToHost = func(dst []byte, _ driver.Ptr, bytes uint64, _ driver.Handle) driver.Result {
		clear(dst[:bytes])
		down += bytes
		return 0
	}
	g.api.LaunchKernel = func(_ driver.Handle, _, _, _, _, _, _, _ uint32, _ driver.Handle, params, _ []*byte) driver.Result {
		receiver = *raw.Pointer[[6]uint64](params[0])
		return 0
	}
	xs := []int32{1, 2, 3, 4, 5, 6}
	require.NoError(t, vector.ForEach(policy.On(g), 3, newTwoSlices(xs[:4], xs[2:5]).byValue))
	require.Equal(t, [6]uint64{receiver[0], 4, 4, receiver[0] + 8, 3, 3}, receiver, "they overlap as on the host")
	require.Equal(t, []any{uint64(20), uint64(12), []int32{1, 2, 0, 0, 0, 6}}, []any{up, down, xs})

	up, down = 0, 0
	ys := alloc[int32](t, g, 10)
	method := newTwoSlices(xs, ys[1:4]).byPointer
	require.NoError(t, vector.ForEach(policy.On(g), 3, method))
	require.Equal(t, []uint64{uint64(raw.Address(ys)) + 4, 3, 9, 24, 0}, append(receiver[3:], up, down))
	testkit.Invalid(t, vector.ForEach(policy.Par, 3, method), "f's receiver.out.rows is memory on a GPU")
}

func TestFaultBecomesAPanicAndLeavesTheGPUUsable(t *testing.T) {
	g := newFakeGPU(t)
	fakeCompiler(t, new(byte))
	p, f := policy.On(g.Stream()), newTwoSlices(nil, []int32{1}).byValue
	launch := g.api.LaunchKernel
	g.api.LaunchKernel = func(driver.Handle, uint32, uint32, uint32, uint32, uint32, uint32, uint32, driver.Handle, []*byte, []*byte) driver.Result {
		raw.Slice[fault](g.Stream().queue.result.bytes[faultsOffset:])[0] = fault{1, 5, 3}
		g.api.LaunchKernel = launch
		return 0
	}
	func() {
		defer func() {
			raised := recover().(*policy.PanicError)
			require.ErrorContains(t, raised, "index out of range [5] with length 3")
			require.ErrorContains(t, raised, "current.go:7")
			require.ErrorAs(t, raised, new(runtime.Error))
		}()
		_ = vector.ForEach(p, 1, f)
	}()
	require.NoError(t, vector.ForEach(p, 1, f))
	require.Zero(t, g.inUse(t))
}
