package jobs

import (
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/policy"
)

// Within calls f on [0, n) a tile's length at a time, for a long loop inside one tile of a job.
// It stops early if the context is cancelled, which that job then reports.
func Within(p policy.Policy, n int, f func(lo, hi int)) {
	for lo, ctx := 0, p.Context(); lo < n && ctx.Err() == nil; lo += min(tiling.Size(), n-lo) {
		f(lo, lo+min(tiling.Size(), n-lo))
	}
}
