package scan

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
)

// hasGPUForm reports whether s scans forwards, with its elements and segments in slices.
func (s scanner[K, T]) hasGPUForm() bool { return s.fill == nil && s.mark == nil && !s.backward }

func (s scanner[K, T]) runOnGPU(p policy.Policy) (total T, err error) {
	var segments backend.Array
	switch {
	case s.heads != nil:
		segments = backend.Named("heads", s.heads)
	case s.keys != nil:
		if segments = backend.Named("keys", s.keys); !segments.IsNumber() {
			return total, segments.NeedNumber(s.name, "keys")
		}
	}
	var init *uint64
	if s.exclusive {
		init = new(backend.Bits(s.init))
	}
	bits, err := backend.To(p, s.name).Scan(backend.Named("dst", s.dst), backend.Named("src", s.src), segments, init, backend.OpOf(s.op))
	return backend.FromBits[T](bits), err
}
