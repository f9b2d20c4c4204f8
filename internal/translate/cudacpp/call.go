package cudacpp

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
)

// builtinIn returns the name of the built-in function that e calls, or "".
func builtinIn(f *source.Func, e *ast.CallExpr) string {
	if !f.Info.Types[e.Fun].IsBuiltin() {
		return ""
	}
	return types.ExprString(ast.Unparen(e.Fun))
}

func (f *function) callHasEffect(e *ast.CallExpr) bool {
	c, static := f.Callee(e)
	if !static {
		return slices.Contains([]string{"copy", "clear", "panic"}, builtinIn(f.Func, e))
	}
	if known, found := intrinsics[c.Name]; found {
		return known.hasEffect
	}
	helper := f.helper(e, c)
	return helper.panics || helper.writes
}

func (f *function) helper(e *ast.CallExpr, c source.Callee) *function {
	fn, err := f.Helper(e, c)
	if err != nil {
		panic(refusal{err})
	}
	helper := f.function(fn)
	if !helper.done {
		refuse(f.Func, e, "a recursive call of %s", c.Object.Name())
	}
	return helper
}

func (f *function) callStatement(x ast.Expr) {
	e, ok := ast.Unparen(x).(*ast.CallExpr)
	if !ok {
		f.refuse("a channel")
	}
	f.hoistOperands(e)
	f.makeCall(e, false)
}

func (f *function) call(e *ast.CallExpr) string {
	if f.Info.Types[e.Fun].IsType() {
		return f.conversion(e)
	}
	return f.makeCall(e, true)
}

// makeCall returns a call that has no effect. It emits any other, and returns the variable that has its result.
func (f *function) makeCall(e *ast.CallExpr, needsResult bool) string {
	var text string
	var panics bool
	c, static := f.Callee(e)
	switch known, found := intrinsics[c.Name]; {
	case builtinIn(f.Func, e) != "":
		text = f.builtin(e)
	case !static:
		f.refuse("a call of a function value or of an interface's method")
	case found:
		text = known.translate(f, e, c)
		f.writes = f.writes || known.hasEffect
		f.found.orderedAtomics = f.found.orderedAtomics || known.isAtomic && needsResult
	default:
		helper, args := f.helper(e, c), texts(f.arguments(e, c))
		if panics = helper.panics; panics {
			args = slices.Insert(args, 0, "fault")
		}
		text = call(helper.name, args...)
		f.writes = f.writes || helper.writes
	}
	switch {
	case !f.callHasEffect(e):
	case needsResult:
		text = f.temp(f.TypeOf(e), text)
	case text != "":
		f.emit("%s;", text)
	}
	if panics {
		f.emit("if (fault.site) %s", f.leave())
	}
	return text
}

// arguments returns a value for each parameter of what e calls, starting with any receiver.
func (f *function) arguments(e *ast.CallExpr, c source.Callee) (args []value) {
	signature := f.TypeOf(e.Fun).Underlying().(*types.Signature)
	params := signature.Params()
	last := params.Len() - 1
	gathers := signature.Variadic() && !e.Ellipsis.IsValid()
	if c.Receiver != nil {
		args = append(args, f.value(c.Receiver))
	}
	given := f.values(e.Args, func(i int) types.Type {
		if gathers && i >= last {
			return elementOf(params.At(last).Type())
		}
		return params.At(i).Type()
	})
	if gathers {
		rest := value{typ: params.At(last).Type()}
		if rest.text = f.zero(rest.typ); len(given) > last {
			rest.text = f.sliceOf(elementOf(rest.typ), texts(given[last:]))
		}
		given = append(given[:last], rest)
	}
	args = append(args, given...)
	if receiver := c.Object.Signature().Recv(); receiver != nil {
		x := f.fields(args[0], c.Embedded, e.Lparen, nil)
		switch wanted := isPointer(receiver.Type()); {
		case wanted && !isPointer(x.typ):
			x = value{text: addressOf(x.text), typ: types.NewPointer(x.typ)}
		case !wanted && isPointer(x.typ):
			x = f.deref(x, e.Lparen, nil)
		}
		args[0] = x
	}
	return args
}

func (f *function) builtin(e *ast.CallExpr) string {
	name := builtinIn(f.Func, e)
	switch name {
	case "panic":
		f.panicCall(e)
		return ""
	case "new":
		t := pointee(f.TypeOf(e))
		if f.Info.Types[e.Args[0]].IsType() {
			return addressOf(f.temp(t, f.zero(t)))
		}
		return addressOf(f.temp(t, f.expr(e.Args[0])))
	case "len", "cap", "min", "max", "real", "imag", "complex", "copy", "clear":
	default:
		f.refuse("a call of %s", name)
	}
	args := f.values(e.Args, nil)
	x := args[0].text
	switch name {
	case "len", "cap":
		if array := arrayIn(args[0].typ); array != nil {
			return f.literal(constant.MakeInt64(array.Len()), intType)
		}
		return member(x, name)
	case "real", "imag":
		return member(x, name[:2])
	case "complex":
		return f.cType(f.TypeOf(e)) + "{" + list(texts(args)) + "}"
	case "min", "max":
		for _, y := range args[1:] {
			x = call("go::"+name, x, y.text)
		}
		return x
	case "clear":
		f.zero(elementOf(args[0].typ)) // which may make a nil pointer
	}
	f.writes = true
	return call("go::"+name, texts(args)...)
}

func (f *function) panicCall(e *ast.CallExpr) {
	arg := e.Args[0]
	switch t, v := types.Default(f.TypeOf(arg)), f.Info.Types[arg].Value; {
	case v != nil && types.Identical(t, types.Typ[types.String]):
		f.check(e.Lparen, registry.Site{Kind: registry.PanicString, Text: constant.StringVal(v)}, "panics", "true")
	case types.Identical(t, intType):
		f.panicIf(e.Lparen, registry.PanicInt, "true", f.expr(arg))
	default:
		f.refuse("a panic with something other than a constant string or an int")
	}
}
