package schur

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// An update is the similarity by U that has been applied to the window [lo, hi) of T, and is
// owed to the rows above it, the columns after it, and Z. The other workers
// apply it while the leader is busy in the next window.
type update struct {
	lo, hi       int
	ut, room     matrix
	spans        []span // of the rows of ut
	above, after span   // what is still owed inside the active block
	active       span
}

// inWindow calls work, which transforms the window [lo, hi) and gathers that in an update
// that starts as the identity, or else returns false. Meanwhile the last update is finished.
func (s *iteration) inWindow(c *call.Call, lo, hi int, work func(*call.Call, *update) bool) {
	s.catchUp(c, lo, hi)
	u := &s.spare
	*u = update{lo, hi, u.room.Sub(0, 0, hi-lo, hi-lo), u.room, u.spans[:hi-lo], span{s.lo, lo}, span{hi, s.hi}, span{s.lo, s.hi}}
	owed, changed := s.owed(), false
	c.Overlap(func() {
		for i := range u.spans {
			clear(u.ut.Row(i))
			u.ut.Set(i, i, 1)
			u.spans[i] = span{i, i + 1}
		}
		serial := c.Serial()
		changed = work(&serial, u)
		c.Fail(serial.Err())
	}, len(owed), func(c *call.Call, i int) { s.last.apply(c, owed[i]) })
	if !changed {
		u.lo, u.hi = 0, 0
	}
	s.last, s.spare = s.spare, s.last
}

// catchUp applies the last update to the square [lo, hi) on the diagonal.
func (s *iteration) catchUp(c *call.Call, lo, hi int) {
	u := &s.last
	if u.lo == u.hi || hi <= u.lo || lo >= u.hi {
		return
	}
	if lo = max(lo, u.above.lo); lo < u.above.hi {
		u.apply(c, s.above(span{lo, u.above.hi}))
		u.above.hi = lo
	}
	if hi = min(hi, u.after.hi); hi > u.after.lo {
		u.apply(c, s.after(span{u.after.lo, hi}))
		u.after.lo = hi
	}
}

// above and after return parts of T that the last update multiplies by Uᵀ from the left.
func (s *iteration) above(rows span) matrix {
	return s.T.RowRange(rows.lo, rows.hi).ColRange(s.last.lo, s.last.hi).T()
}

func (s *iteration) after(columns span) matrix {
	return s.T.RowRange(s.last.lo, s.last.hi).ColRange(columns.lo, columns.hi)
}

// owed returns the tiles that the last update has yet to reach. Those of the active block
// are the same whatever else is wanted, and so are the bits of the eigenvalues.
func (s *iteration) owed() (tiles []matrix) {
	const width = 128
	u := &s.last
	if u.lo == u.hi {
		return nil
	}
	add := func(x matrix) {
		for lo := 0; lo < x.Cols; lo += width {
			tiles = append(tiles, x.ColRange(lo, min(lo+width, x.Cols)))
		}
	}
	if !s.Zt.Empty() {
		add(s.Zt.RowRange(u.lo, u.hi))
	}
	if s.whole {
		add(s.above(span{0, u.active.lo}))
		add(s.after(span{u.active.hi, s.T.Cols}))
	}
	add(s.above(u.above))
	add(s.after(u.after))
	return tiles
}

// apply multiplies x by Uᵀ from the left, in strips of rows that skip most of its zeros.
func (u *update) apply(c *call.Call, x matrix) {
	old, loan := linalg.Temp[float64](c, x.Rows, x.Cols)
	defer loan.Return()
	linalg.Copy(c, old, x)
	result := x
	if !x.IsRowMajor() {
		turned, loan := linalg.Temp[float64](c, x.Rows, x.Cols)
		defer loan.Return()
		defer linalg.Copy(c, x, turned)
		result = turned
	}
	for lo := 0; lo < x.Rows; lo += micro.StripRows {
		hi, filled := min(lo+micro.StripRows, x.Rows), u.spans[lo]
		for _, s := range u.spans[lo:hi] {
			filled = span{min(filled.lo, s.lo), max(filled.hi, s.hi)}
		}
		micro.Strip(hi-lo, x.Cols, filled.hi-filled.lo, 1, u.ut.From(lo, filled.lo).Data, u.ut.RowStride, 1,
			old.From(filled.lo, 0).Data, old.RowStride, micro.TileCols[float64](), 0, result.From(lo, 0).Data, result.RowStride)
	}
}
