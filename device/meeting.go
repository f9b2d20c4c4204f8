package device

// An operation is something for which a thread can wait.
type operation uint8

const (
	opSync operation = iota
	opSyncCount
	opBlockCollective
	opSyncGrid
	opSyncWarp
	opVote
	opShuffle
	opMatch
	opWarpCollective
	opLock
	opFlag
	opYield
)

func (op operation) String() string {
	return [...]string{
		"Thread.Sync", "Thread.SyncCount", "a block collective", "Thread.SyncGrid",
		"Lanes.Sync", "a vote", "a shuffle", "a match", "a warp collective",
		"Mutex.Lock", "Flag.Wait", "Thread.Yield",
	}[op]
}

// A meeting is what threads must agree on to complete an operation together.
type meeting struct {
	op    operation
	store uint16 // the index of the type of their values
	mask  uint32 // of a warp operation
}

// A store holds the values that threads bring to a meeting and take from it.
type store[T any] struct {
	slots  []T // by thread ID, filled up to whole warps
	packed []T // room for a copy, or for the slots of only some threads
}

func storeOf[T any](c *crew) (s *store[T], index uint16) {
	for i, candidate := range c.stores {
		if s, ok := candidate.(*store[T]); ok {
			return s, uint16(i)
		}
	}
	n := (c.size + WarpSize - 1) &^ (WarpSize - 1)
	s = &store[T]{slots: make([]T, n), packed: make([]T, n)}
	c.stores = append(c.stores, s)
	return s, uint16(len(c.stores) - 1)
}
