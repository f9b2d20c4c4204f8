package device

import "github.com/godpp/godpp/internal/base/check"

// What an SM can hold, as on NVIDIA's data-centre GPUs. Its shared memory is
// [Config.SharedMemoryPerBlock], and it has no limit on registers.
const (
	MaxThreadsPerSM = 2048
	MaxBlocksPerSM  = 32
)

// Occupancy is how well blocks of one size fill an SM. It bounds the blocks
// that can wait for each other, but unlike a GPU's it does not govern speed.
type Occupancy struct {
	BlocksPerSM    int
	WarpsPerSM     int
	Fraction       float64 // of the warps that an SM can hold
	ResidentBlocks int     // on the whole device: the largest cooperative grid
	LimitedBy      string  // "threads", "blocks" or "shared memory"

	_ struct{}
}

// Occupancy returns the occupancy of blocks with the given threads and bytes of shared memory.
func (d *Device) Occupancy(threads, sharedBytes int) (Occupancy, error) {
	const fn = "device.Occupancy"
	if err := d.checkMade(fn); err != nil {
		return Occupancy{}, err
	}
	if threads < 1 || threads > MaxThreadsPerBlock {
		return Occupancy{}, check.Invalid(fn, "threads is %d, outside 1 to %d", threads, MaxThreadsPerBlock)
	}
	if limit := d.config.SharedMemoryPerBlock; sharedBytes < 0 || sharedBytes > limit {
		return Occupancy{}, check.Invalid(fn, "sharedBytes is %d, outside 0 to %d", sharedBytes, limit)
	}
	return d.occupancy(threads, sharedBytes), nil
}

func (d *Device) occupancy(threads, sharedBytes int) Occupancy {
	const maxWarps = MaxThreadsPerSM / WarpSize
	warps := (threads + WarpSize - 1) / WarpSize
	o := Occupancy{BlocksPerSM: maxWarps / warps, LimitedBy: "threads"}
	if o.BlocksPerSM > MaxBlocksPerSM {
		o.BlocksPerSM, o.LimitedBy = MaxBlocksPerSM, "blocks"
	}
	if sharedBytes > 0 && d.config.SharedMemoryPerBlock/sharedBytes < o.BlocksPerSM {
		o.BlocksPerSM, o.LimitedBy = d.config.SharedMemoryPerBlock/sharedBytes, "shared memory"
	}
	o.WarpsPerSM = o.BlocksPerSM * warps
	o.Fraction = float64(o.WarpsPerSM) / maxWarps
	o.ResidentBlocks = o.BlocksPerSM * d.config.SMs
	return o
}

// blocksPerSM is how many blocks ShapeFor aims to give each SM, so that uneven ones even out.
const blocksPerSM = 8

// ShapeFor returns a one-dimensional shape of at least n threads. Blocks are
// as large as they can be while every SM still gets several, and are whole warps
// unless n is too small for that. A negative n gives a shape that launches refuse.
func (d *Device) ShapeFor(n int) Shape {
	if n <= 0 || d.checkMade("") != nil {
		return Shape{Grid: Dim{X: n}, Block: Dim{X: 1}}
	}
	threads := min(max(n/(blocksPerSM*d.config.SMs), 1), MaxThreadsPerBlock)
	if threads > WarpSize {
		threads -= threads % WarpSize
	}
	return Shape{Grid: Dim{X: (n-1)/threads + 1}, Block: Dim{X: threads}}
}
