package cuda

import (
	"bytes"
	"strconv"
	"sync"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/cuda/internal/rtc"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// A program is a kernel that is put together for one call, and compiled by NVRTC. Its
// methods each add an argument, and return the C++ that stands for it in the kernel's body.
// Values are not part of the source, so the code is shared by all calls with the same types.
//
// The body also sees lo and hi, the range that launch is given.
type program struct {
	c *call
	// prelude comes before the functions, and the library's own names come after them.
	prelude    string
	text       *programText // until it is compiled
	locals     string       // statements that come before the body
	arrays     map[*operand]string
	args       []byte
	byUser     bool
	kernel     driver.Handle
	argsOnCard driver.Ptr // unless they fit in the kernel's parameters
}

// maxParamBytes is the room for a kernel's parameters on every card.
const maxParamBytes = 4096

// A programText is the parts of a source. Its buffers are reused, since allocating them would be much of a small call's time.
type programText struct{ functions, includes, fields, whole bytes.Buffer }

var programTexts = sync.Pool{New: func() any { return new(programText) }}

func write(b *bytes.Buffer, texts ...string) {
	for _, text := range texts {
		b.WriteString(text)
	}
}

func (c *call) newProgram() *program {
	return &program{c: c, prelude: `#include "go1.cuh"`, text: programTexts.Get().(*programText), args: make([]byte, 0, 128)}
}

// include adds one of the library's headers to compiled.cuh.
func (p *program) include(header string) { write(&p.text.includes, `#include "`, header, "\"\n") }

// value adds an argument of a C++ type that has the given bytes.
func (p *program) value(cType string, value []byte) string {
	const alignment = 16 // enough for any type
	name := "at" + strconv.Itoa(len(p.args)/alignment)
	write(&p.text.fields, "  alignas(16) ", cType, " ", name, ";\n")
	p.args = append(p.args, value...)
	p.args = append(p.args, make([]byte, ceilDiv(max(len(value), 1), alignment)*alignment-len(value))...)
	return "args." + name
}

func (p *program) pointer(cType string, to driver.Ptr) string {
	return p.value(cType+"*", scalar(uint64(to)))
}

func (p *program) number(n int) string { return p.value("i64", scalar(uint64(n))) }

// function returns a Bound of compiled.cuh, which calls f and reports its panic. f is nil only if the call has failed.
func (p *program) function(f *function) string {
	if f == nil {
		return ""
	}
	namespace := "function" + strconv.Itoa(len(p.args))
	write(&p.text.functions, "namespace ", namespace, " {\n", f.Source,
		"\n#line 1 \"godpp\"\nstatic_assert(sizeof(Function) == ", strconv.Itoa(max(len(f.receiver), 1)), ");\n}\n")
	p.byUser = p.byUser || f.byUser
	return "bound(" + p.value(namespace+"::Function", f.receiver) + ", " + p.pointer("go::Fault", f.faultPtr) + ")"
}

// compile makes the kernel. bounds are its __launch_bounds__.
func (p *program) compile(bounds, body string) {
	c, parameter := p.c, "const __grid_constant__ Args args"
	if len(p.args)+16 > maxParamBytes {
		parameter, p.argsOnCard = "const Args* __restrict__ onCard", c.borrow(len(p.args))
		p.locals = "const Args& args = *onCard;\n" + p.locals
		c.upload(&operand{Array: backend.Of(p.args), onHost: true, ptr: p.argsOnCard})
	}
	if p.byUser {
		userCode.announce()
	}
	t := p.text
	write(&t.whole, p.prelude, "\n")
	_, _ = t.functions.WriteTo(&t.whole) // which empties it, and cannot fail
	write(&t.whole, "#include \"compiled.cuh\"\n")
	_, _ = t.includes.WriteTo(&t.whole)
	write(&t.whole, "struct Args {\n")
	_, _ = t.fields.WriteTo(&t.whole)
	write(&t.whole, "};\nKERNEL(", bounds, ") run(", parameter, ", const i64 lo, const i64 hi) {\n", p.locals, body, "\n}\n")
	source := c.modules.intern(t.whole.Bytes())
	t.whole.Reset()
	programTexts.Put(t)
	p.text, p.kernel = nil, c.compile(libraryProgram(source), "run").kernel
}

// params returns the parameters for a launch on [lo, hi).
func (p *program) params(lo, hi int) []*byte {
	span := raw.Slice[byte]([]int64{int64(lo), int64(hi)})
	if p.argsOnCard != 0 {
		return []*byte{&scalar(uint64(p.argsOnCard))[0], &span[0], &span[8]}
	}
	return []*byte{&p.args[0], &span[0], &span[8]}
}

// launch queues the kernel on [lo, hi), in blocks of the usual size.
func (p *program) launch(blocks, lo, hi int) {
	if c := p.c; c.err == nil && blocks > 0 {
		c.queued(c.api.LaunchKernel(p.kernel, uint32(blocks), 1, 1, kernels.Threads, 1, 1, 0, c.queue.handle, p.params(lo, hi), nil))
	}
}

// libraryFlags have one more than the embedded kernels' flags, without which NVRTC takes a generic lambda for host code.
var libraryFlags = append([]string{"--device-as-default-execution-space"}, kernels.Flags...)

// libraryProgram returns a source that uses the library's headers.
func libraryProgram(source string) rtc.Program {
	return rtc.Program{Source: source, Headers: kernels.Headers(), Flags: libraryFlags}
}
