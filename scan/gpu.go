package scan

import (
	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/policy"
)

// hasGPUForm reports whether s scans forwards, with its elements and segments in slices.
func (s scanner[K, T]) hasGPUForm() bool { return s.fill == nil && s.mark == nil && !s.backward }

func (s scanner[K, T]) runOnGPU(p policy.Policy) (total T, err error) {
	var segments offload.Array
	switch {
	case s.heads != nil:
		segments = offload.Of(s.heads)
	case s.keys != nil:
		if segments = offload.Of(s.keys); !segments.IsNumber() {
			return total, segments.NeedNumber(s.name, "keys")
		}
	}
	var init *uint64
	if s.exclusive {
		init = new(offload.Bits(s.init))
	}
	bits, err := offload.To(p, s.name).Scan(offload.Of(s.dst), offload.Of(s.src), segments, init, offload.OpOf(s.op))
	return offload.FromBits[T](bits), err
}
