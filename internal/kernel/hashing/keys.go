package hashing

import (
	"hash/maphash"
	"math"
	"reflect"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// Keys is a column of keys. They are equal as by ==, so -0 equals +0, and a NaN equals nothing.
type Keys interface {
	Len() int
	// Width returns the size of code that suits the keys. It may read some of them.
	Width() int
	// Encode returns the codes of the rows [lo, hi), which are at most a Batch. It may build them in buffer.
	Encode(f *Format, buffer []byte, lo, hi int) []byte
}

// Digested is Keys whose codes may be digests.
type Digested interface {
	Keys
	// Confirm reports whether each of rows has the key of the same one of firsts.
	Confirm(rows, firsts []int) bool
	// Enumerate gives the keys of the rows [lo, hi) numbers in f, which then take the place
	// of digests. It is slow, but tells apart what no seed can, such as any(1) and any(uint(1)).
	Enumerate(f *Format, lo, hi int)
}

// A Format is what columns must share for their codes to be compared.
type Format struct {
	Width int
	// Digests, if it is not nil, gets a bit for each row whose code is a digest.
	Digests []atomic.Uint64

	seed     maphash.Seed
	numbers  any    // a map from keys, after Enumerate
	side     uint64 // keeps the NaNs of two columns apart
	digested atomic.Bool
}

// NewFormat returns a format with a new seed.
func NewFormat(width int) *Format { return &Format{Width: width, seed: maphash.MakeSeed()} }

// ForQueries returns the format for another column, to be looked up among the one that f encoded.
func (f *Format) ForQueries() *Format {
	return &Format{Width: f.Width, seed: f.seed, numbers: f.numbers, side: 1 << 63}
}

// HasDigests reports whether any code so far has been a digest.
func (f *Format) HasDigests() bool { return f.digested.Load() }

// inOrder has every place of a batch.
var inOrder = func() (places [Batch]int32) {
	for i := range places {
		places[i] = int32(i)
	}
	return places
}()

// noteDigests records that the rows at some rising places from lo have digests.
func (f *Format) noteDigests(lo int, places []int32) {
	if len(places) > 0 && !f.digested.Load() { // a store would take the line from the other workers
		f.digested.Store(true)
	}
	if f.Digests == nil {
		return
	}
	var ones uint64
	for i, place := range places {
		row := lo + int(place)
		if ones |= 1 << (row & 63); i+1 == len(places) || (lo+int(places[i+1]))>>6 != row>>6 {
			f.Digests[row>>6].Or(ones)
			ones = 0
		}
	}
}

// unique returns a NaN's bits that no other row has.
func (f *Format) unique(row int) uint64 { return 0x7FF8<<48 | f.side | uint64(row) }

func digest[K comparable](f *Format, key K) uint64 {
	if f.numbers != nil {
		return f.numbers.(map[K]uint64)[key]
	}
	return maphash.Comparable(f.seed, key)
}

func enumerate[K comparable](f *Format, key K) {
	if f.numbers == nil {
		f.numbers = map[K]uint64{}
	}
	if numbers := f.numbers.(map[K]uint64); key == key && numbers[key] == 0 {
		numbers[key] = uint64(len(numbers) + 1)
	}
}

// Of returns a slice as Keys.
func Of[K comparable](keys []K) Keys {
	switch t := reflect.TypeFor[K](); {
	case t.Kind() == reflect.String:
		return stringKeys{stringSlice(raw.Slice[string](keys))}
	case t.Kind() == reflect.Float32:
		return floatKeys[float32](raw.Slice[float32](keys))
	case t.Kind() == reflect.Float64:
		return floatKeys[float64](raw.Slice[float64](keys))
	case 0 < t.Size() && t.Size() <= MaxConcat/2 && equalsAsBytes(t):
		return plainKeys{raw.Slice[byte](keys), int(t.Size())}
	default:
		return otherKeys[K](keys)
	}
}

// equalsAsBytes reports whether t is made of integers and bools, with no padding.
func equalsAsBytes(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return equalsAsBytes(t.Elem())
	case reflect.Struct:
		var size uintptr
		for field := range t.Fields() {
			if size += field.Type.Size(); field.Name == "_" || !equalsAsBytes(field.Type) {
				return false
			}
		}
		return size == t.Size()
	default:
		return t.Kind() <= reflect.Uintptr
	}
}

// plainKeys are their own codes.
type plainKeys struct {
	bytes []byte
	width int
}

func (k plainKeys) Len() int   { return len(k.bytes) / k.width }
func (k plainKeys) Width() int { return k.width }

func (k plainKeys) Encode(_ *Format, _ []byte, lo, hi int) []byte {
	return k.bytes[lo*k.width : hi*k.width]
}

type floatKeys[F float32 | float64] []F

func (k floatKeys[F]) Len() int   { return len(k) }
func (k floatKeys[F]) Width() int { return 8 }

func (k floatKeys[F]) Encode(f *Format, buffer []byte, lo, hi int) []byte {
	codes := raw.Slice[uint64](buffer)[:hi-lo]
	for i, x := range k[lo:hi] {
		code := math.Float64bits(float64(x))
		if codes[i] = code & -uint64(kernel.Bit(code<<1 != 0)); x != x {
			codes[i] = f.unique(lo + i)
		}
	}
	return raw.Slice[byte](codes)
}

type otherKeys[K comparable] []K

func (k otherKeys[K]) Len() int   { return len(k) }
func (k otherKeys[K]) Width() int { return 16 }

func (k otherKeys[K]) Encode(f *Format, buffer []byte, lo, hi int) []byte {
	f.noteDigests(lo, inOrder[:hi-lo])
	codes := raw.Slice[Code16](buffer)[:hi-lo]
	for i, key := range k[lo:hi] {
		if key == key {
			codes[i] = Code16{a: digest(f, key)}
		} else {
			codes[i] = Code16{b: f.unique(lo + i)}
		}
	}
	return raw.Slice[byte](codes)
}

func (k otherKeys[K]) Confirm(rows, firsts []int) bool {
	for i, row := range rows {
		if row != firsts[i] && k[row] != k[firsts[i]] {
			return false
		}
	}
	return true
}

func (k otherKeys[K]) Enumerate(f *Format, lo, hi int) {
	for _, key := range k[lo:hi] {
		enumerate(f, key)
	}
}
