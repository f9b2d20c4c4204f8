package compact

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Expand returns each src[i] repeated counts[i] times. No count may be
// negative, and dst may overlap neither input. Work is shared by inputs and
// outputs together, so one giant count uses every core.
func Expand[T any, I op.Integer](p policy.Policy, dst, src []T, counts []I) ([]T, error) {
	return expand(p, "compact.Expand", dst, src, counts)
}

// RunLengthDecode is [Expand], under the name that undoes [RunLengthEncode].
func RunLengthDecode[T any, I op.Integer](p policy.Policy, dst, src []T, counts []I) ([]T, error) {
	return expand(p, "compact.RunLengthDecode", dst, src, counts)
}

func expand[T any, I op.Integer](p policy.Policy, fn string, dst, src []T, counts []I) ([]T, error) {
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("counts", counts)); err != nil {
		return nil, err
	}
	if err := check.SameLen(fn, "counts", counts, "src", src); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return expandOnGPU(p, fn, dst, src, counts)
	}
	if len(src) <= tiling.Size() && p.Inline() {
		if total := segments.Sum(counts); 0 <= total && total <= tiling.SizeFor[T]() {
			out, err := expansionOutput(fn, dst, src, counts, total)
			if len(out) > 0 {
				repeat(out, src, counts, int(counts[0]))
			}
			return out, err
		}
	}
	return expandTiles(p, fn, dst, src, counts)
}

func expandOnGPU[T any, I op.Integer](p policy.Policy, fn string, dst, src []T, counts []I) ([]T, error) {
	fits := func(total int) error { return checkExpansion(fn, dst, src, counts, total) }
	err := backend.To(p, fn).Expand(backend.Into("dst", &dst), backend.Named("src", src), backend.Named("counts", counts), fits)
	return orNil(dst, err)
}

func expandTiles[T any, I op.Integer](p policy.Policy, fn string, dst, src []T, counts []I) ([]T, error) {
	path, err := segments.Measure(p, fn, counts)
	defer path.Release()
	if err != nil {
		return nil, err
	}
	out, err := expansionOutput(fn, dst, src, counts, path.Outputs)
	if err != nil {
		return nil, err
	}
	return orNil(out, p.Run(jobs.Builtin[T](fn, path.Steps()), func(t policy.Tile) {
		s := path.Stretch(t)
		repeat(out[s.Lo:s.Hi], src[s.Input:], counts[s.Input:], int(counts[s.Input])-s.Rank)
	}))
}

// orNil returns no result with an error.
func orNil[T any](out []T, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	return out, nil
}

// repeat fills out with the given number of src[0], then with the rest of src by their counts.
func repeat[T any, I op.Integer](out, src []T, counts []I, first int) {
	// A short run is written as a fixed one, which the next run overwrites,
	// because its length would be a branch that no processor predicts.
	const short = 4
	at := min(first, len(out))
	if at > 0 {
		kernel.Fill(out[:at], src[0])
	}
	for i := 1; at < len(out); i++ {
		n, x := min(int(counts[i]), len(out)-at), src[i]
		if n <= short && at+short <= len(out) {
			run := (*[short]T)(out[at:])
			run[0], run[1], run[2], run[3] = x, x, x, x
		} else {
			kernel.Fill(out[at:at+n], x)
		}
		at += n
	}
}

func checkExpansion[T any, I op.Integer](fn string, dst, src []T, counts []I, total int) error {
	room := check.Room(dst, total)
	return check.First(
		check.Disjoint(fn, "dst", room, "src", src),
		check.Disjoint(fn, "dst", room, "counts", counts),
		check.Allocatable[T](fn, "the sum of counts", total),
	)
}

func expansionOutput[T any, I op.Integer](fn string, dst, src []T, counts []I, total int) ([]T, error) {
	if err := checkExpansion(fn, dst, src, counts, total); err != nil {
		return nil, err
	}
	return kernel.Grow(dst, total), nil
}
