package testkit

import (
	"bytes"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

func sameBits[T comparable](a, b []T) bool {
	if raw.HasPointers[T]() {
		return slices.Equal(a, b)
	}
	return bytes.Equal(raw.Slice[byte](a), raw.Slice[byte](b))
}

// Identical requires the same elements, bit for bit.
func Identical[T comparable](t require.TestingT, want, got []T) {
	compare(t, want, got, false)
}

// Same is Identical, except that a computed NaN matches any other.
func Same[T comparable](t require.TestingT, want, got []T) {
	compare(t, want, got, true)
}

func compare[T comparable](t require.TestingT, want, got []T, anyNaN bool) {
	require.Equal(t, len(want), len(got), "length") //nolint:testifylint // Len would print a huge slice
	if sameBits(want, got) {
		return
	}
	for i := range want {
		bothNaN := want[i] != want[i] && got[i] != got[i]
		if !sameBits(want[i:i+1], got[i:i+1]) && (!anyNaN || !bothNaN) {
			require.FailNow(t, "elements differ", "at %d of %d: want %v, got %v", i, len(want), want[i], got[i])
		}
	}
}

// Invalid requires an error for a bad argument that mentions each of the words.
func Invalid(t require.TestingT, err error, words ...string) {
	require.ErrorIs(t, err, policy.ErrInvalid)
	for _, word := range words {
		require.ErrorContains(t, err, word)
	}
}

// Guarded returns a slice of n marker elements at a drawn alignment, and a
// function that requires everything around its first used elements to be untouched.
func Guarded[T comparable](c Case, n int, marker T) (s []T, intact func(used int)) {
	const after = 40
	before := Pick(c.Source, 0, 16, 1+c.IntN(16))
	whole := slices.Repeat([]T{marker}, before+n+after)
	return whole[before : before+n : before+n], func(used int) {
		Identical(c, slices.Repeat([]T{marker}, before), whole[:before])
		Identical(c, slices.Repeat([]T{marker}, n-used+after), whole[before+used:])
	}
}

// ErrorOf drops a call's result.
func ErrorOf[T any](_ T, err error) error { return err }

// ErrorOf2 drops a call's two results.
func ErrorOf2[A, B any](_ A, _ B, err error) error { return err }

// Gives returns a function that requires a call to succeed with the given result.
func Gives[T comparable](t require.TestingT, want T) func(T, error) {
	return func(got T, err error) {
		require.NoError(t, err)
		Same(t, []T{want}, []T{got})
	}
}

// Yields returns a function that requires a call to succeed with the given elements.
func Yields[T comparable](t require.TestingT, want []T) func([]T, error) {
	return func(got []T, err error) {
		require.NoError(t, err)
		Identical(t, want, got)
	}
}

// Output returns a dst for a result of the given length, out of at most so
// many: nil, too small, just right or ample. The test ends by requiring that
// nothing past the result was touched.
func Output[T comparable](c Case, length, most int, marker T) []T {
	dst, intact := Guarded(c, Pick(c.Source, 0, max(length-1, 0), length, max(most, length)), marker)
	c.Cleanup(func() { intact(length * kernel.Bit(len(dst) >= length)) })
	return dst[:c.IntN(len(dst)+1)]
}
