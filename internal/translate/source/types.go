package source

import (
	"go/types"
	"slices"
)

// Substitute returns t with the function's type arguments in place of its type parameters.
func (f *Func) Substitute(t types.Type) types.Type {
	if len(f.TypeArgs) == 0 {
		return t
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if i := slices.Index(f.params, t); i >= 0 {
			return f.TypeArgs[i]
		}
	case *types.Pointer:
		return types.NewPointer(f.Substitute(t.Elem()))
	case *types.Slice:
		return types.NewSlice(f.Substitute(t.Elem()))
	case *types.Array:
		return types.NewArray(f.Substitute(t.Elem()), t.Len())
	case *types.Map:
		return types.NewMap(f.Substitute(t.Key()), f.Substitute(t.Elem()))
	case *types.Chan:
		return types.NewChan(t.Dir(), f.Substitute(t.Elem()))
	case *types.Tuple:
		return f.tuple(t)
	case *types.Signature:
		if t.TypeParams().Len() == 0 {
			return types.NewSignatureType(nil, nil, nil, f.tuple(t.Params()), f.tuple(t.Results()), t.Variadic())
		}
	case *types.Struct:
		fields, tags := make([]*types.Var, t.NumFields()), make([]string, t.NumFields())
		for i := range fields {
			field := t.Field(i)
			fields[i], tags[i] = types.NewField(field.Pos(), field.Pkg(), field.Name(), f.Substitute(field.Type()), field.Embedded()), t.Tag(i)
		}
		return types.NewStruct(fields, tags)
	case *types.Named:
		return f.named(t)
	}
	return t
}

func (f *Func) named(t *types.Named) types.Type {
	if at := t.Obj().Pos(); f.Decl.Pos() <= at && at < f.Decl.End() && !refersTo(t.Underlying(), t) {
		return f.Substitute(t.Underlying()) // a local type, which may use the type parameters and has no methods
	}
	if t.TypeArgs().Len() == 0 {
		return t
	}
	instance, _ := types.Instantiate(f.File.program.context, t.Origin(), f.substituteAll(t.TypeArgs()), false) // only validation fails
	return instance
}

func (f *Func) substituteAll(list *types.TypeList) (args []types.Type) {
	for t := range list.Types() {
		args = append(args, f.Substitute(t))
	}
	return args
}

func (f *Func) tuple(t *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range t.Variables() {
		vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), v.Name(), f.Substitute(v.Type())))
	}
	return types.NewTuple(vars...)
}

// parts returns the types that are written inside t. Those of a named type are its type arguments.
func parts(t types.Type) (inside []types.Type) {
	switch t := t.(type) {
	case *types.Alias:
		return slices.Collect(t.TypeArgs().Types())
	case *types.Named:
		return slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		return []types.Type{t.Params(), t.Results()}
	case *types.Struct:
		for field := range t.Fields() {
			inside = append(inside, field.Type())
		}
	case *types.Tuple:
		for v := range t.Variables() {
			inside = append(inside, v.Type())
		}
	}
	return inside
}

func refersTo(t types.Type, named *types.Named) bool {
	return t == named || slices.ContainsFunc(parts(t), func(part types.Type) bool { return refersTo(part, named) })
}

// CanName reports whether t can be written at the top level of a file that is built whenever f is.
func (f *File) CanName(t types.Type) bool { return f.canWrite(t, f.canSee) }

// canWrite reports whether t can be written in f's package with only the names that are visible.
func (f *File) canWrite(t types.Type, visible func(types.Object) bool) bool {
	switch t := t.(type) {
	case *types.TypeParam:
		return false
	case interface{ Obj() *types.TypeName }:
		if !visible(t.Obj()) {
			return false
		}
	case *types.Struct:
		for field := range t.Fields() {
			if !field.Exported() && field.Pkg() != f.Package.Types {
				return false
			}
		}
	}
	return !slices.ContainsFunc(parts(t), func(part types.Type) bool { return !f.canWrite(part, visible) })
}

func (f *File) canSee(object types.Object) bool {
	switch pkg := object.Pkg(); {
	case pkg == nil:
		return true
	case object.Parent() != pkg.Scope():
		return false
	case pkg == f.Package.Types:
		return f.buildsWith(f.program.fileOf(object))
	default:
		return object.Exported() && slices.Contains(f.Package.Types.Imports(), pkg)
	}
}
