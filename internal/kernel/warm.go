package kernel

import (
	"reflect"

	"github.com/godpp/godpp/internal/raw"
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
