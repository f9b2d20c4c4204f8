package grouping

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/op"
)

// An idColumn is the output of Number. Through it the rest of the package is compiled once for all types of id.
type idColumn interface {
	// fit refuses more groups than the type can number.
	fit(fn string, groups int) error
	// direct returns the ids as int32, or nil if they have another size.
	direct() []int32
	store(lo int, ids []int32)
	storeInts(lo int, ids []int)
	// renumber replaces each id of the rows [lo, hi) by to[id].
	renumber(lo, hi int, to []int32)
	// lookUp sets dst to byGroup[id] for the given rows.
	lookUp(dst, rows, byGroup []int)
}

type idSlice[I op.Integer] []I

func (s idSlice[I]) fit(fn string, groups int) error {
	return check.Fits[I](fn, "ids", max(groups-1, 0))
}

func (s idSlice[I]) direct() []int32 {
	if raw.SizeOf[I]() != 4 {
		return nil
	}
	return raw.Slice[int32](s)
}

func (s idSlice[I]) store(lo int, ids []int32)   { Convert(s[lo:], ids) }
func (s idSlice[I]) storeInts(lo int, ids []int) { Convert(s[lo:], ids) }

func (s idSlice[I]) renumber(lo, hi int, to []int32) {
	ids := s[lo:hi]
	for i, id := range ids {
		ids[i] = I(to[id])
	}
}

func (s idSlice[I]) lookUp(dst, rows, byGroup []int) {
	for i, row := range rows {
		dst[i] = byGroup[s[row]]
	}
}

// Convert sets the front of dst to src.
func Convert[To, From op.Real](dst []To, src []From) {
	dst = dst[:len(src)]
	i := 0
	for ; i+4 <= len(src); i += 4 {
		to, from := (*[4]To)(dst[i:i+4]), (*[4]From)(src[i:i+4])
		to[0], to[1], to[2], to[3] = To(from[0]), To(from[1]), To(from[2]), To(from[3])
	}
	for ; i < len(src); i++ {
		dst[i] = To(src[i])
	}
}
