package policy

import "github.com/godpp/godpp/internal/backend"

// place lets package backend, and no other, find a policy's GPU.
type place = backend.Place

// IsGPU reports whether p runs on a real GPU. There only the library's algorithms can
// run: [Policy.Run] and [Chain] return an error that wraps errors.ErrUnsupported.
func (p Policy) IsGPU() bool {
	if p.kind != onTarget {
		return false
	}
	_, is := p.target().(backend.Executor)
	return is
}
