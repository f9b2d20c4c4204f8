package policy

import "github.com/godpp/godpp/internal/backend/offload"

// IsGPU reports whether p runs on a real GPU. There only built-in work can run:
// [Policy.Run] and [Chain] return an error that wraps errors.ErrUnsupported.
func (p Policy) IsGPU() bool {
	if p.kind != onTarget {
		return false
	}
	_, is := p.target.(offload.Executor)
	return is
}

func init() {
	offload.ExecutorOf = func(p offload.Policy) offload.Executor { return p.(Policy).target.(offload.Executor) }
}
