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
	cached, hits := d.cache.counts()
	p := &d.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	c := Counters{
		LaunchesByName: make(map[string]int64, len(p.launches)),
		BlocksPerSM:    make([]int64, len(p.sms)),
		MemoryInUse:    d.memory.Used(),
		MemoryCached:   cached,
		CacheHits:      hits,
		BytesCopied:    d.bytesCopied.Load(),
		PeerBytes:      d.peerBytes.Load(),
	}
	for name, count := range p.launches {
		if n := count.Load(); n > 0 {
			c.LaunchesByName[name] = n
			c.Launches += n
		}
	}
	for i := range p.sms {
		c.BlocksPerSM[i] = p.sms[i].blocks.Load()
	}
	return c
}
