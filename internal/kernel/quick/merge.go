package quick

import "github.com/godpp/godpp/internal/base/raw"

// mergeBytes is how much the vector merge writes at a time.
const mergeBytes = 128

// MergeLeading writes the start of the merge of the sorted a and b to dst, and returns how many keys
// of each that took. It takes none of a short input, or of keys that are not integers that it Handles.
// With stream, it writes past the cache if dst is aligned for that.
func MergeLeading[K any](dst, a, b []K, stream bool) (fromA, fromB int) {
	switch {
	case min(len(a), len(b))*raw.SizeOf[K]() < mergeBytes || !Handles[K]():
		return 0, 0
	case raw.SizeOf[K]() == 4:
		return mergeLeading[int32](dst, a, b, stream)
	default:
		return mergeLeading[int64](dst, a, b, stream)
	}
}

func mergeLeading[W Word, K any](dst, a, b []K, stream bool) (fromA, fromB int) {
	s := New[W, K](false)
	if s.float {
		return 0, 0
	}
	stream = stream && raw.Address(dst)%64 == 0
	return s.merge(raw.Slice[W](dst[:len(a)+len(b)]), raw.Slice[W](a), raw.Slice[W](b), s.flip, stream)
}
