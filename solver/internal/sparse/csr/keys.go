package csr

import (
	"math/bits"

	"github.com/godpp/godpp/policy"
)

// ColumnBits is the number of low bits of a position's key that hold its column. The row is above them.
func ColumnBits(cols int) int { return bits.Len(uint(cols)) }

// FromKeys returns the pattern with the given keys, which rise strictly. The job has an element for each.
func FromKeys(p policy.Policy, job policy.Job, rows, cols int, keys []uint64) (Pattern, error) {
	a := Pattern{Rows: rows, Cols: cols, Ptr: make([]int, rows+1), Idx: make([]int32, len(keys))}
	shift := ColumnBits(cols)
	err := p.Run(job, func(t policy.Tile) {
		for k := t.Lo; k < t.Hi; k++ {
			a.Idx[k] = int32(keys[k] & (1<<shift - 1))
			nextRow := rows
			if k+1 < len(keys) {
				nextRow = int(keys[k+1] >> shift)
			}
			for row := int(keys[k] >> shift); row < nextRow; row++ {
				a.Ptr[row+1] = k + 1
			}
		}
	})
	return a, err
}
