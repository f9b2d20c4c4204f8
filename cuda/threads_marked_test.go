package cuda

//go:generate go run github.com/godpp/godpp/cmd/godppgen -tags gpu

import (
	"math"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/collective"
	"github.com/godpp/godpp/op"
)

// Lookup has kernels for the tests of LaunchThreads. internal/translate/cudacpp tests what each operation means.
type Lookup struct {
	Sums  []int64
	Table device.Constant[float32]
	Index []int32
}

// Sum sets each block's sum of a function of the table's elements.
//
//godpp:compile
func (g Lookup) Sum(t *device.Thread) {
	size := t.Block().Size()
	values := device.Shared[int64](t, 0, size)
	for i := range t.GridStride(len(g.Index)) {
		values.Set(t.ID(), values.At(t.ID())+int64(math.Sqrt(float64(g.Table.At(int(g.Index[i]))))))
	}
	t.Sync()
	sum := collective.BlockReduce(t, values.At(size-1-t.ID())*int64(t.ThreadIdx().Y+1), op.Sum[int64]())
	if t.ID() == 0 {
		device.AtomicAdd(&g.Sums[t.Block().ID()], sum)
	}
}

//godpp:compile
func BadTile(t *device.Thread) { t.Tile(3) }

//godpp:compile
func TooMuchShared(t *device.Thread) { device.Shared[byte](t, 0, 1<<20).Set(t.ID(), 1) }

//godpp:compile
func WholeGrid(t *device.Thread) { t.SyncGrid() }
