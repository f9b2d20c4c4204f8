package source

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// A Func is a declared function or method, with a type for each of its type parameters.
type Func struct {
	File   *File
	Decl   *ast.FuncDecl
	Object *types.Func
	// Info has the types as they are declared. Pass them through [Func.Substitute].
	Info *types.Info
	// TypeArgs are the function's own, or its receiver's.
	TypeArgs []types.Type

	params []*types.TypeParam
	root   *types.Package // of the marked function that it was reached from
}

func (p *Program) bind(file *File, decl *ast.FuncDecl, args []types.Type) *Func {
	info := file.Package.TypesInfo
	object := info.Defs[decl.Name].(*types.Func)
	params := slices.Collect(object.Signature().RecvTypeParams().TypeParams())
	params = slices.AppendSeq(params, object.Signature().TypeParams().TypeParams())
	return &Func{File: file, Decl: decl, Object: object, Info: info, TypeArgs: args, params: params, root: object.Pkg()}
}

// IsGeneric reports whether the function has type parameters that no arguments are bound to.
func (f *Func) IsGeneric() bool { return len(f.params) != len(f.TypeArgs) }

// Same reports whether two are the same instantiation of the same function.
func (f *Func) Same(other *Func) bool {
	return f.Object == other.Object && slices.EqualFunc(f.TypeArgs, other.TypeArgs, types.Identical)
}

// Name returns the function's name in its own package, such as "odd", "saxpy.at" or "add[int32]".
func (f *Func) Name() string {
	return f.name(func(pkg *types.Package) string {
		if pkg == f.Object.Pkg() {
			return ""
		}
		return pkg.Name()
	})
}

// ID is [Func.Name] with whole import paths.
func (f *Func) ID() string { return f.Object.Pkg().Path() + "." + f.name((*types.Package).Path) }

func (f *Func) name(qualify types.Qualifier) string {
	args := ""
	if len(f.TypeArgs) > 0 {
		names := make([]string, len(f.TypeArgs))
		for i, arg := range f.TypeArgs {
			names[i] = types.TypeString(arg, qualify)
		}
		args = "[" + strings.Join(names, ", ") + "]"
	}
	if receiver := f.Object.Signature().Recv(); receiver != nil {
		return namedOf(receiver.Type()).Obj().Name() + args + "." + f.Object.Name()
	}
	return f.Object.Name() + args
}

// Signature returns the function's parameters and results, without its receiver.
func (f *Func) Signature() *types.Signature {
	declared := f.Object.Signature()
	return types.NewSignatureType(nil, nil, nil, f.tuple(declared.Params()), f.tuple(declared.Results()), declared.Variadic())
}

// ReceiverType returns the type of a method's receiver, or nil.
func (f *Func) ReceiverType() types.Type {
	if receiver := f.Object.Signature().Recv(); receiver != nil {
		return f.Substitute(receiver.Type())
	}
	return nil
}

// TypeOf returns the type of an expression in the function's body.
func (f *Func) TypeOf(e ast.Expr) types.Type { return f.Substitute(f.Info.TypeOf(e)) }

// A Refusal says what a translator cannot take, and where it is.
type Refusal struct {
	Where     string // "name.go:line"
	Construct string // such as "a string" or "a call of fmt.Sprint"
}

func (r *Refusal) Error() string { return r.Where + ": " + r.Construct }

// Refuse returns the [*Refusal] of a node in the function.
func (f *Func) Refuse(node ast.Node, format string, args ...any) error {
	return &Refusal{f.File.Where(node.Pos()), fmt.Sprintf(format, args...)}
}
