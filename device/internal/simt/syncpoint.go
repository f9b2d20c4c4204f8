package simt

import "github.com/godpp/godpp/device/internal/grid"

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
	opShuffleAcross
	opMatch
	opWarpCollective
	opLock
	opFlag
	opYield
)

func (op operation) String() string {
	return [...]string{
		"Thread.Sync", "Thread.SyncCount", "a block collective", "Thread.SyncGrid",
		"Lanes.Sync", "a vote", "a shuffle", "a shuffle across tiles", "a match", "a warp collective",
		"Mutex.Lock", "Flag.Wait", "Thread.Yield",
	}[op]
}

// A syncPoint is what threads must agree on to complete an operation together.
// Threads that differ in any field wait apart.
type syncPoint struct {
	op       operation
	exchange uint16 // the index of the type of their values
	mask     uint32 // of a warp operation
}

// An exchange holds the values that threads pass to an operation, and then its results.
type exchange[T any] struct {
	slots []T // by thread ID, filled up to whole warps
	spare []T // room for a copy, or for the slots of only some threads
}

func exchangeOf[T any](s *blockScheduler) (e *exchange[T], index uint16) {
	for i, candidate := range s.exchanges {
		if e, ok := candidate.(*exchange[T]); ok {
			return e, uint16(i)
		}
	}
	n := (s.size + grid.WarpSize - 1) &^ (grid.WarpSize - 1)
	e = &exchange[T]{slots: make([]T, n), spare: make([]T, n)}
	s.exchanges = append(s.exchanges, e)
	return e, uint16(len(s.exchanges) - 1)
}
