package ordering

import "math/bits"

// A Plan is the steps that sort rows. Each step orders only the rows that all before it left tied.
type Plan struct {
	Steps   []Step
	RowBits int // of a word
}

// A Step sorts by one field of text, or if that is nil by the words that [Plan.Pack] makes.
type Step struct {
	Text   *Field
	pieces []piece
	used   int // bits of a word
}

// A piece is some bits of each rank's distance from the rank that comes first.
type piece struct {
	field        *Field
	origin       uint64
	shift, width int // in the distance
}

// NewPlan returns a plan with no steps for n rows.
func NewPlan(n int) Plan { return Plan{RowBits: bits.Len(uint(max(n-1, 0)))} }

// Rows returns the rows of words.
func (p *Plan) Rows(words []uint64) Rows { return Rows{Words: words, Mask: 1<<p.RowBits - 1} }

// AddText appends a field of text.
func (p *Plan) AddText(f *Field) { p.Steps = append(p.Steps, Step{Text: f}) }

// AddRanks appends a field whose ranks are from least to greatest. It takes only the bits that this range needs.
func (p *Plan) AddRanks(f *Field, least, greatest uint64) {
	origin, room := least, 64-p.RowBits
	if f.Descending {
		origin = greatest
	}
	for left := bits.Len64(greatest - least); left > 0; {
		if last := len(p.Steps) - 1; last < 0 || p.Steps[last].Text != nil || p.Steps[last].used == room {
			p.Steps = append(p.Steps, Step{})
		}
		s := &p.Steps[len(p.Steps)-1]
		width := min(left, room-s.used)
		left, s.used = left-width, s.used+width
		s.pieces = append(s.pieces, piece{f, origin, left, width})
	}
}

// Pack replaces all but the row number of each word by the bits of a step. rows lists
// the same rows as words do. It overwrites spare, which is at least twice as long.
func (p *Plan) Pack(words, spare []uint64, step int, rows Rows) {
	ranks, spare := spare[:len(words)], spare[len(words):2*len(words)]
	s := &p.Steps[step]
	place := p.RowBits + s.used
	for _, pc := range s.pieces {
		pc.field.Ranks(ranks, spare, rows)
		if valid := pc.field.Valid; valid.Bytes != nil {
			for i := range ranks {
				if !valid.At(rows.At(i)) {
					ranks[i] = pc.origin
				}
			}
		}
		var flip uint64
		if pc.field.Descending {
			flip = ^flip
		}
		kept := ^uint64(0)
		if place == p.RowBits+s.used {
			kept = 1<<p.RowBits - 1
		}
		place -= pc.width
		origin, shift, mask := pc.origin^flip, pc.shift, uint64(1)<<pc.width-1
		for i, rank := range ranks {
			words[i] = words[i]&kept | (rank^flip-origin)>>(shift&63)&mask<<(place&63)
		}
	}
}
