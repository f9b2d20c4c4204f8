package plan

import "github.com/godpp/godpp/policy"

// transformAxes transforms arrays along each axis of shape. Their last axis, which it leaves alone,
// has the given width. If dst is not src, one axis at least is longer than 1.
func transformAxes[F Float](c caller, dst, src []F, shape []int, width int, d direction[F]) error {
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if height := shape[axis]; height > 1 {
			if err := transformColumns(c, matrices[F]{dst, src, height, width, d}); err != nil {
				return err
			}
			src, width = dst, width*height
		}
	}
	return nil
}

// matrices lie end to end, and their columns are to be transformed.
type matrices[F Float] struct {
	dst, src      []F
	height, width int
	direction     direction[F]
}

func (m matrices[F]) count() int { return len(m.dst) / (2 * m.height * m.width) }

// at returns where a column of one of the matrices starts.
func (m matrices[F]) at(matrix, column int) int { return 2 * (matrix*m.height*m.width + column) }

// tallestPanel is the height above which a panel is so far out of cache that gathering a column is faster.
const tallestPanel = 1 << 13

// transformColumns takes as many columns as it can in the widest panels, and the rest in narrower ones.
func transformColumns[F Float](c caller, m matrices[F]) error {
	if m.height > tallestPanel || !isSmooth(m.height) {
		pl, err := planFor[F](c, m.height, false)
		if err != nil {
			return err
		}
		return spread(c, m.count()*ceilDiv(m.width, gatheredColumns), min(m.width, gatheredColumns)*m.height, gatherStep[F]{m, pl})
	}
	done := 0
	for i, k := range kernelsOf[F]() {
		panels := (m.width - done) / k.Lanes
		if panels == 0 {
			continue
		}
		cols, found := lookUp(keyOf[F](i, m.height)).(*columns[F])
		if !found {
			cols = newColumns(k, m.height, true, true)
			keep(keyOf[F](i, m.height), cols)
		}
		s := panelStep[F]{m, cols, done, panels, min(cols.atOnce, panels)}
		if err := each(c, m.count()*ceilDiv(panels, s.atOnce), s.atOnce*k.Lanes*m.height, s); err != nil {
			return err
		}
		done += panels * k.Lanes
	}
	return nil
}

type panelStep[F Float] struct {
	matrices[F]
	columns                     *columns[F]
	firstColumn, panels, atOnce int
}

func (s panelStep[F]) do(c caller, lo, hi int) error {
	panels := policy.Borrow[F](c.Policy, s.atOnce*s.columns.stride)
	defer panels.Return()
	for i, perMatrix := lo, ceilDiv(s.panels, s.atOnce); i < hi; i++ {
		first := i % perMatrix * s.atOnce
		at, count := s.at(i/perMatrix, s.firstColumn+first*s.columns.kernels.Lanes), min(s.atOnce, s.panels-first)
		s.columns.load(panels.Data, count, s.src[at:], 2*s.width, s.direction)
		s.columns.finish(s.dst[at:], 2*s.width, panels.Data, count, 1, s.direction)
	}
	return nil
}

// gatheredColumns is how many columns are copied out at a time, to use the whole of each cache line.
const gatheredColumns = 8

type gatherStep[F Float] struct {
	matrices[F]
	plan plan[F]
}

func (s gatherStep[F]) do(c caller, lo, hi int) error {
	loan := policy.Borrow[F](c.Policy, 2*s.height*min(s.width, gatheredColumns))
	defer loan.Return()
	for i, perMatrix := lo, ceilDiv(s.width, gatheredColumns); i < hi; i++ {
		first := i % perMatrix * gatheredColumns
		at, count := s.at(i/perMatrix, first), min(gatheredColumns, s.width-first)
		gathered := loan.Data[:2*s.height*count]
		if err := each(c, s.height, count, strided[F]{gathered, s.src[at:], count, 1, s.height, s.width, 1}); err != nil {
			return err
		}
		if err := transformRows(c, s.plan, gathered, gathered, count, s.direction); err != nil {
			return err
		}
		if err := each(c, s.height, count, strided[F]{s.dst[at:], gathered, count, s.width, 1, 1, s.height}); err != nil {
			return err
		}
	}
	return nil
}

// strided copies rows of complex numbers between two layouts.
type strided[F Float] struct {
	dst, src                                    []F
	width, dstRow, dstColumn, srcRow, srcColumn int
}

func (s strided[F]) do(_ caller, lo, hi int) error {
	for i := lo; i < hi; i++ {
		for j := range s.width {
			*(*[2]F)(s.dst[2*(i*s.dstRow+j*s.dstColumn):]) = [2]F(s.src[2*(i*s.srcRow+j*s.srcColumn):])
		}
	}
	return nil
}
