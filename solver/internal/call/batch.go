package call

import (
	"fmt"
	"math"
	"sync"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Failures records the systems of a batch that failed. It is safe for concurrent use.
type Failures struct {
	status []error

	mu           sync.Mutex
	count, first int
	firstErr     error
}

// Add records the error of system k, unless it is nil.
func (f *Failures) Add(k int, err error) {
	if err == nil {
		return
	}
	if f.status != nil {
		f.status[k] = err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count++; f.count == 1 || k < f.first {
		f.first, f.firstErr = k, err
	}
}

// ValidStatus refuses a status that is neither nil nor one error for each of n systems.
func ValidStatus(fn string, status []error, n int) error {
	if status != nil && len(status) != n {
		return check.Invalid(fn, "len(status) is %d, but there are %d systems", len(status), n)
	}
	return nil
}

// Batch calls solve on tiles of n systems, in parallel, with a serial call that
// reports no progress. A valid status receives each system's error, or nil. The
// result counts the failures and wraps the first.
func (c *Call) Batch(n, tileSize int, status []error, solve func(c *Call, failures *Failures, lo, hi int)) error {
	quiet, failures := c.Quiet(), &Failures{status: status}
	quiet.Each(n, tileSize, func(c *Call, lo, hi int) {
		if status != nil {
			clear(status[lo:hi])
		}
		solve(c, failures, lo, hi)
	})
	if c.Fail(quiet.Err()); c.err != nil || failures.count == 0 {
		return c.err
	}
	return fmt.Errorf("%d of %d systems failed; the first is system %d: %w", failures.count, n, failures.first, failures.firstErr)
}

// EachSystem is [Call.Batch] for systems of unknown cost that are solved one at a time.
func (c *Call) EachSystem(n int, status []error, solve func(c *Call, k int) error) error {
	return c.Batch(n, tiling.CallbackSize[byte](n), status, func(c *Call, failures *Failures, lo, hi int) {
		var own Call // so that one system's error does not stop the next
		for k := lo; k < hi && c.Err() == nil; k++ {
			own = *c
			failures.Add(k, solve(&own, k))
		}
	})
}

// NaNOnError fills the solution x with NaN if err is not nil, and returns err.
func NaNOnError[T scalar.Number](x []T, err error) error {
	if err != nil {
		for i := range x {
			x[i] = scalar.FromParts[T](math.NaN(), math.NaN())
		}
	}
	return err
}
