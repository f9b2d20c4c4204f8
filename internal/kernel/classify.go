package kernel

import "github.com/godpp/godpp/internal/base/raw"

// Classify is the assembly behind radix.Splitter.Classify, which has the
// portable twin and explains the arguments. cells has one entry to spare. It
// returns how many keys it has done, which is none for a type without assembly.
func Classify[K any](ids []uint16, keys []K, cells []uint32, flip, least, greatest, cellShift, lastBucket uint64) int {
	r := routinesOf[K](false)
	if r == nil {
		return 0
	}
	n, sign := wholeVectors[K](len(keys)), uint64(1)<<(8*raw.SizeOf[K]()-1)
	r.classify(ids[:n], keys[:n], cells, flip^sign, least^sign, greatest^sign, cellShift, lastBucket)
	return n
}
