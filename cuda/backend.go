package cuda

import (
	"context"

	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/internal/exec/sched"
)

// An executor is what policy.On holds.
type executor struct {
	gpu    *GPU
	stream *Stream // nil for a queue of the call's own
}

func (executor) Name() string { return "gpu" }

func (executor) Workers(int) int { return 1 }

// Execute refuses tiles, so every function without a GPU form refuses before it writes.
func (executor) Execute(w sched.Work) error {
	return offload.Unsupported(w.Name, "it runs Go code: use policy.Par, or a function of package cuda, which can take a CUDA expression")
}

func (e executor) Begin(ctx context.Context, fn string) offload.Backend { return backend{e, ctx, fn} }

// A backend runs the algorithms on slices.
type backend struct {
	executor
	ctx context.Context
	fn  string
}

// do makes one call, and waits for it. On a stream, f runs only once the earlier work is done,
// since that work may be writing to the slices.
func (b backend) do(fn string, f func(*call)) error {
	if b.stream == nil {
		return b.gpu.do(b.ctx, fn, func(c *call) { f(c); c.wait() })
	}
	return b.stream.doContext(b.ctx, fn, func(c *call) {
		c.notCapturing("works on slices")
		if c.wait(); c.err == nil {
			f(c)
			c.wait()
		}
	})
}

func (b backend) Reduce(src offload.Array, o offload.Op) (uint64, error) {
	return returning(b.do, b.fn, func(c *call) uint64 { return c.reduce(host("src", src), o) })
}

func (b backend) Dot(x, y offload.Array) (uint64, error) {
	return returning(b.do, b.fn, func(c *call) uint64 { return c.dot(host("x", x), host("y", y)) })
}

func (b backend) ArgExtreme(src offload.Array, greatest bool) (int, error) {
	return returning(b.do, b.fn, func(c *call) int { return c.argExtreme(host("src", src), greatest) })
}

func (b backend) Histogram(counts []int64, src offload.Array, lo, hi float64) error {
	return b.do(b.fn, func(c *call) { c.histogram(host("counts", offload.Of(counts)), host("src", src), lo, hi) })
}

func (b backend) Bincount(counts []int64, src offload.Array) error {
	return b.do(b.fn, func(c *call) { c.bincount(host("counts", offload.Of(counts)), host("src", src)) })
}

func (b backend) Scan(dst, src, segments offload.Array, init *uint64, o offload.Op) (uint64, error) {
	return returning(b.do, b.fn, func(c *call) uint64 {
		c.scan(host("dst", dst), host("src", src), operand{Array: segments, onHost: segments.Size > 0}, init, o, c.resultPtr())
		if src.Len == 0 && init != nil {
			return *init
		}
		return c.result()
	})
}

// outputLike returns an output as long as src, whose slice is not known yet.
func outputLike(src offload.Array) *operand {
	return &operand{Array: offload.Array{Elem: src.Elem, Len: src.Len}, onHost: true}
}

// downloadFirst downloads the first n elements of out into the slice that dst returns.
func (c *call) downloadFirst(dst offload.Grow, out *operand, n int) {
	if c.err == nil {
		out.Array = dst(n)
		c.download(out)
	}
}

func (b backend) ReduceByKey(dstKeys, dstVals offload.Grow, keys, vals offload.Array, o offload.Op) error {
	return b.do(b.fn, func(c *call) {
		outKeys, outVals := outputLike(keys), outputLike(vals)
		runs := c.reduceByKey(outKeys, outVals, host("keys", keys), host("vals", vals), o)
		c.downloadFirst(dstKeys, outKeys, runs)
		c.downloadFirst(dstVals, outVals, runs)
	})
}

func (b backend) Flagged(dst offload.Grow, src, keep offload.Array) error {
	return b.do(b.fn, func(c *call) {
		out := outputLike(src)
		c.downloadFirst(dst, out, c.pack(out, host("src", src), host("keep", keep), 0))
	})
}

func (b backend) Unique(dst offload.Grow, src offload.Array) error {
	return b.do(b.fn, func(c *call) {
		out := outputLike(src)
		c.downloadFirst(dst, out, c.unique(out, host("src", src)))
	})
}

func (b backend) Split(dst, src, flags offload.Array) (int, error) {
	return returning(b.do, b.fn, func(c *call) int { return c.split(host("dst", dst), host("src", src), host("flags", flags)) })
}

func (b backend) Sort(keys, vals offload.Array, descending bool) error {
	return b.do(b.fn, func(c *call) {
		c.sort(host("keys", keys), operand{Array: vals, name: "vals", onHost: vals.Size > 0}, descending)
	})
}

func (b backend) SortIndices(dst, keys offload.Array, descending bool) error {
	return b.do(b.fn, func(c *call) {
		indices, copied := host("dst", dst), host("keys", keys)
		if !c.numbers(indices, copied) {
			return
		}
		c.reserve(&indices)
		c.upload(&copied)
		numbered := indices
		numbered.onHost, copied.onHost = false, false
		c.sequence(numbered, 0, 1)
		c.sort(copied, numbered, descending)
		c.download(&indices)
	})
}

func (b backend) Fill(dst offload.Array, value uint64) error {
	return b.do(b.fn, func(c *call) { c.fill(host("dst", dst), value) })
}

func (b backend) Sequence(dst offload.Array, first, step uint64) error {
	return b.do(b.fn, func(c *call) { c.sequence(host("dst", dst), first, step) })
}

func (b backend) Axpy(y offload.Array, a uint64, x offload.Array) error {
	return b.do(b.fn, func(c *call) { c.axpy(host("y", y), a, host("x", x)) })
}

func (b backend) Gather(dst, src, index offload.Array) error {
	return b.do(b.fn, func(c *call) { c.gather(host("dst", dst), host("src", src), host("index", index)) })
}

func (b backend) Scatter(dst, src, index offload.Array, unique bool) error {
	return b.do(b.fn, func(c *call) { c.scatter(host("dst", dst), host("src", src), host("index", index), unique) })
}

func (b backend) MulVec(y offload.Array, offsets []int, columns []int32, values, x offload.Array) error {
	return b.do(b.fn, func(c *call) {
		var levels []operand
		for _, level := range splitRows(offsets) {
			levels = append(levels, host("a", offload.Of(level)))
		}
		c.mulVec(host("y", y), levels, host("a", offload.Of(columns)), host("a", values), host("x", x))
	})
}

func (b backend) Wait() error { return b.do(b.fn, func(*call) {}) }
