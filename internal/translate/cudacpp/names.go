package cudacpp

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// reserved has the words of C++ and CUDA that are not Go's too, the macros of system
// headers that are not in capitals, and the names that the translation itself uses.
var reserved = wordSet(`
	alignas alignof and and_eq asm auto bitand bitor bool catch char char8_t char16_t char32_t class compl
	concept const_cast consteval constexpr constinit co_await co_return co_yield decltype delete do double
	dynamic_cast enum explicit export extern false float friend inline int long mutable namespace new noexcept
	not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires short
	signed sizeof static static_assert static_cast template this thread_local throw true try typedef typeid
	typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
	threadIdx blockIdx blockDim gridDim warpSize
	alloca assert errno issubnormal linux math_errhandling offsetof stderr stdin stdout unix va_arg va_copy va_end va_start
	i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 c64 c128 fault panics badIndex badBound receiver Function Result`)

// likeReserved matches what may be a macro, or a member of struct Function.
var likeReserved = regexp.MustCompile(`^([A-Z][A-Z0-9_]{2,}|M_\w+|cuda[A-Z]\w*|(Param|arg)\d+)$`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// identifier returns a Go name as one that is safe in C++.
func identifier(name string) string {
	var b strings.Builder
	for _, r := range name {
		if r > unicode.MaxASCII {
			fmt.Fprintf(&b, "u%04x", r)
		} else {
			b.WriteRune(r)
		}
	}
	switch name = b.String(); {
	case name == "" || name == "_":
		return "unused"
	case name[0] == '_':
		return "x" + name
	case reserved[name] || likeReserved.MatchString(name):
		return name + "_"
	}
	return name
}

// names keeps the functions and types of a unit from being hidden by a variable or a field.
type names struct{ global, local map[string]bool }

func newNames() names { return names{map[string]bool{}, map[string]bool{}} }

func (n names) newGlobal(name string) string {
	name = unique(name, func(s string) bool { return n.global[s] || n.local[s] })
	n.global[name] = true
	return name
}

// newLocal returns a name that is not among the visible ones.
func (n names) newLocal(name string, visible func(string) bool) string {
	name = unique(name, func(s string) bool { return n.global[s] || visible(s) })
	n.local[name] = true
	return name
}

func unique(name string, taken func(string) bool) string {
	name = identifier(name)
	candidate := name
	for i := 2; taken(candidate); i++ {
		candidate = fmt.Sprintf("%s_%d", strings.TrimSuffix(name, "_"), i)
	}
	return candidate
}

var punctuation = regexp.MustCompile(`[^\pL\pN_]+`)

// flatten turns a name such as "pair[int32].swap" into "pair_int32_swap".
func flatten(name string) string {
	return strings.TrimSuffix(punctuation.ReplaceAllString(name, "_"), "_")
}

func list(items []string) string { return strings.Join(items, ", ") }

func call(function string, args ...string) string { return function + "(" + list(args) + ")" }

// paren returns a C++ expression in a form that any operator can be applied to.
func paren(x string) string {
	depth := 0
	for i, c := range x {
		switch {
		case strings.ContainsRune("([{", c):
			depth++
		case strings.ContainsRune(")]}", c):
			depth--
		case depth == 0 && c == ' ', i == 0 && strings.ContainsRune("-!~*&", c):
			return "(" + x + ")"
		}
	}
	return x
}

func infix(x, operator, y string) string { return paren(x) + " " + operator + " " + paren(y) }

// pointerIn returns p if x is *p.
func pointerIn(x string) (p string, found bool) {
	p, found = strings.CutPrefix(x, "*")
	return p, found && paren(p) == p
}

func member(x, name string) string {
	if p, found := pointerIn(x); found {
		return p + "->" + name
	}
	return paren(x) + "." + name
}

func addressOf(x string) string {
	if p, found := pointerIn(x); found {
		return p
	}
	return "&" + paren(x)
}
