package device

import "github.com/klauspost/cpuid/v2"

// Properties describes a device and the processor under it.
type Properties struct {
	Name                 string // of the host's processor; empty if unknown
	SMs                  int
	WarpSize             int
	MaxThreadsPerBlock   int
	SharedMemoryPerBlock int   // bytes
	MemoryLimit          int64 // bytes

	// Cache sizes in bytes, or 0 where the processor does not tell.
	CacheLine, L1DataCache, L2Cache, L3Cache int
	// InstructionSets lists the processor's features, such as "AVX2".
	InstructionSets []string

	_ struct{}
}

// Properties returns the device's properties.
func (d *Device) Properties() Properties {
	cpu := &cpuid.CPU
	return Properties{
		Name:                 cpu.BrandName,
		SMs:                  d.config.SMs,
		WarpSize:             WarpSize,
		MaxThreadsPerBlock:   MaxThreadsPerBlock,
		SharedMemoryPerBlock: d.config.SharedMemoryPerBlock,
		MemoryLimit:          d.config.MemoryLimit,
		CacheLine:            max(cpu.CacheLine, 0),
		L1DataCache:          max(cpu.Cache.L1D, 0),
		L2Cache:              max(cpu.Cache.L2, 0),
		L3Cache:              max(cpu.Cache.L3, 0),
		InstructionSets:      cpu.FeatureSet(),
	}
}

// Counters is what a device has done since it was made.
type Counters struct {
	Launches       int64
	LaunchesByName map[string]int64 // an algorithm's launches have its name, such as "scan.Inclusive"
	BlocksPerSM    []int64

	MemoryInUse  int64 // bytes in buffers, in the cache and in managed pages
	MemoryCached int64 // bytes that wait for [AllocCached] to reuse them
	CacheHits    int64 // calls of AllocCached that reused memory
	BytesCopied  int64 // by copies in streams and graphs, and by [CopyPeer]
	PeerBytes    int64 // of those, the bytes that came from another device

	_ struct{}
}

// Counters returns a snapshot of the device's counters.
func (d *Device) Counters() Counters {
	c := Counters{MemoryInUse: d.memory.Used(), BytesCopied: d.bytesCopied.Load(), PeerBytes: d.peerBytes.Load()}
	c.MemoryCached, c.CacheHits = d.cache.counts()
	c.LaunchesByName, c.BlocksPerSM = d.core.Pool.Counts()
	for _, n := range c.LaunchesByName {
		c.Launches += n
	}
	return c
}
