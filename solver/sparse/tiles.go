package sparse

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

const (
	// tileEntries is the number of entries in a tile: about 30 µs of work.
	tileEntries = 1 << 15
	// workerEntries is the fewest entries that repay waking a worker.
	workerEntries = 4 * tileEntries
	// shortSum is the most terms that are added in float32, which then errs by
	// under 4e-6 of their magnitudes. A longer sum is kept in float64.
	shortSum = 64
)

// parts returns how many real numbers make a T.
func parts[T Number]() int {
	if scalar.IsComplex[T]() {
		return 2
	}
	return 1
}

// entryJob is a job over n entries or vector elements.
func entryJob(fn string, n int) policy.Job {
	return policy.Job{Name: fn, N: n, TileSize: tileEntries, MinPerWorker: workerEntries}
}

// rowJob is a job over a's rows, with about tileEntries entries in a tile on average.
func rowJob(fn string, a *csr.Pattern) policy.Job {
	perRow := len(a.Idx)/max(a.Rows, 1) + 1
	return policy.Job{Name: fn, N: a.Rows, TileSize: max(tileEntries/perRow, 1)}
}
