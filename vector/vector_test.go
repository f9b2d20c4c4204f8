package vector_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

func TestVectorLife(t *testing.T) {
	d, err := device.New(device.Config{MemoryLimit: 4096})
	require.NoError(t, err)
	src := []int32{1, 2, 3}
	v, err := vector.FromSlice(d, src)
	require.NoError(t, err)
	require.Same(t, d, v.Device())
	require.EqualValues(t, 12, d.Counters().MemoryInUse)

	require.NoError(t, vector.Axpy(policy.On(d), v.Slice(), 10, src))
	require.NoError(t, v.Resize(5))
	out := make([]int32, 5)
	require.NoError(t, v.CopyOut(out))
	require.Equal(t, []int32{11, 22, 33, 0, 0}, out)
	require.EqualValues(t, 20, d.Counters().MemoryInUse)

	testkit.Invalid(t, v.CopyIn(src), "len(src) is 3", "len(v) is 5")
	testkit.Invalid(t, v.Resize(-1), "n is -1")
	require.ErrorIs(t, v.Resize(1025), device.ErrOutOfMemory)
	require.Equal(t, out, v.Slice())
	require.NoError(t, v.Resize(3))
	require.NoError(t, v.CopyIn(src))
	require.Equal(t, src, v.Slice())

	v.Free()
	v.Free()
	require.Zero(t, v.Len())
	require.Zero(t, d.Counters().MemoryInUse)
	testkit.Invalid(t, v.CopyOut(nil), "freed")
	require.NoError(t, d.Close())
	_, err = vector.New[int32](d, 1)
	testkit.Invalid(t, err, "vector.New", "closed")
}

func TestVectorShrinksOnAFullDevice(t *testing.T) {
	d, err := device.New(device.Config{MemoryLimit: 4096})
	require.NoError(t, err)
	v, err := vector.New[byte](d, 4096)
	require.NoError(t, err)
	_, err = vector.New[byte](d, 1)
	require.ErrorIs(t, err, device.ErrOutOfMemory)
	v.Slice()[0] = 7
	require.NoError(t, v.Resize(2))
	require.Equal(t, []byte{7, 0}, v.Slice())
}
