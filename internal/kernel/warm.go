package kernel

import (
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
)

// WarmLen is how many keys to Warm at a time.
const WarmLen = 128

// Warm brings the first bytes of keys into cache, if they are strings. These
// misses overlap, while those of a loop that branches on the bytes come one by one.
func Warm[K any](keys []K) {
	if reflect.TypeFor[K]().Kind() == reflect.String {
		firstBytes(raw.Slice[string](keys))
	}
}

//go:noinline
func firstBytes(keys []string) (sum byte) {
	for _, key := range keys {
		if key != "" {
			sum += key[0]
		}
	}
	return sum
}

// Touch brings xs into cache ahead of reads in random order, which would each wait on memory.
func Touch[T any](xs []T) { touchLines(raw.Slice[byte](xs)) }

// touchLines reads four streams, which draws more from memory than one.
//
//go:noinline
func touchLines(b []byte) (sum byte) {
	quarter := len(b) / 4
	for i := 0; i < quarter; i += CacheLine {
		sum += b[i] + b[i+quarter] + b[i+2*quarter] + b[i+3*quarter]
	}
	return sum
}
