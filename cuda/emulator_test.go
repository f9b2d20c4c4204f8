package cuda

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
)

// An emulator is a GPU whose memory is the host's, and which runs the kernels of package gokernel on
// the virtual device, under the sanitizer. Plain loops stand in for the C++ kernels that those work with.
type emulator struct {
	*fakeGPU
	t      *testing.T
	device *device.Device

	mu       sync.Mutex
	free     []byte
	kernels  []string        // by handle, from 1
	launched map[string]bool // by name, without the types
}

func at[T any](p word, n word) []T { return raw.SliceAt[T](uintptr(p), int(n)) }

func newEmulator(t *testing.T) *emulator {
	d, err := device.New(device.Config{Sanitize: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	e := &emulator{fakeGPU: newFakeGPU(t), t: t, device: d, free: slices.Repeat([]byte{1}, 16<<20), launched: map[string]bool{}}
	e.free = e.free[-raw.Address(e.free)%512:]
	api := e.api
	api.MemAlloc = func(p *driver.Ptr, bytes uint64) driver.Result {
		e.mu.Lock()
		defer e.mu.Unlock()
		if bytes >= uint64(len(e.free)) {
			return driver.ErrorOutOfMemory
		}
		*p, e.free = word(raw.Address(e.free)), e.free[bytes:]
		return 0
	}
	api.MemFree = func(driver.Ptr) driver.Result { return 0 }
	api.HostDevicePointer = func(p *driver.Ptr, host []byte, _ uint32) driver.Result { *p = word(raw.Address(host)); return 0 }
	api.CopyToDevice = func(dst driver.Ptr, src []byte, n uint64, _ driver.Handle) driver.Result {
		copy(at[byte](dst, word(n)), src)
		return 0
	}
	api.CopyToHost = func(dst []byte, src driver.Ptr, n uint64, _ driver.Handle) driver.Result {
		copy(dst, at[byte](src, word(n)))
		return 0
	}
	api.CopyOnDevice = func(dst, src driver.Ptr, n uint64, _ driver.Handle) driver.Result {
		copy(at[byte](dst, word(n)), at[byte](src, word(n)))
		return 0
	}
	api.Memset = func(dst driver.Ptr, value byte, n uint64, _ driver.Handle) driver.Result {
		copy(at[byte](dst, word(n)), slices.Repeat([]byte{value}, int(n)))
		return 0
	}
	api.ModuleGetFunction = func(f *driver.Handle, _ driver.Handle, name string) driver.Result {
		e.kernels = append(e.kernels, name)
		*f = driver.Handle(len(e.kernels))
		return 0
	}
	api.LaunchKernel = func(f driver.Handle, blocks, _, _, _, _, _, _ uint32, _ driver.Handle, params, _ []*byte) driver.Result {
		e.launch(e.kernels[f-1], int(blocks), params)
		return 0
	}
	return e
}

func (e *emulator) launch(name string, blocks int, params []*byte) {
	forms, err := gokernel.Forms()
	if err != nil {
		e.t.Error(err)
	}
	if i := slices.IndexFunc(forms, func(f gokernel.Form) bool { return f.Name == name }); i >= 0 {
		k := reflect.New(forms[i].Type)
		bytes := raw.Memory(k.Elem())
		copy(bytes, raw.SliceAt[byte](raw.AddressOf(params[0]), len(bytes)))
		assert.NoError(e.t, gokernel.Emulate(e.device, blocks, k.Interface().(gokernel.Kernel)))
		e.launched[strings.Split(name, "_")[0]] = true
		return
	}
	if name == "SortSegments_u32" {
		sortInOneTile(at[word](word(raw.AddressOf(params[0])), 8))
		return
	}
	args := make([]word, len(params))
	for i, p := range params {
		args[i] = *raw.Pointer[word](p)
	}
	if assert.Contains(e.t, standIns, name) {
		standIns[name](args)
	}
}

// unsignedAt returns element i of an array of integers of the given width.
func unsignedAt(p, width word, i int) word { return wordOf(at[byte](p+word(i)*width, width)) }

// lowerWhere lowers the number at least to the first i below n that is bad.
func lowerWhere(least, n word, bad func(i int) bool) {
	for i := range int(n) {
		if bad(i) {
			at[word](least, 1)[0] = min(at[word](least, 1)[0], word(i))
		}
	}
}

// sortInOneTile takes the fields of a SortSegments with no offsets.
func sortInOneTile(a []word) {
	keys, size := at[uint32](a[0], a[6]), a[2]*a[3]
	vals, order := slices.Clone(at[byte](a[1], a[6]*size)), testkit.Make(len(keys), func(i int) word { return word(i) })
	slices.SortStableFunc(order, func(i, j word) int { return cmp.Compare(keys[i], keys[j]) })
	for to, from := range order {
		copy(at[byte](a[1]+word(to)*size, size), vals[from*size:])
	}
	slices.Sort(keys)
}

// sumSegments takes good offsets, and segments of any length.
func sumSegments[T uint64 | float64](a []word) {
	report := at[word](a[5], 3)
	report[0], report[1], report[2] = 0, 0, a[8]
	src, offsets := at[T](a[1], a[8]), at[int64](a[6], a[7]+1)
	for s := range int(a[7]) {
		var sum T
		for _, x := range src[offsets[s]:offsets[s+1]] {
			sum += x
		}
		at[T](a[0], a[7])[s] = sum
	}
}

var standIns = map[string]func(a []word){
	"convert": func(a []word) {
		for i := range int(a[5]) {
			copy(at[byte](a[0]+word(i)*a[1], a[1]), scalar(uint64(unsignedAt(a[2], a[3], i)^a[4]-a[4])))
		}
	},
	"find_outside": func(a []word) { lowerWhere(a[0], a[3], func(i int) bool { return unsignedAt(a[1], a[2], i) >= a[4] }) },
	"inspect_offsets": func(a []word) {
		facts, offsets := at[int64](a[0], 3), at[int64](a[1], a[2])
		if offsets[0] != 0 || !slices.IsSorted(offsets) {
			facts[0] = 1
		}
		for _, end := range offsets {
			facts[1], facts[2] = max(facts[1], end-facts[2]), end
		}
	},
	"fold_Sum_u64": sumSegments[uint64],
	"fold_Sum_f64": sumSegments[float64],
	"fill_u32":     func(a []word) { copy(at[uint32](a[0], a[1]), slices.Repeat([]uint32{uint32(a[2])}, int(a[1]))) },
	"sequence_u32": func(a []word) {
		copy(at[uint32](a[0], a[1]), testkit.Make(int(a[1]), func(i int) uint32 { return uint32(i) }))
	}, // from 0 by 1
	"histogram_u32": func(a []word) { // with each element as its own bin
		for _, bin := range at[uint32](a[2], a[3]) {
			at[word](a[0], a[1])[bin]++
		}
	},
	"indices_u32": func(a []word) {
		kept := at[uint32](a[1], a[2])[:0]
		for i, flag := range at[bool](a[4], a[2]) {
			if flag {
				kept = append(kept, uint32(i))
			}
		}
		at[word](a[3], 1)[0] = word(len(kept))
	},
	"find_last": func(a []word) { // with a slot for every index
		for i := range int(a[4]) {
			at[word](a[0]+8*unsignedAt(a[2], a[3], i), 1)[0] = word(i + 1)
		}
	},
	"scan_Sum_u64": func(a []word) { // exclusive
		sum := a[5]
		for i, x := range at[word](a[2], a[3]) {
			at[word](a[1], a[3])[i], sum = sum, sum+x
		}
		at[word](a[7], 1)[0] = sum
	},
}
