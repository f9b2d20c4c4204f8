package device_test

import (
	"fmt"
	"path"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func sanitized(t *testing.T) *device.Device {
	t.Helper()
	return open(t, device.Config{SMs: 2, Sanitize: true})
}

func thisLine() int {
	_, _, line, _ := runtime.Caller(1)
	return line
}

func TestRaceNamesBothAccesses(t *testing.T) {
	d := sanitized(t)
	first := thisLine()
	err := d.LaunchThreads(named("racy", 4, 8), func(th *device.Thread) {
		s := device.Shared[int32](th, 2, 8)
		s.Set(th.ID(), 1)
		_ = s.At(max(th.ID()-1, 0))
	})
	require.ErrorIs(t, err, device.ErrSanitizer)
	want := fmt.Sprintf(`sanitizer_test.go:%d: race in kernel "racy", block (0, 0, 0), thread (1, 0, 0): `+
		`its read of element 0 of shared slot 2 races with the write by thread (0, 0, 0) at sanitizer_test.go:%d (28 times)`, first+4, first+3)
	require.ErrorContains(t, err, want)
	found := d.Findings()
	require.Len(t, found, 1)
	require.Equal(t, want, found[0].String())
	require.Empty(t, d.Findings())
}

// Each kernel gets a block of 64 threads and a shared array that is written and synchronised.
var sanitizerCases = map[string]struct {
	want   device.FindingKind // empty for none
	kernel func(th *device.Thread, s device.Array[int32])
}{
	"two writes": {device.Race, func(th *device.Thread, s device.Array[int32]) { s.Set(th.ID()/2, 1) }},
	"write after reads": {device.Race, func(th *device.Thread, s device.Array[int32]) {
		if s.At(0); th.ID() == 62 {
			s.Set(0, 1)
		}
	}},
	"write long after one read": {device.Race, func(th *device.Thread, s device.Array[int32]) {
		if th.ID() == 0 {
			s.At(0)
		} else if th.ID() >= 62 {
			for range 300 { // enough to make the element's history shrink
				s.At(0)
				th.Tile(2).Sync()
			}
			if th.ID() == 63 {
				s.Set(0, 1)
			}
		}
	}},
	"reads only": {"", func(_ *device.Thread, s device.Array[int32]) { s.At(0) }},
	"barriers between": {"", func(th *device.Thread, s device.Array[int32]) {
		v := s.At(63 - th.ID())
		th.Sync()
		s.Set(th.ID(), v)
	}},
	"writer has returned before the barrier": {"", func(th *device.Thread, s device.Array[int32]) {
		if th.ID() == 9 {
			s.Set(0, 1)
			return
		}
		th.Sync()
		s.At(0)
	}},
	"warp sync within a warp": {"", func(th *device.Thread, s device.Array[int32]) {
		s.Set(th.ID(), 1)
		th.Warp(device.FullMask).Sync()
		s.At(th.ID() ^ 1)
	}},
	"warp sync across warps": {device.Race, func(th *device.Thread, s device.Array[int32]) {
		s.Set(th.ID(), 1)
		th.Warp(device.FullMask).Sync()
		s.At(th.ID() ^ 32)
	}},
	"tile syncs are transitive": {"", func(th *device.Thread, s device.Array[int32]) {
		s.Set(th.ID(), 1)
		th.Tile(2).Sync()
		th.Warp(0x55555555 << (th.Lane() % 2)).Sync()
		s.At(th.ID() ^ 3)
	}},
	"a vote orders nothing": {device.Race, func(th *device.Thread, s device.Array[int32]) {
		s.Set(th.ID(), 1)
		th.Warp(device.FullMask).Any(true)
		s.At(th.ID() ^ 1)
	}},
	"atomics only": {"", func(_ *device.Thread, s device.Array[int32]) { device.AtomicAdd(s.Addr(0), 1) }},
	"atomic and read": {device.Race, func(_ *device.Thread, s device.Array[int32]) {
		device.AtomicAdd(s.Addr(0), 1)
		s.At(0)
	}},
	"one mutex": {"", func(th *device.Thread, s device.Array[int32]) {
		mu := &device.Shared[device.Mutex](th, 1, 1).Slice()[0]
		mu.Lock(th)
		s.Set(0, s.At(0)+1)
		mu.Unlock(th)
	}},
	"two mutexes": {device.Race, func(th *device.Thread, s device.Array[int32]) {
		mu := &device.Shared[device.Mutex](th, 1, 2).Slice()[th.WarpID()]
		mu.Lock(th)
		s.Set(0, 1)
		mu.Unlock(th)
	}},
	"flag": {"", func(th *device.Thread, s device.Array[int32]) {
		flag := &device.Shared[device.Flag](th, 1, 1).Slice()[0]
		if th.ID() == 40 {
			s.Set(0, 1)
			flag.Set(th)
		}
		flag.Wait(th)
		s.At(0)
	}},
	"write after the flag": {device.Race, func(th *device.Thread, s device.Array[int32]) {
		flag := &device.Shared[device.Flag](th, 1, 1).Slice()[0]
		if th.ID() == 40 {
			flag.Set(th)
			s.Set(0, 1)
		}
		flag.Wait(th)
		s.At(0)
	}},
	"unwritten":        {device.UnwrittenRead, func(th *device.Thread, _ device.Array[int32]) { device.Shared[int32](th, 1, 1).At(0) }},
	"unwritten atomic": {device.UnwrittenRead, func(th *device.Thread, _ device.Array[int32]) { device.Shared[int32](th, 1, 1).Addr(0) }},
	"atomic stores write": {"", func(th *device.Thread, _ device.Array[int32]) {
		s := device.Shared[int32](th, 1, 128)
		device.AtomicStore(s.Addr(th.ID()), 1)
		device.AtomicExchange(s.Addr(64+th.ID()), 1)
		th.Sync()
		s.At(63 - th.ID())
		device.AtomicAdd(s.Addr(127-th.ID()), 1)
	}},
	"atomic store after an unwritten atomic": {device.UnwrittenRead, func(th *device.Thread, _ device.Array[int32]) {
		s := device.Shared[int32](th, 1, 64)
		device.AtomicAdd(s.Addr(th.ID()), 1)
		device.AtomicStore(s.Addr(th.ID()), 1)
	}},
	"write after an unwritten atomic": {device.UnwrittenRead, func(th *device.Thread, _ device.Array[int32]) {
		s := device.Shared[int32](th, 1, 64)
		device.AtomicAdd(s.Addr(th.ID()), 1)
		s.Set(th.ID(), 1)
	}},
	"locks need no write": {"", func(th *device.Thread, _ device.Array[int32]) {
		mu := device.Shared[device.Mutex](th, 1, 1).Addr(0)
		mu.Lock(th)
		mu.Unlock(th)
		device.Shared[device.Flag](th, 2, 1).Addr(0).Set(th)
	}},
	"one line for global and shared memory": {"", func(th *device.Thread, _ device.Array[int32]) {
		for k, a := range []device.Array[int32]{device.Global(th, make([]int32, 64)), device.Shared[int32](th, 1, 64*33)} {
			a.Set(th.ID()*(1+32*k), 1)
		}
	}},
	"written through Slice": {"", func(th *device.Thread, _ device.Array[int32]) {
		s := device.Shared[int32](th, 1, 64)
		s.Slice()[th.ID()] = 1
		s.At(th.ID())
	}},
	"shuffle from outside the mask": {device.WrongMask, func(th *device.Thread, _ device.Array[int32]) {
		if th.Lane() < 16 {
			device.ShuffleDown(th.Warp(0xffff), 1, 1)
		}
	}},
	"shuffle past the warp": {"", func(th *device.Thread, _ device.Array[int32]) { device.ShuffleDown(th.Warp(device.FullMask), 1, 9) }},
	"mask names returned lanes": {device.ReturnedLanes, func(th *device.Thread, _ device.Array[int32]) {
		if th.Lane() < 16 {
			th.Warp(device.FullMask).Ballot(true)
		}
	}},
	"column of a square tile": {device.BankConflict, func(th *device.Thread, _ device.Array[int32]) {
		device.Shared[int32](th, 1, 64*32).Set(th.ID()*32, 1)
	}},
	"column of a padded tile": {"", func(th *device.Thread, _ device.Array[int32]) {
		device.Shared[int32](th, 1, 64*33).Set(th.ID()*33, 1)
	}},
	"row of wide elements": {"", func(th *device.Thread, _ device.Array[int32]) { device.Shared[float64](th, 1, 64).Set(th.ID(), 1) }},
	"grid-stride loop": {"", func(th *device.Thread, _ device.Array[int32]) {
		x := device.Global(th, global)
		for i := range th.GridStride(x.Len() - 3) {
			x.At(i + 3)
		}
	}},
	"a chunk for each thread": {device.Uncoalesced, func(th *device.Thread, _ device.Array[int32]) {
		for i := range 8 {
			device.Global(th, global).At(th.GlobalID()*8 + i)
		}
	}},
}

var global = make([]float32, 4096)

func TestSanitizerVerdicts(t *testing.T) {
	d, plain := sanitized(t), withSMs(t, 2)
	for name, c := range sanitizerCases {
		t.Run(name, func(t *testing.T) {
			kernel := func(th *device.Thread) {
				s := device.Shared[int32](th, 0, 64)
				s.Set(th.ID(), 0)
				th.Sync()
				c.kernel(th, s)
			}
			require.NoError(t, plain.LaunchThreads(line(2, 64), kernel))
			require.Empty(t, plain.Findings())

			err := d.LaunchThreads(line(2, 64), kernel)
			found := d.Findings()
			require.Equal(t, c.want == "", len(found) == 0, "%v", found)
			for _, f := range found {
				require.Equal(t, c.want, f.Kind, "%v", f)
				require.Equal(t, "sanitizer_test.go", path.Base(f.File))
				require.NotNil(t, f.Thread)
			}
			if c.want.IsBug() {
				require.ErrorIs(t, err, device.ErrSanitizer)
			} else {
				require.NoError(t, err)
			}
		})
	}
}

func TestMaskWithoutTheCallerIsAFinding(t *testing.T) {
	d := sanitized(t)
	requireInvalid(t, d.LaunchThreads(line(1, 2), func(th *device.Thread) { th.Warp(1).Sync() }), "own lane")
	found := d.Findings()
	require.Len(t, found, 1)
	require.Equal(t, []any{device.WrongMask, device.Dim{X: 1}}, []any{found[0].Kind, *found[0].Thread})
}

func TestUseAfterFree(t *testing.T) {
	d := sanitized(t)
	b := alloc[int](t, d, 4)
	first := thisLine()
	err := d.LaunchThreads(line(1, 4), func(th *device.Thread) {
		x := b.Array(th)
		if th.SyncAny(true) && th.ID() == 0 {
			b.Free()
		}
		th.Sync()
		x.Set(th.ID(), 1)
	})
	require.ErrorIs(t, err, device.ErrSanitizer)
	require.ErrorContains(t, err, fmt.Sprintf("sanitizer_test.go:%d: use after free", first+7))
	require.ErrorContains(t, err, fmt.Sprintf("freed at sanitizer_test.go:%d (4 times)", first+4))
	d.Findings()

	use := func(block *device.Block) { b.Array(block) }
	requireInvalid(t, withSMs(t, 1).Launch(line(1, 1), use), "used after it is freed")
	requireInvalid(t, d.Launch(line(1, 1), use), "used after it is freed")
	require.Equal(t, device.UseAfterFree, d.Findings()[0].Kind)
}

func TestSharedMemoryUsedAfterItsBlock(t *testing.T) {
	d := open(t, device.Config{SMs: 1, Sanitize: true})
	var kept device.Array[int]
	require.ErrorContains(t, d.Launch(line(2, 1), func(b *device.Block) {
		if b.ID() == 0 {
			kept = device.Shared[int](b, 0, 1)
		}
		kept.Set(0, 1)
	}), "shared slot 0 is used after that block has ended")
	kept.At(0)
	require.Len(t, d.Findings(), 2)
}

func TestSanitizerInTheBlockForm(t *testing.T) {
	d := sanitized(t)
	require.ErrorContains(t, d.Launch(line(1, 32), func(b *device.Block) {
		s := device.Shared[int](b, 0, 33)
		for i := range b.Size() {
			s.Set(i, i)
		}
		for i := range b.Size() {
			s.At(i + 1)
		}
	}), `unwritten read in kernel "kernel", block (0, 0, 0): no thread has written element 32`)
	require.Len(t, d.Findings(), 1)
}

func TestArrayInANestedLaunchCountsAsTheCallersThread(t *testing.T) {
	d := sanitized(t)
	require.NoError(t, d.LaunchThreads(line(1, 1), func(th *device.Thread) {
		s := device.Shared[int32](th, 0, 500)
		if err := d.LaunchN(s.Len(), func(i int) { s.Set(i, 1) }); err != nil {
			device.Abort(th, err)
		}
		s.At(499)
	}))
	require.Empty(t, d.Findings())
}

func TestRacesOnGlobalMemory(t *testing.T) {
	d := sanitized(t)
	var mu device.Mutex
	for name, c := range map[string]struct {
		races  bool
		kernel func(th *device.Thread, x []int32)
	}{
		"sum with no atomic": {true, func(th *device.Thread, x []int32) {
			a := device.Global(th, x)
			a.Set(0, a.At(0)+1)
		}},
		"shift through two views": {true, func(th *device.Thread, x []int32) {
			device.Global(th, x).Set(th.ID(), device.Global(th, x[1:]).At(th.ID()))
		}},
		"last reader writes": {true, func(th *device.Thread, x []int32) {
			if a := device.Global(th, x); a.At(0) == 0 && th.ID() == 63 {
				a.Set(0, 1)
			}
		}},
		"shift with a barrier": {false, func(th *device.Thread, x []int32) {
			v := device.Global(th, x[1:]).At(th.ID())
			th.Sync()
			device.Global(th, x).Set(th.ID(), v)
		}},
		"sum under a mutex": {false, func(th *device.Thread, x []int32) {
			a := device.Global(th, x)
			mu.Lock(th)
			a.Set(0, a.At(0)+1)
			mu.Unlock(th)
		}},
		"atomic sum":       {false, func(th *device.Thread, x []int32) { device.AtomicAdd(device.Global(th, x).Addr(0), 1) }},
		"a row for each":   {false, func(th *device.Thread, x []int32) { device.Global(th, x[th.ID():]).Set(0, 1) }},
		"an array of each": {false, func(th *device.Thread, _ []int32) { device.Global(th, make([]int32, 1)).Set(0, 1) }},
	} {
		x := make([]int32, 65)
		err := d.LaunchThreads(line(1, 64), func(th *device.Thread) { c.kernel(th, x) })
		if c.races {
			require.ErrorIs(t, err, device.ErrSanitizer, name)
			require.ErrorContains(t, err, "of a global array races with", name)
		} else {
			require.NoError(t, err, name)
		}
	}
}

func TestGlobalOfAFreedBuffer(t *testing.T) {
	d := sanitized(t)
	read := func(x []int) error {
		return d.Launch(line(1, 1), func(b *device.Block) { device.Global(b, x).At(0) })
	}
	buffers := table(100, func(i int) *device.Buffer[int] { return alloc[int](t, d, 2+i%3) })
	views := table(100, func(i int) []int { return buffers[i].Slice()[i%2:] })
	first := thisLine()
	for i := 0; i < 100; i += 3 {
		buffers[i].Free()
	}
	for i, x := range views {
		if i%3 == 0 {
			require.ErrorContains(t, read(x), fmt.Sprintf("freed at sanitizer_test.go:%d", first+2))
		} else {
			require.NoError(t, read(x))
		}
	}

	for range 2 { // the second takes the first's memory
		b, err := device.AllocCached[int](d, 100)
		require.NoError(t, err)
		x := b.Slice()
		require.NoError(t, read(x))
		b.Free()
		require.ErrorIs(t, read(x), device.ErrSanitizer)
	}

	for range 20 { // new slices take the addresses of buffers that are collected
		b, err := device.Alloc[int](d, 1000)
		require.NoError(t, err)
		b.Free()
		runtime.GC()
		require.NoError(t, read(make([]int, 1000)))
	}
}
