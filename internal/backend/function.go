package backend

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/kernel"
)

// A Func describes an operator, a predicate or any other function. Exactly one
// of Opcode, Expression, Compiled and Refusal is set.
type Func struct {
	Name string // of the parameter

	Opcode     kernel.Opcode
	Expression string // a user's, in CUDA C++
	Compiled   *registry.Func
	Refusal    error // why a Go function cannot run on a GPU

	loops registry.Loops
}

// FuncOf describes f, which is a Go func or its raw.Closure.
func FuncOf[F any](name string, f F) Func {
	entry, loops, err := registry.Find(f)
	switch {
	case err != nil:
		return Func{Name: name, Refusal: err}
	case entry.GPU.Refusal != "":
		return Func{Name: name, Refusal: errors.New(entry.GPU.Refusal), loops: loops}
	case entry.GPU.Source == "":
		return Func{Name: name, Refusal: fmt.Errorf("%s has no form for a GPU: run go generate", entry.Name), loops: loops}
	}
	return Func{Name: name, Compiled: entry, loops: loops}
}

// Check refuses a function that no GPU can run.
func (f Func) Check(fn string) error {
	if f.Refusal != nil {
		return Unsupported(fn, "%s cannot run there: %v; or use policy.Par", f.Name, f.Refusal)
	}
	return nil
}

// A Receiver is what a method value captured, or for a pointer, what that points to.
type Receiver struct {
	Bytes  []byte
	Slices []Captured
}

// A Captured is a slice in a receiver.
type Captured struct {
	Array
	Offset  int // of its pointer, length and capacity in the receiver
	Written bool
}

// Receiver returns f's receiver as it is now, which is empty if it has none. It reports false for a nil pointer.
func (f Func) Receiver() (r Receiver, ok bool) {
	if f.loops == nil {
		return r, true
	}
	whole := reflect.ValueOf(f.loops).Elem()
	if whole.NumField() == 0 {
		return r, true
	}
	v := whole.Field(0)
	if v.Kind() == reflect.Pointer {
		if v = v.Elem(); !v.IsValid() {
			return r, false
		}
	}
	r.Bytes = raw.Memory(v)
	f.findSlices(&r, v, "", 0)
	return r, true
}

func (f Func) findSlices(r *Receiver, v reflect.Value, path string, offset int) {
	switch t := v.Type(); {
	case !raw.TypeHasPointers(t):
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			field := t.Field(i)
			f.findSlices(r, v.Field(i), path+"."+field.Name, offset+int(field.Offset))
		}
	case t.Kind() == reflect.Array:
		for i := range t.Len() {
			f.findSlices(r, v.Index(i), path, offset+i*int(t.Elem().Size()))
		}
	case t.Kind() == reflect.Slice:
		elements := Array{Elem{Type: t.Elem(), Size: int(t.Elem().Size())}, f.Name + "'s receiver" + path, v.Len(), v.Pointer(), raw.Elements(v)}
		r.Slices = append(r.Slices, Captured{elements, offset, f.writes(path)})
	}
}

// writes reports whether f may write the slice at a path such as ".grid.cells".
func (f Func) writes(path string) bool {
	return f.Compiled != nil && slices.ContainsFunc(f.Compiled.GPU.Writes, func(written string) bool {
		return written == "" || strings.HasPrefix(path+".", "."+written+".")
	})
}

// An Op describes an operator.
type Op struct {
	Func
	Identity []byte
}

// WithExpression is an operator with a twin in CUDA C++.
type WithExpression[T any] struct {
	kernel.Operator[T]
	Expression string
}

// OpOf describes o, which is not nil.
func OpOf[T any](o kernel.Operator[T]) Op {
	described := Op{Func{Name: "o", Opcode: kernel.OpcodeOf(o)}, BytesOf(o.Identity())}
	if twin, ok := o.(*WithExpression[T]); ok {
		described.Expression = twin.Expression
	} else if described.Opcode == kernel.NoOpcode {
		described.Func = FuncOf("o", kernel.FuncOf(o))
	}
	return described
}
