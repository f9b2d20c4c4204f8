package cuda

import (
	"fmt"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

// These are the functions of package compact in which an input has any number of outputs.

func (b session) Generate(dst backend.Output, counts backend.Source, write backend.Func) error {
	return b.run(func(c *call) {
		loaded, f := c.load([]backend.Source{counts}, []backend.Func{write})
		n, lengths := counts.Len, c.elements(loaded[0])
		starts, total := c.offsetsOf(lengths)
		c.require(check.AllocatableBytes(c.fn, "the sum of counts", total, dst.Size))
		out := c.exactly(total, dst)[0]
		if out.ptr != out.room.ptr {
			c.set(out.ptr, 0, out.bytes()) // whatever write leaves out
		}
		p := c.newProgram()
		p.compile("threads", fmt.Sprintf("forEach(lo, hi, [&](i64 i) { const i64 n = %s[i]; %s(i, go::Slice<%s>{%s + %s[i], n, n}); });",
			p.array(&lengths), p.function(f[0]), cType(out.Elem, out.ptr), p.array(&out.operand), p.array(&starts)))
		p.launch(batchesIn(n), 0, n)
		c.wait()
		c.deliver(total, out)
	})
}

// LoadBalance makes each item a piece, so that neighbouring threads touch neighbouring memory.
func (b session) LoadBalance(offsets backend.Array, f backend.Func) error {
	return b.run(func(c *call) {
		body := c.bind([]backend.Func{f}, offsets)[0]
		s, p := c.measure(c.use(offsets)), c.newProgram()
		p.compile("threads", fmt.Sprintf("forEach(lo, hi, [&](i64 i) { const i64 at = %s + i; %s(segmentOf(%s, %s, i), at, at + 1); });",
			p.number(s.start), p.function(body), p.pointer("i64", s.offsets.ptr), p.number(s.offsets.Len-1)))
		p.launch(batchesIn(s.length), 0, s.length)
	})
}
