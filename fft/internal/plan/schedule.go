package plan

import (
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// These are variables so that tests can shrink them. Numbers are complex.
var (
	// cachedBytes is what is likely to stay in one core's cache. A transform of no more is done in
	// one piece, since handing it from core to core costs more than a second core saves.
	cachedBytes = 256 << 10
	// tileNumbers is the least work in a tile.
	tileNumbers = 1 << 12
	// workerNumbers is the least work that is worth waking a worker for.
	workerNumbers = 1 << 13
	// sharedNumbers is the length from which the workers share each transform of a batch, so that they share its scratch memory.
	sharedNumbers = 1 << 18
)

// A caller is a policy, and the name of the function that was called.
type caller struct {
	policy.Policy
	name string
}

// begin waits for a stream's turn, and reports a policy that cannot run.
func (c caller) begin() error {
	if c.Inline() {
		return nil
	}
	return c.Run(policy.Job{Name: c.name, N: 1}, func(policy.Tile) {})
}

// A step is the body of a loop. It is a value and not a closure, so that one worker runs it without allocating.
type step interface {
	do(c caller, lo, hi int) error
}

// each runs a step on count items, each of which is as much work as the transform of so many numbers.
func each[S step](c caller, count, numbers int, s S) error {
	numbers = max(numbers, 1)
	job := policy.Job{Name: c.name, N: count, TileSize: ceilDiv(tileNumbers, numbers), MinPerWorker: ceilDiv(workerNumbers, numbers)}
	if !c.Inline() || count > job.TileSize && c.WorkersFor(job) > 1 {
		return inTiles(c, job, s)
	}
	for lo := 0; lo < count; lo += job.TileSize {
		if lo > 0 && !c.Inline() {
			return c.begin()
		}
		if err := s.do(c.alone(), lo, min(lo+job.TileSize, count)); err != nil {
			return err
		}
	}
	return nil
}

func inTiles[S step](c caller, job policy.Job, s S) error {
	return jobs.Try(c.Policy, job, func(lo, hi int) error { return s.do(c.alone(), lo, hi) })
}

func (c caller) alone() caller { return caller{c.Sequential(), c.name} }

// spread is each for a step that can share out an item itself, which it is left to do if they are few or long.
func spread[S step](c caller, count, numbers int, s S) error {
	if numbers >= sharedNumbers || numbers > 4*workerNumbers && count < 2*c.Workers() {
		return s.do(c, 0, count)
	}
	return each(c, count, numbers, s)
}

// padded copies src to dst, and fills the rest of dst with zeros. It starts so many zeros in.
type padded[F Float] struct {
	dst, src []F
	zeros    int
}

func (s padded[F]) run(c caller) error { return each(c, ceilDiv(len(s.dst), chunk), chunk/8, s) }

// chunk is how many floats count as one item of a loop that is far lighter than a transform.
const chunk = 256

func (s padded[F]) do(_ caller, lo, hi int) error {
	dst, from := s.dst[lo*chunk:min(hi*chunk, len(s.dst))], lo*chunk-s.zeros
	leading := min(max(-from, 0), len(dst))
	clear(dst[:leading])
	clear(dst[leading+copy(dst[leading:], s.src[min(max(from, 0), len(s.src)):]):])
	return nil
}

// product multiplies numbers one by one: dst = scale·a·b. It conjugates a if signIn is -1, and the result if signOut is.
type product[F Float] struct {
	dst, a, b              []F
	signIn, signOut, scale F
}

func (s product[F]) run(c caller) error { return each(c, ceilDiv(len(s.dst), chunk), chunk/8, s) }

func (s product[F]) do(_ caller, lo, hi int) error {
	lo, hi = lo*chunk, min(hi*chunk, len(s.dst))
	kernelsOf[F]()[0].Multiply(s.dst[lo:hi], s.a[lo:hi], s.b[lo:hi], s.signIn, s.scale, s.scale*s.signOut)
	return nil
}
