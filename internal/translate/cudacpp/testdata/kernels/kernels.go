// Package kernels has kernels whose C++ must give what the virtual device does.
package kernels

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/collective"
	"github.com/godpp/godpp/device/half"
	"github.com/godpp/godpp/op"
)

// Data has a random word in In and 32 words of Out for each thread. The others start as 64 zeros.
type Data struct {
	In      device.Constant[uint64]
	Out     []uint64
	Words   []uint64
	Floats  []float32
	Counter []atomic.Int32
}

// A log takes one thread's results.
type log struct {
	*device.Thread
	out []uint64
	x   uint64
}

func (d Data) start(t *device.Thread) log {
	return log{t, device.Global(t, d.Out).Slice()[32*t.GlobalID():][:32], d.In.At(t.GlobalID())}
}

func put[T op.Integer](l *log, xs ...T) {
	for i, x := range xs {
		l.out[i] = uint64(x)
	}
	l.out = l.out[len(xs):]
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

func number(d device.Dim) int { return d.X + 100*d.Y + 10000*d.Z }

//godpp:compile
func (d Data) Indices(t *device.Thread) {
	l, b := d.start(t), t.Block()
	put(&l, l.ID(), t.GlobalID(), t.GridSize(), t.Lane(), t.WarpID(), b.ID(), b.Size(), d.In.Len())
	put(&l, number(t.ThreadIdx()), number(t.BlockIdx()), number(t.BlockDim()), number(b.GridDim()), number(t.GlobalIdx()))
	put(&l, bit(t.ThreadIdx() == device.Dim{X: 1}))
	lo, hi := b.Range(200)
	for i := range t.GridStride(1000) {
		if i%7 == 0 {
			continue
		}
		hi += i
	}
	for range t.GridStride(-1) {
		lo++
	}
	put(&l, lo, hi)
}

//godpp:compile
func (d Data) Barriers(t *device.Thread) {
	l := d.start(t)
	bytes, words := device.Shared[uint8](t, 3, 91), device.Shared[uint64](t, 0, 90)
	put(&l, bytes.At(90), uint8(words.Len()))
	bytes.Set(t.ID(), uint8(l.x))
	words.Slice()[t.ID()] = l.x
	if l.x%5 == 0 || t.WarpID() == 1 {
		return
	}
	t.Sync()
	put(&l, uint64(device.Shared[uint8](t, 3, 91).At(89-t.ID())), words.At(int(l.x%90)))
	put(&l, uint32(t.SyncCount(l.x&1 == 0)), bit(t.SyncAll(true)), bit(t.SyncAny(t.ID() == 40)), bit(t.SyncAll(l.x&1 == 0)))
}

func arrayIn(s device.Scope, slot, n int) device.Array[int16] {
	return device.Shared[int16](s, slot, n)
}

//godpp:compile
func (d Data) VariableShared(t *device.Thread) {
	l, n := d.start(t), t.Block().Size()
	for slot := range 3 {
		arrayIn(t, (slot+t.ID())%3, n).Set(t.ID(), int16(l.x>>slot))
	}
	t.Sync()
	put(&l, arrayIn(t.Block(), 0, n).At(n-1-t.ID()), device.Shared[int16](t, 2, 90).At(7), arrayIn(t, 9, 1).At(0))
}

//godpp:compile
func (d Data) Warps(t *device.Thread) {
	l := d.start(t)
	for _, lanes := range [2]device.Lanes{t.Warp(device.FullMask), t.Tile(8)} {
		lanes.Sync()
		put(&l, lanes.Rank()+100*lanes.Size()+10000*lanes.Index(), lanes.Thread().ID())
		put(&l, lanes.Ballot(l.x&1 == 0), bit(lanes.Any(l.x%16 == 0))+2*bit(lanes.All(l.x%16 != 0))+4*bit(device.MatchAll(lanes, t.ID()/16)))
		put(&l, device.Shuffle(lanes, l.x, int(l.x)), device.ShuffleUp(lanes, l.x, 3), device.ShuffleDown(lanes, l.x, int(l.x%9)-1))
		put(&l, device.ShuffleXor(lanes, uint8(l.x), 5), device.ShuffleXor(lanes, [3]uint8{2: uint8(l.x)}, 9)[2])
		put(&l, device.MatchAny(lanes, [2]uint64{l.x % 2, l.x % 3 << 40}))
	}
	if t.Lane()%3 == 0 {
		some := t.Warp(0x49249249).Tile(16)
		put(&l, some.Ballot(true), device.ShuffleDown(some, uint32(l.x), 3))
	}
}

func (l *log) collectives() {
	x, sum, warp := l.x, op.Sum[uint64](), l.Warp(device.FullMask)
	put(l, collective.BlockReduce(l.Thread, x, sum), collective.BlockInclusiveScan(l.Thread, x, op.Xor[uint64]()))
	put(l, collective.WarpReduce(l.Tile(4), int8(x), op.Min[int8]()), collective.WarpInclusiveScan(warp, int8(x)|1, op.Prod[int8]()))
	put(l, uint64(collective.BlockReduce(l.Thread, float32(x%1000), op.Max[float32]())))
	put(l, uint64(imag(collective.WarpReduce(warp, complex(1, float64(x%9)), op.Sum[complex128]()))))
	prefix, total := collective.BlockExclusiveScan(l.Thread, x, 5, sum)
	put(l, prefix, total)
	prefix, total = collective.WarpExclusiveScan(warp, x, 5, sum)
	put(l, prefix, total, collective.BlockSort(l.Thread, x), collective.WarpSort(l.Tile(16), x))
	key, id := collective.BlockSortPairs(l.Thread, math.Sqrt(float64(x%7)-1), l.ID())
	put(l, int(bit(key != key)), id)
	small, id := collective.WarpSortPairs(warp, int8(x%5), l.ID())
	put(l, int(small), id)
	counts := device.Shared[int32](l.Thread, 0, 40).Slice()
	collective.BlockHistogram(l.Thread, counts, int8(x%50)-3)
	put(l, counts[l.ID()%40])
	l.Sync()
	collective.WarpHistogram(warp, counts[10*l.WarpID():][:10], x%11)
	put(l, counts[10*l.WarpID()+l.Lane()%10])
}

//godpp:compile
func (d Data) Collectives(t *device.Thread) {
	l := d.start(t)
	l.collectives()
}

//godpp:compile
func (d Data) CollectivesOfSome(t *device.Thread) {
	l := d.start(t)
	put(&l, collective.BlockReduce(t, 1, op.Sum[int]()))
	if l.x>>20%3 != 0 && t.WarpID() != t.Block().ID() {
		l.collectives()
	}
}

//godpp:compile
func (d Data) Atomics(t *device.Thread) {
	x, w := d.In.At(t.GlobalID()), d.Words
	device.AtomicAdd(&w[0], x)
	device.AtomicSub(&w[1], x)
	device.AtomicMax(&w[2], x)
	device.AtomicOr(&w[3], x&x>>9&x>>20)
	device.AtomicXor(&w[4], x)
	device.AtomicInc(&w[5], 6)
	device.AtomicDec(&w[6], 6)
	device.AtomicStore(&w[7], 7)
	atomic.AddUint64(&w[8], 3)
	device.AtomicAdd(&d.Floats[0], float32(x%100))
	device.AtomicAdd(&d.Floats[1], math.SmallestNonzeroFloat32)
	device.AtomicMin(&d.Floats[2], float32(int32(x)))
	halves, pairs := device.Shared[half.Float16](t, 0, 2), device.Shared[half.Half2](t, 1, 1)
	half.AtomicAdd(halves.Addr(t.ID()%2), half.From(2))
	half.AtomicAdd2(pairs.Addr(0), half.Pack(half.From(1), half.From(0.5)))
	t.Sync()
	l := d.start(t)
	put(&l, halves.At(1), pairs.At(0).High())
}

// LastBlock needs atomic operations to order the plain writes around them.
//
//godpp:compile
func (d Data) LastBlock(t *device.Thread) {
	if t.ID() != 0 {
		return
	}
	blocks := t.GridSize() / t.Block().Size()
	d.Words[t.Block().ID()] = d.In.At(t.GlobalID())
	for !atomic.CompareAndSwapUint64(&d.Words[62], 0, 1) {
		t.Yield()
	}
	d.Words[61]++
	device.AtomicCAS(&d.Words[62], device.AtomicLoad(&d.Words[62]), 0)
	if int(d.Counter[0].Add(1)) == blocks {
		for _, x := range d.Words[:blocks] {
			d.Words[63] += x
		}
	}
}

// finite returns a Float16 that is no NaN or infinity.
func finite(x uint64) half.Float16 { return half.Float16(x &^ 0x400) }

//godpp:compile
func (d Data) Halves(t *device.Thread) {
	l := d.start(t)
	a, b, c := finite(l.x), finite(l.x>>16|1), finite(l.x>>32)
	put(&l, half.Add(a, b), half.Sub(a, b), half.Mul(a, b), half.Div(a, b), half.FMA(a, b, c), half.From(a.Float32()*1.1))
	p, q := half.Pack(a, c), half.Pack(b, b)
	for _, r := range [...]half.Half2{p.Add(q), p.Sub(q), p.Mul(q), p.Div(q), p.FMA(q, p)} {
		put(&l, r.Low(), r.High())
	}
}

// Each of the rest fails in one thread, while the others wait for it.

//godpp:compile
func (d Data) FailsIndex(t *device.Thread) {
	for round := range 3 {
		if t.GlobalID() == 100 && round == 1 {
			d.Words[64+round] = 1
		}
		collective.BlockReduce(t, device.ShuffleXor(t.Warp(device.FullMask), round, 1), op.Sum[int]())
		t.Sync()
	}
}

//godpp:compile
func (d Data) FailsMask(t *device.Thread) {
	if t.GlobalID() == 3 {
		t.Warp(1).Sync()
	}
	t.Sync()
}

//godpp:compile
func (d Data) FailsTile(t *device.Thread) {
	t.Tile(4 + int(bit(t.GlobalID() == 3))).Sync()
}

//godpp:compile
func (d Data) FailsSlot(t *device.Thread) {
	device.Shared[int32](t, 0, 4)
	if t.Sync(); t.GlobalID() == 3 {
		device.Shared[float32](t, 0, 4)
	}
	t.Sync()
}

//godpp:compile
func (d Data) FailsRoom(t *device.Thread) {
	device.Shared[int32](t, 0, len(d.Words)<<20)
}
