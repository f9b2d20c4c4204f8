package cudacpp

import (
	"fmt"
	"go/ast"
	"strings"

	"github.com/godpp/godpp/internal/translate/source"
)

func init() {
	for name := range strings.FieldsSeq("Add And CAS Dec Exchange Inc Load Max Min Or Store Sub Xor") {
		addAtomic(devicePackage+".Atomic"+name, name)
	}
	addAtomic(halfPackage+".AtomicAdd", "AddHalf")
	addAtomic(halfPackage+".AtomicAdd2", "AddHalf")
	inPrelude := map[string]string{"Add": "AddAndGet", "And": "And", "CompareAndSwap": "CompareAndSwap", "Load": "Load", "Or": "Or", "Store": "Store", "Swap": "Exchange"}
	for name, operation := range inPrelude {
		for t := range strings.FieldsSeq("Int32 Int64 Uint32 Uint64 Uintptr") {
			addAtomic("sync/atomic."+name+t, operation)
			addAtomic("(*sync/atomic."+t+")."+name, operation)
		}
	}
}

// addAtomic enters a function whose first argument is the address, or a method of a type that wraps a number.
func addAtomic(name, operation string) {
	known := intrinsic{hasEffect: true, isAtomic: true, trace: (*frame).atomicUpdate}
	if operation == "Load" {
		known.trace = nil
	}
	known.translate = func(f *function, e *ast.CallExpr, c source.Callee) string {
		args := f.arguments(e, c)
		x := f.deref(args[0], e.Lparen, nil)
		if c.Object.Signature().Recv() != nil {
			fields := f.structure(x.typ).fields
			x.text = member(x.text, fields[len(fields)-1])
		}
		args[0].text = addressOf(x.text)
		return call(fmt.Sprintf("go::atomic::%s<%t>", operation, f.assumed.orderedAtomics), texts(args)...)
	}
	intrinsics[name] = known
}

// atomicUpdate traces a write through the first argument. A GPU has no atomic operations on a thread's own memory.
func (f *frame) atomicUpdate(e *ast.CallExpr, args [][]*cell) []*cell {
	targets := targetsOf(args[0])
	for _, target := range targets {
		if target.depth > 0 {
			refuse(f.Func, e, "an atomic operation on %s, which each thread has its own copy of: keep the value in a slice", target.name)
		}
	}
	f.assign(e, targets, nil)
	return nil
}
