package vector

import (
	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
)

func fillOnGPU[T any](p policy.Policy, dst []T, value T) error {
	return offload.To(p, "vector.Fill").Fill(offload.Of(dst), offload.Bits(value))
}

func sequenceOnGPU[T any](p policy.Policy, dst []T, first, step T) error {
	return offload.To(p, "vector.Sequence").Sequence(offload.Of(dst), offload.Bits(first), offload.Bits(step))
}

func axpyOnGPU[T any](p policy.Policy, fn string, y []T, a T, x []T) error {
	return offload.To(p, fn).Axpy(offload.Of(y), offload.Bits(a), offload.Of(x))
}

func gatherOnGPU[T, I any](p policy.Policy, fn string, dst, src []T, index []I) error {
	return offload.To(p, fn).Gather(offload.Of(dst), offload.Of(src), offload.Of(index))
}

func scatterOnGPU[T, I any](p policy.Policy, fn string, dst, src []T, index []I, unique bool) error {
	if err := check.First(check.SameLen(fn, "src", src, "index", index), checkApart(fn, dst, src, index)); err != nil {
		return err
	}
	return offload.To(p, fn).Scatter(offload.Of(dst), offload.Of(src), offload.Of(index), unique)
}
