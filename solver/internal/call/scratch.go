package call

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
)

// Borrow lends n elements of the policy's temporary memory.
func Borrow[T any](c *Call, n int) policy.Loan[T] { return policy.Borrow[T](c.policy, n) }

// A Scratch is a group of loans that one goroutine returns together. A small
// factorization that allocated its arrays would spend a third of its time on garbage
// collection. A nil *Scratch allocates instead, for arrays that must last.
type Scratch struct {
	policy      policy.Policy
	loans       [12]policy.Loan[uint64]
	inUse, held int // the loans below inUse are taken, and those below held are borrowed
}

// Scratch returns a group with no loans. The caller defers its Release.
func (c *Call) Scratch() *Scratch { return &Scratch{policy: c.policy} }

// Reset ends the use of all the arrays, but keeps their memory for the next ones, in order.
func (s *Scratch) Reset() { s.inUse = 0 }

// Release returns all the memory. s stays usable.
func (s *Scratch) Release() {
	for s.inUse = 0; s.held > 0; s.held-- {
		s.loans[s.held-1].Return()
	}
}

// Take returns n elements with unspecified contents. T must hold no pointers.
func Take[T any](s *Scratch, n int) []T {
	if s == nil || s.inUse == len(s.loans) || n == 0 {
		return make([]T, n)
	}
	return raw.Slice[T](s.take(int((int64(n)*int64(raw.SizeOf[T]()) + 7) / 8)))[:n:n]
}

func (s *Scratch) take(words int) []uint64 {
	loan := &s.loans[s.inUse]
	if s.inUse == s.held {
		*loan = policy.Borrow[uint64](s.policy, words)
		s.held++
	} else if len(loan.Data) < words {
		larger := policy.Borrow[uint64](s.policy, words+words/4)
		loan.Return()
		*loan = larger
	}
	s.inUse++
	return loan.Data
}

// Zeros is [Take] for elements that are zero.
func Zeros[T any](s *Scratch, n int) []T {
	if s == nil {
		return make([]T, n)
	}
	zeros := Take[T](s, n)
	clear(zeros)
	return zeros
}
