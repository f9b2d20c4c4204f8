package csr

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
)

// A Temp lends a function its temporary arrays from a policy's scratch. A small
// factorization that allocated them would spend a third of its time on garbage
// collection. A nil *Temp allocates instead, for arrays that must last.
type Temp struct {
	p     policy.Policy
	loans [12]policy.Loan[uint64]
	lent  int
}

// NewTemp returns a Temp that has lent nothing.
func NewTemp(p policy.Policy) *Temp { return &Temp{p: p} }

// Release takes back all the arrays.
func (t *Temp) Release() {
	for ; t.lent > 0; t.lent-- {
		t.loans[t.lent-1].Return()
	}
}

// Take returns n elements with unspecified contents. T must hold no pointers.
func Take[T any](t *Temp, n int) []T {
	if t == nil || t.lent == len(t.loans) || n == 0 {
		return make([]T, n)
	}
	loan := policy.Borrow[uint64](t.p, int((int64(n)*int64(raw.SizeOf[T]())+7)/8))
	t.loans[t.lent] = loan
	t.lent++
	return raw.Slice[T](loan.Data)[:n:n]
}

// Zeros is [Take] for elements that are zero.
func Zeros[T any](t *Temp, n int) []T {
	if t == nil {
		return make([]T, n)
	}
	s := Take[T](t, n)
	clear(s)
	return s
}

// Identity returns the permutation 0, 1, ..., n-1.
func (t *Temp) Identity(n int) []int32 {
	perm := Take[int32](t, n)
	for i := range perm {
		perm[i] = int32(i)
	}
	return perm
}

// Invert returns the inverse of a permutation.
func (t *Temp) Invert(perm []int32) []int32 {
	inverse := Take[int32](t, len(perm))
	for k, i := range perm {
		inverse[i] = int32(k)
	}
	return inverse
}

// Unset returns n indices that are all [None].
func (t *Temp) Unset(n int) []int32 {
	s := Take[int32](t, n)
	for i := range s[:min(n, 16)] {
		s[i] = None
	}
	for done := 16; done < n; done *= 2 {
		copy(s[done:], s[:done])
	}
	return s
}
