package compact

import (
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/op"
)

// A selector says which elements to keep. Its flags method is a jobs.Flagger.
type selector interface {
	flags(buffer []bool, lo int) []bool
}

type byFlags []bool

func (s byFlags) flags(buffer []bool, lo int) []bool { return s[lo:][:len(buffer)] }

type byFalseFlags []bool

func (s byFalseFlags) flags(buffer []bool, lo int) []bool {
	for i, flag := range s[lo:][:len(buffer)] {
		buffer[i] = !flag
	}
	return buffer
}

type byRuns[T any] struct {
	src  []T
	runs kernel.Runs[T]
}

func (s byRuns[T]) flags(buffer []bool, lo int) []bool {
	s.runs.MarkHeads(buffer, s.src, lo)
	return buffer
}

type byPredicate[T any] struct {
	src  []T
	pred callback.Func[func(T) bool]
	want bool
}

func (s byPredicate[T]) flags(buffer []bool, lo int) []bool {
	callback.Mark(s.pred, buffer, s.src[lo:][:len(buffer)], s.want)
	return buffer
}

type byTest[T op.Real] struct {
	src  []T
	test kernel.Interval[T]
}

func (s byTest[T]) flags(buffer []bool, lo int) []bool {
	s.test.Mark(buffer, s.src[lo:][:len(buffer)])
	return buffer
}

type allBut[T comparable] struct {
	src   []T
	value T
}

func (s allBut[T]) flags(buffer []bool, lo int) []bool {
	value := s.value
	for i, x := range s.src[lo:][:len(buffer)] {
		buffer[i] = x != value
	}
	return buffer
}
