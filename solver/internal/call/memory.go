package call

import "fmt"

// AffordPeak refuses work that would hold so many bytes at once, temporary ones included, if the machine
// cannot. A memory limit counts the factors alone, so here it matters only if it promises more than the machine seems to have.
func (c *Call) AffordPeak(bytes float64) error {
	if limit := max(min(maxFactorBytes, machineBytes()), c.MemoryLimit()); bytes > float64(limit) {
		return fmt.Errorf("%s: %w: with its temporary memory it needs at least %.0f bytes, and there are %d", c.name, ErrMemoryLimit, bytes, limit)
	}
	return nil
}
