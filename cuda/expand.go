package cuda

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/policy"
)

// These are the functions of package compact in which an input has any number of outputs.

func (b session) Generate(dst backend.Output, counts backend.Source, write backend.Func) error {
	return b.run(func(c *call) {
		loaded, f := c.load([]backend.Source{counts}, []backend.Func{write})
		n, lengths := counts.Len, c.elements(loaded[0])
		if _, found := c.findLeast("find_outside", lengths, word(math.MaxInt/(n+1))); found { // negative, or large enough to overflow
			path, err := segments.Measure(policy.Seq, c.fn, c.onHost(lengths))
			path.Release()
			c.require(err)
		}
		starts, total := c.scratchFor(intElem, n), 0
		if c.scan(starts, lengths, operand{}, make([]byte, 8), sumOf(intElem), c.resultPtr()); n > 0 {
			total = int(c.result())
		}
		c.require(check.AllocatableBytes(c.fn, "the sum of counts", total, dst.Size))
		out := c.outputs(total, dst)[0]
		if c.requireRoom(total, out); out.ptr != out.room.ptr {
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
		wide, items := c.rising(c.use(offsets))
		p := c.newProgram()
		p.compile("threads", fmt.Sprintf("forEach(lo, hi, [&](i64 i) { %s(segmentOf(%s, %s, i), i, i + 1); });",
			p.function(body), p.pointer("i64", wide.ptr), p.number(wide.Len-1)))
		p.launch(batchesIn(items), 0, items)
	})
}
