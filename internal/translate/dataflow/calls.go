package dataflow

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/godpp/godpp/internal/translate/source"
)

// call returns the results of a call or a conversion.
func (l *lowering) call(e *ast.CallExpr) []value {
	switch fun := l.Info.Types[e.Fun]; {
	case fun.IsType():
		return []value{l.conversion(e)}
	case fun.IsBuiltin():
		return []value{{l.builtin(e)}}
	}
	callee, static := l.Callee(e)
	if !static {
		l.refuse(e, "a call of a function value or an interface's method")
	}
	if function := libraryFunction(callee.Name); function != nil {
		var results []value
		for _, n := range function(&l.Graph, l.numbers(e.Args)) {
			results = append(results, value{n})
		}
		return results
	}
	helper, err := l.Helper(e, callee)
	switch {
	case err != nil:
		panic(refused{err})
	case helper.Signature().Variadic():
		l.refuse(e, "a call of a variadic function")
	case l.depth == maxDepth:
		l.refuse(e, "recursion")
	}
	results := l.run(helper, l.arguments(e, callee, helper))
	// Go does not say whether a variable is read before or after a call in the same statement.
	for c, before := range l.reads {
		if l.now.get(c) != before {
			l.refuse(e, "a call that changes what the same statement reads")
		}
	}
	return results
}

// arguments evaluates those of a call, starting with the receiver.
func (l *lowering) arguments(e *ast.CallExpr, callee source.Callee, helper *source.Func) []value {
	var operand place
	var args []value
	switch {
	case helper.ReceiverType() == nil:
		return l.values(e.Args)
	case callee.Receiver != nil && l.Info.Types[callee.Receiver].Value != nil:
		operand = l.holding(e, l.TypeOf(callee.Receiver), l.value(callee.Receiver))
	case callee.Receiver != nil:
		operand = l.place(callee.Receiver)
	default:
		l.refuse(e, "a call of a method expression")
	}
	operand = l.member(e, operand, callee.Embedded)
	_, isPointer := operand.typ.Underlying().(*types.Pointer)
	switch _, wantsPointer := helper.ReceiverType().Underlying().(*types.Pointer); {
	case wantsPointer && isPointer:
		args = append(args, l.load(operand))
	case wantsPointer:
		args = append(args, value{&operand})
	default:
		args = append(args, l.load(l.follow(e, operand)))
	}
	return append(args, l.values(e.Args)...)
}

// run follows a function's body, and returns its results.
func (l *lowering) run(f *source.Func, args []value) (results []value) {
	caller, signature, first := l.frame, f.Object.Signature(), len(l.nodes)
	l.frame = &frame{Func: f, depth: caller.depth + 1, variables: map[types.Object]place{}}
	params := slices.Collect(signature.Params().Variables())
	if signature.Recv() != nil {
		params = slices.Insert(params, 0, signature.Recv())
	}
	for i, param := range params {
		l.store(f.Decl, l.declare(param), args[i])
	}
	for result := range signature.Results().Variables() {
		l.results = append(l.results, l.declare(result))
	}
	l.block(f.Decl.Body.List)
	l.join(append(l.returns, l.now)...)
	l.annotate(first, "the result of "+f.Name())
	for _, result := range l.results {
		results = append(results, l.load(result))
	}
	l.frame = caller
	return results
}

func (l *lowering) declare(variable types.Object) place {
	l.variables[variable] = l.variable(l.Substitute(variable.Type()))
	return l.variables[variable]
}

func (l *lowering) numbers(list []ast.Expr) (numbers []*Node) {
	for _, e := range list {
		if _, several := l.Info.TypeOf(e).(*types.Tuple); !several {
			l.lane(e, l.TypeOf(e))
		}
	}
	for _, v := range l.values(list) {
		numbers = append(numbers, l.numberIn(list[0], v))
	}
	return numbers
}

func (l *lowering) conversion(e *ast.CallExpr) value {
	to, from := l.TypeOf(e), e.Args[0]
	if _, isNumber := laneType(to); !isNumber && types.IdenticalIgnoreTags(to.Underlying(), l.TypeOf(from).Underlying()) {
		return l.value(from)
	}
	if c := l.Info.Types[from].Value; c != nil { // and to is a type parameter
		return value{l.constant(e, to, c)}
	}
	return value{l.Convert(l.lane(e, to), l.number(from))}
}

func (l *lowering) builtin(e *ast.CallExpr) *Node {
	name := types.ExprString(ast.Unparen(e.Fun))
	switch name {
	case "min", "max":
		operands := l.numbers(e.Args)
		result := operands[0]
		for _, operand := range operands[1:] {
			result = l.Binary(map[string]Op{"min": Min, "max": Max}[name], result, operand)
		}
		return result
	case "len":
		switch t := l.TypeOf(e.Args[0]).Underlying().(type) {
		case *types.Slice:
			return l.node(Operation{Op: Input, Type: Int64, Path: "len(" + l.slice(e, l.value(e.Args[0])) + ")"})
		case *types.Array:
			l.value(e.Args[0])
			return l.Const(Int64, uint64(t.Len()))
		}
		l.refuse(e, "the length of %s", describe(l.TypeOf(e.Args[0])))
	}
	l.refuse(e, "a call of %s", name)
	return nil
}
