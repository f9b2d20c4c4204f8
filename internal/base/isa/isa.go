// Package isa chooses the instruction set for all of the library's assembly.
//
// A package with assembly keeps it behind one file for each architecture,
// routines_GOARCH.go, and has routines_portable.go for other targets and for
// -tags purego. Those files go by [Active], mostly through a [Table].
//
// GODEBUG=cpu.avx512f=off or cpu.avx2=off turns a set off, as it does for Go's own.
package isa

// A Set is an instruction set that the library has kernels for.
type Set uint8

// The sets, from the slowest up.
const (
	Portable Set = iota // Go, with no assembly
	AVX2                // with FMA, F16C and the scalar extensions of x86-64-v3
	AVX512              // the extensions of x86-64-v4

	sets
)

func (s Set) String() string { return [sets]string{"portable Go", "AVX2", "AVX-512"}[s] }

var active = append(Supported(), Portable)[0]

// Active returns the set in use: the fastest that is supported.
func Active() Set { return active }

// Use makes s the active set, for tests. No algorithm may be running when it
// or its result is called, and operators must be made afresh.
func Use(s Set) (restore func()) {
	previous := active
	active = s
	return func() { active = previous }
}

// A Table holds a package's routines for each set. It has nil where the portable code runs.
type Table[Routines any] [sets]*Routines

// Active returns the routines of the active set, or nil.
func (t *Table[Routines]) Active() *Routines { return t[active] }
