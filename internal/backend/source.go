package backend

import "github.com/godpp/godpp/internal/kernel"

// A Source is Len elements, which a back end may make as it reads them. The zero Source is none.
type Source struct {
	Elem
	Len    int
	Kind   SourceKind
	Inputs []Array
	Func   Func
	// Negated turns the flags of a Mapped source round.
	Negated bool

	// A Tested source is (Lo <= x && x <= Hi) == Inside.
	Lo, Hi []byte
	Inside bool
	// Cols is the length of a row.
	Cols int
}

// A SourceKind says how a Source makes element i. x stands for its first input.
type SourceKind int

// The kinds from Tested on give flags, and those from EqualRuns on are true where a segment starts.
const (
	NoSource    SourceKind = iota
	Stored                 // x[i]
	Counting               // i
	Mapped                 // Func of element i of each input, or with none, of i
	Signs                  // 0, 1 or 2, for a negative, zero or positive Func(x[i])
	Differences            // x[0], and then Func(x[i], x[i-1])
	Tested                 // whether x[i] passes a built-in test
	EqualRuns              // i == 0 || x[i-1] != x[i]
	FuncRuns               // i == 0 || !Func(x[i-1], x[i])
	Rows                   // i%Cols == 0
	Offsets                // whether i is in x, which the back end checks to rise to Len
)

// Not returns the opposite flags of a Mapped source.
func (s Source) Not() Source {
	s.Negated = !s.Negated
	return s
}

// As returns s with another kind.
func (s Source) As(kind SourceKind) Source {
	s.Kind = kind
	return s
}

func source[T any](kind SourceKind, n int, f Func, inputs ...Array) Source {
	return Source{Elem: ElemOf[T](), Len: n, Kind: kind, Inputs: inputs, Func: f}
}

// Slice returns the elements of s.
func Slice[T any](name string, s []T) Source {
	return source[T](Stored, len(s), Func{}, Named(name, s))
}

// Indices returns 0 to n-1.
func Indices[I kernel.Integer](n int) Source { return source[I](Counting, n, Func{}) }

// Tabulate returns f(0) to f(n-1).
func Tabulate[T any](n int, name string, f func(int) T) Source {
	return source[T](Mapped, n, FuncOf(name, f))
}

// Map returns f of each element of src.
func Map[T, U any](nameSrc string, src []T, name string, f func(T) U) Source {
	return source[U](Mapped, len(src), FuncOf(name, f), Named(nameSrc, src))
}

// Map2 returns f(a[i], b[i]), for as long as both last.
func Map2[A, B, U any](a []A, b []B, name string, f func(A, B) U) Source {
	n := min(len(a), len(b))
	return source[U](Mapped, n, FuncOf(name, f), Named("a", a[:n]), Named("b", b[:n]))
}

// DifferencesOf returns the Differences of src by f.
func DifferencesOf[T any](src []T, f func(x, previous T) T) Source {
	return source[T](Differences, len(src), FuncOf("f", f), Named("src", src))
}

// Passing returns whether each element of src passes test.
func Passing[T kernel.Real](src []T, test kernel.Interval[T]) Source {
	s := source[bool](Tested, len(src), Func{}, Named("src", src))
	lo, hi, inside := test.Bounds()
	s.Lo, s.Hi, s.Inside = BytesOf(lo), BytesOf(hi), inside
	return s
}

// RunsOf returns the heads of the runs of keys.
func RunsOf[K any](name string, keys []K, runs kernel.Runs[K]) Source {
	if equal := kernel.EqualityOf(runs); equal != nil {
		return source[bool](FuncRuns, len(keys), FuncOf("equal", equal), Named(name, keys))
	}
	return source[bool](EqualRuns, len(keys), Func{}, Named(name, keys))
}

// RowsOf returns the heads of the rows of a matrix of n elements.
func RowsOf(n, cols int) Source {
	s := source[bool](Rows, n, Func{})
	s.Cols = cols
	return s
}

// SegmentsOf returns the heads of the segments of n elements of src.
func SegmentsOf[I kernel.Integer](n int, offsets []I) Source {
	return source[bool](Offsets, n, Func{}, Named("offsets", offsets))
}
