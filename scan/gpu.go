package scan

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// runOnGPU scans src, in the segments that heads gives, if any.
func (s scanner[K, T]) runOnGPU(p policy.Policy, src, heads backend.Source) (total T, err error) {
	if err := kernel.CheckOperator(s.name, s.op); err != nil {
		return total, err
	}
	var init []byte
	if s.exclusive {
		init = backend.BytesOf(s.init)
	}
	last, err := backend.To(p, s.name).Scan(backend.Named("dst", s.dst), src, heads, init, backend.OpOf(s.op), s.backward)
	return backend.FromBytes[T](last), err
}

func (s scanner[K, T]) wholeOnGPU(p policy.Policy) (total T, err error) {
	return s.runOnGPU(p, backend.Slice("src", s.src), backend.Source{})
}

func (s scanner[K, T]) segmentsOnGPU(p policy.Policy, heads backend.Source) error {
	_, err := s.runOnGPU(p, backend.Slice("src", s.src), heads)
	return err
}

// marksOnGPU takes marks as heads if runs is nil, and otherwise as keys.
func marksOnGPU[K comparable, T, M any](p policy.Policy, s scanner[K, T], name string, marks []M, runs kernel.Runs[M]) error {
	if runs == nil {
		return s.segmentsOnGPU(p, backend.Slice(name, marks))
	}
	return s.segmentsOnGPU(p, backend.RunsOf(name, marks, runs))
}
