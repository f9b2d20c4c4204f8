package scan

import (
	"github.com/godpp/godpp/internal/offload"
	"github.com/godpp/godpp/policy"
)

func (s scanner[K, T]) runOnGPU(p policy.Policy) (total T, err error) {
	if s.fill != nil {
		return total, offload.Unsupported(s.name, "f is a Go function: use cuda.Transform and then a scan, or policy.Par")
	}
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
