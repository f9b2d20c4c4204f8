// Package cudacpp translates a Go function to CUDA C++ with the same meaning, on top
// of the types and operators of cuda/internal/kernels/src/go1.cuh.
//
// Each Go statement becomes its calls, in order; then its checks, each of which returns
// if it fails; and then one C++ statement that can neither panic nor depend on C++'s
// order of evaluation. That is also the order in which Go's compiler does them.
package cudacpp

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
)

// Translate returns the GPU form of f. The error is a [*source.Refusal].
func Translate(f *source.Func) (gpu registry.GPU, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			gpu, err = registry.GPU{}, r.error
		default:
			panic(r)
		}
	}()
	u := translate(f, traits{})
	if u.found != u.assumed {
		u = translate(f, u.found)
	}
	gpu = registry.GPU{Source: strings.Join(u.decls, "\n"), Sites: u.sites, SharedBytes: u.sharedBytes()}
	gpu.Writes, gpu.WritesParam = tracePointers(f)
	return gpu, nil
}

// A refusal is panicked with, to end the translation.
type refusal struct{ error }

func refuse(f *source.Func, node ast.Node, format string, args ...any) {
	panic(refusal{f.Refuse(node, format, args...)})
}

// traits are facts about a whole unit that each statement's translation depends on.
// A first translation assumes that none holds, and is repeated if one does.
type traits struct {
	nilPointers    bool  // a pointer can be nil, so each use of one needs a check
	orderedAtomics bool  // the result of an atomic operation is used, so their order can be seen
	variableShared bool  // some shared array's slot or length is not a constant
	sharedBytes    int64 // of those whose slot and length are
}

// A unit is the translation of one marked function, with its helpers and types.
type unit struct {
	root           *source.Func
	assumed, found traits

	decls     []string
	sites     []registry.Site
	functions []*function
	structs   map[string]*structure // by their members
	names     names

	isKernel     bool // it is given a *device.Thread
	sharedMemory sharedMemory
}

func translate(root *source.Func, assumed traits) *unit {
	u := &unit{root: root, assumed: assumed, structs: map[string]*structure{}, names: newNames()}
	u.decls = []string{"using namespace go::types;\n"}
	u.checkSignature()
	u.decls = append(u.decls, u.entry(u.function(root)))
	return u
}

// checkSignature refuses what cannot be passed between the host and a GPU.
func (u *unit) checkSignature() {
	f, signature := u.root, u.root.Signature()
	if signature.Variadic() {
		refuse(f, f.Decl, "a variadic function")
	}
	if receiver := f.ReceiverType(); receiver != nil {
		u.checkReceiver(pointee(receiver), "")
	}
	for param := range signature.Params().Variables() {
		t := pointee(param.Type())
		if slice, ok := param.Type().Underlying().(*types.Slice); ok {
			t = slice.Elem()
		}
		if isThread(param.Type()) {
			u.isKernel = true
		} else if !isPlain(t) {
			refuse(f, f.Decl, "a parameter of type %s", typeString(param.Type()))
		}
	}
	for result := range signature.Results().Variables() {
		if !isPlain(pointee(result.Type())) { // a pointer is for vector.Field
			refuse(f, f.Decl, "a result of type %s", typeString(result.Type()))
		}
	}
}

func (u *unit) checkReceiver(t types.Type, path string) {
	switch under := t.Underlying().(type) {
	case *types.Struct:
		for field := range under.Fields() {
			u.checkReceiver(field.Type(), join(path, field.Name()))
		}
		return
	case *types.Array:
		u.checkReceiver(under.Elem(), path)
		return
	case *types.Slice:
		if isPlain(under.Elem()) {
			return
		}
	}
	switch {
	case isPlain(t):
	case path == "":
		refuse(u.root, u.root.Decl, "a receiver of type %s", typeString(t))
	default:
		refuse(u.root, u.root.Decl, "a receiver whose field %s has type %s", path, typeString(t))
	}
}

func join(path, field string) string { return strings.TrimPrefix(path+"."+field, ".") }

// entry returns the struct Function, through which the library's templates call f.
func (u *unit) entry(f *function) string {
	var b strings.Builder
	receiver, params, args := "go::Empty", []string{"go::Fault& fault"}, []string{}
	if f.panics {
		args = append(args, "fault")
	}
	if t := f.ReceiverType(); t != nil {
		receiver = f.cType(pointee(t))
		if isPointer(t) {
			args = append(args, fmt.Sprintf("const_cast<%s*>(&receiver)", receiver))
		} else {
			args = append(args, "receiver")
		}
	}
	fmt.Fprintf(&b, "struct Function {\n  %s receiver;\n", receiver)
	for i, param := range slices.Collect(f.Signature().Params().Variables()) {
		fmt.Fprintf(&b, "  using Param%d = %s;\n", i, f.cType(param.Type()))
		params, args = append(params, fmt.Sprintf("Param%d arg%[1]d", i)), append(args, fmt.Sprint("arg", i))
	}
	fmt.Fprintf(&b, "  using Result = %s;\n", f.cType(f.Signature().Results()))
	fmt.Fprintf(&b, "  GO_FUNC Result operator()(%s) const { return %s; }\n};\n", list(params), call(f.name, args...))
	return b.String()
}

// site returns the number of a place that can panic.
func (u *unit) site(s registry.Site) int {
	if !slices.Contains(u.sites, s) {
		u.sites = append(u.sites, s)
	}
	return slices.Index(u.sites, s) + 1
}
