package sparse

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

const (
	// tileEntries is the number of entries in a tile: about 30 µs of work.
	tileEntries = 1 << 15
	// workerEntries is the fewest entries that repay waking a worker.
	workerEntries = 4 * tileEntries
)

// entryJob is a job over n entries or vector elements.
func entryJob(fn string, n int) policy.Job {
	return policy.Job{Name: fn, N: n, TileSize: tileEntries, MinPerWorker: workerEntries}
}

// rowJob is a job over a's rows, with about tileEntries entries in a tile on average.
func rowJob(fn string, a *csr.Pattern) policy.Job {
	perRow := len(a.Idx)/max(a.Rows, 1) + 1
	return policy.Job{Name: fn, N: a.Rows, TileSize: max(tileEntries/perRow, 1)}
}

// alone reports whether the caller may do the job's tiles itself, which saves Run's allocations.
func alone(p policy.Policy, job policy.Job) bool {
	return p.Inline() && (job.N < 2*job.MinPerWorker || p.Workers() == 1)
}

// firstError is Run for tiles that can fail. It returns the error of the earliest that did.
func firstError(p policy.Policy, job policy.Job, f func(policy.Tile) error) error {
	errs := make([]error, job.Tiles())
	err := p.Run(job, func(t policy.Tile) { errs[t.Index] = f(t) })
	return check.First(err, check.First(errs...))
}
