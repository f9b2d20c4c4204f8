package compact

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Split copies src to dst with the elements whose flag is true first, and
// returns how many those are. Both sides keep their order. dst has the length
// of src, and may overlap neither input.
func Split[T any](p policy.Policy, dst, src []T, flags []bool) (trues int, err error) {
	const fn = "compact.Split"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("flags", flags)); err != nil {
		return 0, err
	}
	if err := check.First(
		check.SameLen(fn, "dst", dst, "src", src),
		check.SameLen(fn, "flags", flags, "src", src),
		check.Disjoint(fn, "dst", dst, "src", src),
		check.Disjoint(fn, "dst", dst, "flags", flags),
	); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return splitOnGPU(p, fn, dst, src, backend.Slice("flags", flags))
	}
	return split(p, fn, dst, src, flags)
}

// SplitIf is [Split] by pred, which is called once for each element. It takes a
// byte of scratch memory for each.
func SplitIf[T any](p policy.Policy, dst, src []T, pred func(T) bool) (trues int, err error) {
	const fn = "compact.SplitIf"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("pred", pred)); err != nil {
		return 0, err
	}
	if err := check.First(check.Apart(fn, dst, src), check.NotNil(fn, "pred", pred == nil)); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return splitOnGPU(p, fn, dst, src, backend.Map("src", src, "pred", pred))
	}
	return splitIf(p, fn, dst, src, pred)
}

func splitIf[T any](p policy.Policy, fn string, dst, src []T, pred func(T) bool) (trues int, err error) {
	flags := policy.Borrow[bool](p, len(src))
	defer flags.Return()
	if err := answers(p, jobs.Callback[T](fn, len(src)), flags.Data, byPredicate[T]{src, callback.Of(pred), true}); err != nil {
		return 0, err
	}
	return split(p, fn, dst, src, flags.Data)
}

func split[T any](p policy.Policy, fn string, dst, src []T, flags []bool) (trues int, err error) {
	job := jobs.Builtin[T](fn, len(src))
	if jobs.FitsInline(p, job) {
		trues = kernel.CountTrue(flags)
		splitTile(p, dst, dst[trues:], src, flags, false)
		return trues, nil
	}

	truesBefore := policy.Borrow[int](p, job.Tiles())
	defer truesBefore.Return()
	before := truesBefore.Data
	if err := p.Run(job, func(t policy.Tile) { before[t.Index] = kernel.CountTrue(flags[t.Lo:t.Hi]) }); err != nil {
		return 0, err
	}
	for i, n := range before {
		before[i], trues = trues, trues+n
	}
	falses, stream := dst[trues:], tiling.Streams[T](len(dst))
	if err := p.Run(job, func(t policy.Tile) {
		splitTile(p, dst[before[t.Index]:], falses[t.Lo-before[t.Index]:], src[t.Lo:t.Hi], flags[t.Lo:t.Hi], stream)
	}); err != nil {
		return 0, err
	}
	return trues, nil
}

func splitTile[T any](p policy.Policy, trues, falses, src []T, flags []bool, stream bool) {
	buffer := policy.Borrow[T](p, len(src))
	defer buffer.Return()
	kernel.Copy(trues, buffer.Data[:kernel.Compress(buffer.Data, src, flags, true)], stream)
	kernel.Copy(falses, buffer.Data[:kernel.Compress(buffer.Data, src, flags, false)], stream)
}
