package compiled

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
)

// From returns s[start:], or nil if there is no such element.
func From[T any](s []T, start int) []T {
	if uint(start) >= uint(len(s)) {
		return nil
	}
	return s[start:]
}

// Steps returns the largest multiple of step that exceeds none of the lengths, or 0.
func Steps(step int, lengths ...int) int { return max(slices.Min(lengths), 0) / step * step }

// Start returns the address of the first element of s, for assembly.
func Start[T any](s []T) *byte { return raw.Pointer[byte](&s[0]) }

// Apart reports whether a and b share no memory.
func Apart[A, B any](a []A, b []B) bool { return !raw.Overlap(a, b) }

// InPlaceOrApart reports whether a[i] shares no memory with any element of b but b[i].
func InPlaceOrApart[A, B any](a []A, b []B) bool { return raw.SameStart(a, b) || Apart(a, b) }

// Outside reports whether *p shares no memory with s.
func Outside[A, B any](p *A, s []B) bool { return Apart(raw.Pointer[[1]A](p)[:], s) }
