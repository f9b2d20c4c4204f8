package kernels

import (
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/collective"
	"github.com/godpp/godpp/op"
)

//godpp:compile
func wholeGrid(t *device.Thread) {
	t.SyncGrid() // refused: a call of device.Thread.SyncGrid
}

//godpp:compile
func locks(t *device.Thread) {
	var m device.Mutex // refused: a value of type device.Mutex
	m.Lock(t)
}

func plus(a, b int) int { return a + b }

//godpp:compile
func ownOperator(t *device.Thread) {
	collective.BlockReduce(t, 1, op.Func(0, plus)) // refused: a call of op.Func
}

//godpp:compile
func shufflesPointer(t *device.Thread) {
	device.Shuffle(t.Tile(2), new(1), 0) // refused: a call of Shuffle on values of type *int
}

//godpp:compile
func nilThread(t *device.Thread) {
	_ = t == nil // refused: a comparison of values of type *device.Thread
}

type sum struct {
	x, y, z []int32
	total   int32
}

//godpp:compile
func (s sum) inCopy(*device.Thread) {
	device.AtomicAdd(&s.total, 1) // refused: an atomic operation on s, which each thread has its own copy of: keep the value in a slice
}

// writes: ["y" "z"] false
//
//godpp:compile
func (s sum) throughArrays(t *device.Thread) {
	device.Global(t, s.y).Set(0, device.AtomicLoad(&s.x[0]))
	device.AtomicAdd(device.Global(t, s.z).Addr(0), device.Global(t, s.x).At(0))
}
