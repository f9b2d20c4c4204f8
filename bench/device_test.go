package bench

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/half"
)

func deviceShape(blocks, threads int) device.Shape {
	return device.Shape{Grid: device.Dim{X: blocks}, Block: device.Dim{X: threads}}
}

// deviceRun times f, which must not fail, and reports the time for each of its n units.
func deviceRun(b *testing.B, name string, n int, unit string, f func() error) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if err := f(); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/"+unit)
	})
}

//go:noinline
func deviceSAXPY(a float32, x, y []float32) {
	for i := range y[:len(x)] {
		y[i] += a * x[i]
	}
}

func BenchmarkDeviceSAXPY(b *testing.B) {
	const n, a = 1 << 23, 2
	d, x, y := device.Default(), make([]float32, n), make([]float32, n)
	for i := range x {
		x[i], y[i] = 1, 1
	}
	deviceRun(b, "form=loop", n, "element", func() error {
		deviceSAXPY(a, x, y)
		return nil
	})
	for _, threads := range []int{256, 1024} {
		shape := deviceShape(n/threads, threads)
		deviceRun(b, fmt.Sprintf("form=block/threads=%d", threads), n, "element", func() error {
			return d.Launch(shape, func(b *device.Block) {
				lo, hi := b.Range(n)
				deviceSAXPY(a, x[lo:hi], y[lo:hi])
			})
		})
		deviceRun(b, fmt.Sprintf("form=thread/threads=%d", threads), n, "element", func() error {
			return d.LaunchThreads(shape, func(t *device.Thread) {
				if i := t.GlobalID(); i < n {
					y[i] += a * x[i]
				}
			})
		})
	}
	deviceRun(b, "form=index", n, "element", func() error {
		return d.LaunchN(n, func(i int) { y[i] += a * x[i] })
	})
}

// deviceCondBlock runs one block with a goroutine for each thread, and a barrier on sync.Cond.
func deviceCondBlock(threads, barriers int) {
	var mu sync.Mutex
	passed := sync.NewCond(&mu)
	arrived, round := 0, 0
	var block sync.WaitGroup
	for range threads {
		block.Go(func() {
			for own := range barriers {
				mu.Lock()
				if arrived++; arrived == threads {
					arrived, round = 0, round+1
					passed.Broadcast()
				}
				for round == own {
					passed.Wait()
				}
				mu.Unlock()
			}
		})
	}
	block.Wait()
}

// Both sides of BenchmarkDeviceBarrier run one block at a time on each core.
func BenchmarkDeviceBarrier(b *testing.B) {
	const blocks, threads, barriers = 16, 256, 64
	d := device.Default()
	deviceRun(b, "by=cond", blocks*threads*barriers, "wait", func() error {
		return d.Launch(deviceShape(blocks, threads), func(*device.Block) { deviceCondBlock(threads, barriers) })
	})
	deviceRun(b, "by=device", blocks*threads*barriers, "wait", func() error {
		return d.LaunchThreads(deviceShape(blocks, threads), func(t *device.Thread) {
			for range barriers {
				t.Sync()
			}
		})
	})
	deviceRun(b, "by=shuffle", blocks*threads*barriers, "wait", func() error {
		return d.LaunchThreads(deviceShape(blocks, threads), func(t *device.Thread) {
			warp, v := t.Warp(device.FullMask), t.ID()
			for range barriers {
				v += device.ShuffleXor(warp, v, 1)
			}
		})
	})
}

// BenchmarkDeviceGraph reports in ns/op the time until the chain has ended, and
// in caller-ns the part of it before the caller is free. An idle stream has to
// start its goroutine and wake a core first.
func BenchmarkDeviceGraph(b *testing.B) {
	s, err := device.Default().NewStream()
	require.NoError(b, err)
	chain := func() error {
		for range 100 {
			if err := s.Launch(deviceShape(1, 1), func(*device.Block) {}); err != nil {
				return err
			}
		}
		return nil
	}
	require.NoError(b, s.BeginCapture())
	require.NoError(b, chain())
	graph, err := s.EndCapture()
	require.NoError(b, err)
	exec, err := graph.Instantiate()
	require.NoError(b, err)

	run := func(name string, pause time.Duration, submit func() error) {
		b.Run(name, func(b *testing.B) {
			var caller, end time.Duration
			for b.Loop() {
				time.Sleep(pause)
				start := time.Now()
				err := submit()
				caller += time.Since(start)
				if err != nil || s.Synchronize() != nil {
					b.Fatal("the chain has failed")
				}
				end += time.Since(start)
			}
			b.ReportMetric(float64(caller)/float64(b.N), "caller-ns")
			b.ReportMetric(float64(end)/float64(b.N), "ns/op")
		})
	}
	replay := func() error { return s.LaunchGraph(exec) }
	run("stream=busy/as=launches", 0, chain)
	run("stream=busy/as=graph", 0, replay)
	run("stream=idle/as=launches", time.Millisecond, chain)
	run("stream=idle/as=graph", time.Millisecond, replay)
}

// BenchmarkDeviceHugeGrid reports in B/op all that a launch allocates, and in
// stack-B how far goroutine stacks have grown by its last block.
func BenchmarkDeviceHugeGrid(b *testing.B) {
	run := func(name string, blocks int, wait func(*device.Thread)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var before, during runtime.MemStats
			runtime.ReadMemStats(&before)
			last := blocks*1024 - 1
			for b.Loop() {
				require.NoError(b, device.Default().LaunchThreads(deviceShape(blocks, 1024), func(t *device.Thread) {
					if t.GlobalID() == last {
						runtime.ReadMemStats(&during)
					}
					wait(t)
				}))
			}
			b.ReportMetric(max(float64(during.StackInuse)-float64(before.StackInuse), 0), "stack-B")
		})
	}
	run("threads=2^30/barriers=0", 1<<20, func(*device.Thread) {})
	run("threads=2^24/barriers=1", 1<<14, (*device.Thread).Sync)
}

// BenchmarkDeviceTools shows what the profiler and the sanitizer cost. The first
// two differ only in the hooks that an Array has for the sanitizer.
func BenchmarkDeviceTools(b *testing.B) {
	const blocks, threads = 256, 256
	shape, out := deviceShape(blocks, threads), make([]float32, blocks)
	unchecked := func(t *device.Thread) {
		s, i := device.Shared[float32](t, 0, threads).Slice(), t.ID()
		s[i] = 1
		for step := threads / 2; step > 0; step /= 2 {
			if t.Sync(); i < step {
				s[i] += s[i+step]
			}
		}
		if i == 0 {
			out[t.BlockIdx().X] = s[0]
		}
	}
	checked := func(t *device.Thread) {
		s, i := device.Shared[float32](t, 0, threads), t.ID()
		s.Set(i, 1)
		for step := threads / 2; step > 0; step /= 2 {
			if t.Sync(); i < step {
				s.Set(i, s.At(i)+s.At(i+step))
			}
		}
		if i == 0 {
			out[t.BlockIdx().X] = s.At(0)
		}
	}
	d := device.Default()
	deviceRun(b, "tools=off/access=slice", blocks*threads, "thread", func() error { return d.LaunchThreads(shape, unchecked) })
	deviceRun(b, "tools=off/access=array", blocks*threads, "thread", func() error { return d.LaunchThreads(shape, checked) })

	profiler, err := device.StartProfiler(d)
	require.NoError(b, err)
	deviceRun(b, "tools=profiler/access=array", blocks*threads, "thread", func() error { return d.LaunchThreads(shape, checked) })
	profiler.Stop()

	sanitized, err := device.New(device.Config{Sanitize: true})
	require.NoError(b, err)
	deviceRun(b, "tools=sanitizer/access=array", blocks*threads, "thread", func() error { return sanitized.LaunchThreads(shape, checked) })
	require.NoError(b, sanitized.Close())
}

// BenchmarkDeviceArray is the worst case for the sanitizer's hooks when it is
// off: a loop that does nothing but read shared memory.
func BenchmarkDeviceArray(b *testing.B) {
	const blocks, n, passes = 64, 1024, 64
	d, shape, out := device.Default(), deviceShape(blocks, 1), make([]int32, blocks)
	deviceRun(b, "access=slice", blocks*n*passes, "read", func() error {
		return d.Launch(shape, func(b *device.Block) {
			s, sum := device.Shared[int32](b, 0, n).Slice(), int32(0)
			for i := range n * passes {
				sum += s[i&(n-1)]
			}
			out[b.ID()] = sum
		})
	})
	deviceRun(b, "access=array", blocks*n*passes, "read", func() error {
		return d.Launch(shape, func(b *device.Block) {
			s, sum := device.Shared[int32](b, 0, n), int32(0)
			for i := range n * passes {
				sum += s.At(i & (n - 1))
			}
			out[b.ID()] = sum
		})
	})
}

// BenchmarkDeviceLaunch is the fixed cost of a launch.
func BenchmarkDeviceLaunch(b *testing.B) {
	d := device.Default()
	deviceRun(b, "form=block", 1, "launch", func() error { return d.Launch(deviceShape(1, 256), func(*device.Block) {}) })
	deviceRun(b, "form=thread", 1, "launch", func() error { return d.LaunchThreads(deviceShape(1, 1), func(*device.Thread) {}) })
	deviceRun(b, "form=thread/barriers=1", 1, "launch", func() error { return d.LaunchThreads(deviceShape(1, 256), (*device.Thread).Sync) })
}

func BenchmarkDeviceHalf(b *testing.B) {
	const n = 1 << 16
	wide, narrow := make([]float32, n), make([]half.Float16, n)
	for i := range wide {
		wide[i] = float32(i) / 7
	}
	deviceRun(b, "to=half/by=loop", n, "element", func() error {
		for i, x := range wide {
			narrow[i] = half.From(x)
		}
		return nil
	})
	deviceRun(b, "to=half/by=bulk", n, "element", func() error { return half.FromFloat32(narrow, wide) })
	deviceRun(b, "to=float32/by=bulk", n, "element", func() error { return half.ToFloat32(wide, narrow) })
}
