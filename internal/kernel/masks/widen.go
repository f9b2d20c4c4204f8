package masks

import "slices"

// Lanes is the number of copies of a group that Widen deals its rows out to.
const Lanes = 4

// Widen sets dst[i] to ids[i] if bit i of aligned is one, and otherwise to spare, and adds i%Lanes times pitch. dst may be ids.
// It returns one more than the greatest id that has a one, or 0 if none has.
func Widen[U uint8 | uint16 | uint32](dst []int32, ids []U, aligned []byte, spare, pitch int32) (end uint64) {
	done, greatest := widenVectors(dst[:len(ids)], ids, aligned, spare, pitch)
	if slices.ContainsFunc(aligned[:done/8], func(eight byte) bool { return eight != 0 }) {
		end = uint64(greatest) + 1
	}
	for i := done; i < len(ids); i++ {
		id, keep := ids[i], -uint64(aligned[i/8]>>(i%8)&1)
		dst[i], end = (int32(id)&int32(keep)|spare&^int32(keep))+int32(i%Lanes)*pitch, max(end, (uint64(id)+1)&keep)
	}
	return end
}
