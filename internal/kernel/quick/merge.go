package quick

import "github.com/godpp/godpp/internal/base/raw"

// MergeStep is how many keys MergeLeading takes at a time.
const MergeStep = 16

// MergeLeading merges the first fromA keys of a and fromB of b into dst, which leaves less
// than MergeStep in one of them. All but the last MergeStep written are in their final
// places. It takes none of a short input, or of keys that are not integers that it Handles.
func MergeLeading[K any](dst, a, b []K) (fromA, fromB int) {
	switch {
	case len(a) < 2*MergeStep || len(b) < MergeStep || !Handles[K]():
		return 0, 0
	case raw.SizeOf[K]() == 4:
		return mergeLeading[int32](dst, a, b)
	default:
		return mergeLeading[int64](dst, a, b)
	}
}

func mergeLeading[W Word, K any](dst, a, b []K) (fromA, fromB int) {
	s := New[W, K](false)
	if s.float {
		return 0, 0
	}
	return s.merge(raw.Slice[W](dst[:len(a)+len(b)]), raw.Slice[W](a), raw.Slice[W](b), s.flip)
}
