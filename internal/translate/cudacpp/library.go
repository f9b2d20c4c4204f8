package cudacpp

import (
	"go/ast"
	"go/types"
	"path"
	"strings"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
)

// An intrinsic is a library function that the prelude has its own form of.
type intrinsic struct {
	translate func(f *function, e *ast.CallExpr, c source.Callee) string
	// hasEffect says that the call must be made once, and in its turn.
	hasEffect bool
	isAtomic  bool
	// trace, if not nil, tells tracePointers what the call writes, and returns the cells of its result.
	trace func(f *frame, e *ast.CallExpr, args [][]*cell) []*cell
}

// intrinsics is keyed by [source.Callee.Name].
var intrinsics = map[string]intrinsic{}

func addIntrinsics(prefix, names string, known intrinsic) {
	for name := range strings.FieldsSeq(names) {
		intrinsics[prefix+"."+name] = known
	}
}

func init() {
	pure := intrinsic{translate: (*function).namesake}
	addIntrinsics("math", `
		Abs Ceil Copysign Dim FMA Float32bits Float32frombits Float64bits Float64frombits Floor Frexp Ilogb Inf
		IsInf IsNaN Ldexp Logb Max Min Mod Modf NaN Nextafter Nextafter32 Remainder Round RoundToEven Signbit Sqrt Trunc
		Acos Acosh Asin Asinh Atan Atan2 Atanh Cbrt Cos Cosh Erf Erfc Exp Exp2 Expm1 Gamma Hypot
		Log Log10 Log1p Log2 Pow Sin Sincos Sinh Tan Tanh`, pure)
	addIntrinsics("math/cmplx", "Abs Conj Exp Inf IsInf IsNaN Log NaN Phase Polar Rect", pure)
	addIntrinsics("cmp", "Compare Less", pure)
	addIntrinsics("cmp", "Or", intrinsic{translate: (*function).firstNonzero})
	addIntrinsics(halfPackage, "Add Div FMA From Mul Pack Sub", pure)
	addIntrinsics("("+halfPackage+".Half2)", "Add Div FMA High Low Mul Sub", pure)
	addIntrinsics("(github.com/x448/float16.Float16)", "Float32", pure)
	for _, width := range []string{"", "8", "16", "32", "64"} {
		withWidth := func(names string) string { return strings.ReplaceAll(names+" ", " ", width+" ") }
		addIntrinsics("math/bits", withWidth("LeadingZeros Len OnesCount Reverse ReverseBytes RotateLeft TrailingZeros Add Sub Mul"), pure)
		addIntrinsics("math/bits", withWidth("Div Rem"), intrinsic{translate: (*function).wideDivision})
	}
}

// preludeName returns the C++ name of a library function. Those of math/bits are overloaded for every width.
func preludeName(c source.Callee) string {
	pkg, name := path.Base(c.Object.Pkg().Path()), c.Object.Name()
	switch pkg {
	case "bits":
		name = strings.TrimRight(name, "0123456789")
	case "float16":
		pkg = "half"
	}
	return "go::" + pkg + "::" + name
}

func (f *function) namesake(e *ast.CallExpr, c source.Callee) string {
	return call(preludeName(c), texts(f.arguments(e, c))...)
}

func (f *function) firstNonzero(e *ast.CallExpr, c source.Callee) string {
	t := c.TypeArgs[0]
	if e.Ellipsis.IsValid() || !isPlain(t) {
		f.refuse("a call of cmp.Or on a slice, or on values of type %s", typeString(t))
	}
	f.needEquality(t)
	if len(e.Args) == 0 {
		return f.zero(t)
	}
	return call(preludeName(c), texts(f.values(e.Args, func(int) types.Type { return t }))...)
}

func (f *function) wideDivision(e *ast.CallExpr, c source.Callee) string {
	args := f.arguments(e, c)
	high, low, divisor := f.operand(args[0], nil), args[1].text, f.operand(args[2], nil)
	f.panicIf(e.Lparen, registry.Divide, divisor+" == 0")
	if strings.HasPrefix(c.Object.Name(), "Div") {
		f.panicIf(e.Lparen, registry.Overflow, divisor+" <= "+high)
	}
	return call(preludeName(c), high, low, divisor)
}
