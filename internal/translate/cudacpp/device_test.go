package cudacpp

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/cudacpp/testdata/kernels"
	"github.com/godpp/godpp/internal/translate/source"
)

// A block has two whole warps and a short one.
const threads = 4 * 10 * 3 * 3

var shape = device.Shape{Grid: device.Dim{X: 2, Y: 2}, Block: device.Dim{X: 10, Y: 3, Z: 3}}

// launchResults is what kernels.cu writes for each kernel.
type launchResults struct {
	Out     [threads][32]uint64
	Words   [64]uint64
	Floats  [64]float32
	Counter [64]int32
	Site, _ uint32
	A, B    int64
}

// onVirtualDevice returns a kernel's memory, and its error or the value that it panicked with.
func onVirtualDevice(name string, in []uint64) (data kernels.Data, failure any) {
	data = kernels.Data{In: device.NewConstant(in), Out: make([]uint64, 32*threads), Words: make([]uint64, 64), Floats: make([]float32, 64), Counter: make([]atomic.Int32, 64)}
	defer func() {
		if r := recover(); r != nil {
			failure = r.(*device.PanicError).Value
		}
	}()
	return data, device.Default().LaunchThreads(shape, reflect.ValueOf(data).MethodByName(name).Interface().(func(*device.Thread)))
}

func TestKernelsSameAsVirtualDevice(t *testing.T) {
	marked := load(t, "testdata/kernels")
	checkLimits(t, "testdata/kernels/limits.go", marked)
	marked = slices.DeleteFunc(marked, func(f *source.Func) bool { return f.File.Name() != "kernels.go" })

	unit := "#ifndef __CUDACC__\n" + read(t, "testdata/emulator.h") + "#endif\n#define GO_BLOCK 10, 3, 3\n#include \"go1_device.cuh\"\n"
	forms, macro := make([]registry.GPU, len(marked)), "#define KERNELS(f)"
	for i, f := range marked {
		var err error
		forms[i], err = Translate(f)
		require.NoError(t, err)
		unit, macro = unit+inNamespace(f.Object.Name(), forms[i]), macro+fmt.Sprintf(" f(%s, %d)", f.Object.Name(), forms[i].SharedBytes)
		assert.Equal(t, f.Object.Name() == "LastBlock", strings.Contains(forms[i].Source, "<true>"), "whether %s has fences", f.Name())
	}
	random, in := rand.New(rand.NewPCG(3, 4)), make([]uint64, threads)
	for i := range in {
		in[i] = random.Uint64()
	}
	input, _ := binary.Append(nil, binary.LittleEndian, in)
	fromCpp := bytes.NewReader(runCpp(t, "kernels", unit+macro+"\n"+read(t, "testdata/kernels.cu"), input))

	for i, f := range marked {
		got := new(launchResults)
		require.NoError(t, binary.Read(fromCpp, binary.LittleEndian, got))
		t.Run(f.Object.Name(), func(t *testing.T) {
			want, failure := onVirtualDevice(f.Object.Name(), in)
			if strings.HasPrefix(f.Object.Name(), "Fails") {
				value, where := forms[i].Panic(got.Site, got.A, got.B)
				assert.Contains(t, where, "kernels.go:")
				if err := value.(error); forms[i].Sites[got.Site-1].Kind == registry.Invalid {
					require.ErrorIs(t, err, device.ErrInvalid)
					require.ErrorIs(t, failure.(error), device.ErrInvalid)
				} else {
					require.EqualError(t, err, fmt.Sprint(failure))
				}
				return
			}
			require.Nil(t, failure)
			require.Zero(t, got.Site)
			for id := range got.Out {
				require.Equal(t, want.Out[32*id:][:32], got.Out[id][:], "thread %d", id)
			}
			assert.Equal(t, want.Words, got.Words[:])
			assert.Equal(t, want.Floats, got.Floats[:])
			assert.Equal(t, want.Counter[0].Load(), got.Counter[0])
		})
	}
}
