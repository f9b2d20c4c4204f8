package report

import (
	"fmt"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/rows"
)

const (
	overviewFile = "performance.svg"
	sweepFile    = "performance-sweep.svg"
)

// The charts have no background, and these colours stand out from both white and black.
var (
	ink    = color.NRGBA{0x76, 0x7e, 0x89, 0xff}
	faint  = color.NRGBA{0x76, 0x7e, 0x89, 0x40}
	blue   = color.NRGBA{0x2f, 0x81, 0xe0, 0xff}
	orange = color.NRGBA{0xd9, 0x6a, 0x1b, 0xff}
)

// Charts returns the SVG files that the lines have data for, by name.
func Charts(lines []Line) (map[string]string, error) {
	charts := map[string]string{}
	for _, c := range []struct {
		file  string
		lines []Line
		draw  func([]Line) (*vgsvg.Canvas, error)
	}{{overviewFile, inOverview(lines), overview}, {sweepFile, inSection(lines, rows.Sweep), sweep}} {
		if len(c.lines) == 0 {
			continue
		}
		canvas, err := c.draw(c.lines)
		if err != nil {
			return nil, err
		}
		var svg strings.Builder
		if _, err := canvas.WriteTo(&svg); err != nil {
			return nil, err
		}
		charts[c.file] = fontFamily.ReplaceAllString(svg.String(), "font-family:Liberation Sans,Arial,Helvetica,sans-serif")
	}
	return charts, nil
}

// fontFamily finds where gonum/plot names its own font, which few readers have.
var fontFamily = regexp.MustCompile(`font-family:[^;"]*`)

func inOverview(lines []Line) []Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l Line) bool {
		_, found := l.speed("")
		return l.Label == "" || !found
	})
}

func lettering(size vg.Length) text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

func newPlot(title string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.Title.Padding = title, 6
	restyle := func(s *text.Style, size vg.Length) { s.Color, s.Font = ink, lettering(size).Font }
	restyle(&p.Title.TextStyle, 12)
	restyle(&p.Legend.TextStyle, 10)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		restyle(&axis.Label.TextStyle, 10)
		restyle(&axis.Tick.Label, 10)
		axis.Color, axis.Tick.Color, axis.Label.Padding = ink, ink, 5
	}
	return p
}

func grid() *plotter.Grid {
	g := plotter.NewGrid()
	g.Vertical.Color, g.Horizontal.Color = faint, faint
	return g
}

// speedBars draws a bar for each line, from the first at the top, out of the line of equal speed.
type speedBars []Line

func (bars speedBars) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	label := lettering(10)
	label.YAlign = text.YCenter
	for i, l := range bars {
		speed, _ := l.speed("")
		peer, _ := l.timing("")
		shade, middle := blue, float64(-i)
		if l.lost() {
			shade = orange
		}
		from, to, top, bottom := x(1), x(max(speed, p.X.Min)), y(middle+0.34), y(middle-0.34)
		c.FillPolygon(shade, []vg.Point{{X: from, Y: bottom}, {X: to, Y: bottom}, {X: to, Y: top}, {X: from, Y: top}})
		c.FillText(label, vg.Point{X: max(from, to) + 5, Y: y(middle) + 1.5}, fmt.Sprintf("%.2f× %s", speed, peer.Name))
	}
	c.StrokeLine2(draw.LineStyle{Color: ink, Width: 1}, x(1), c.Min.Y, x(1), c.Max.Y)
}

func overview(lines []Line) (*vgsvg.Canvas, error) {
	p := newPlot("godpp's speed over the fastest peer's; right of the line is faster")
	p.X.Label.Text = "Arrays of 2²⁵ elements. " + strings.Join(distinct(lines, func(l Line) string { return l.Hardware }), "; ")
	p.X.Scale, p.X.Min, p.X.Max = plot.LogScale{}, 0.5, 2
	p.Y.Min, p.Y.Max, p.Y.Width, p.Y.Tick.Length = 0.4-float64(len(lines)), 0.6, 0, 0
	var names, doublings plot.ConstantTicks
	for i, l := range lines {
		speed, _ := l.speed("")
		p.X.Min, p.X.Max = min(p.X.Min, max(speed, 0.01)), max(p.X.Max, speed)
		names = append(names, plot.Tick{Value: float64(-i), Label: l.Label})
	}
	p.X.Max *= math.Pow(p.X.Max/p.X.Min, 0.33) // room for the longest bar's label
	for v := 1.0 / 64; v <= p.X.Max; v *= 2 {
		doublings = append(doublings, plot.Tick{Value: v, Label: fmt.Sprintf("%g×", v)})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = doublings, names
	p.Add(speedBars(lines))

	canvas := vgsvg.New(560, vg.Length(70+18*len(lines)))
	p.Draw(draw.Crop(draw.New(canvas), 6, -6, 6, -6))
	return canvas, nil
}

func sweep(lines []Line) (*vgsvg.Canvas, error) {
	const columns = 3
	works := distinct(lines, workOf)
	tiles := draw.Tiles{Cols: columns, Rows: (len(works) + columns - 1) / columns, PadX: 14, PadY: 14, PadLeft: 6, PadRight: 6, PadTop: 6, PadBottom: 6}
	canvas := vgsvg.New(columns*240, vg.Length(190*tiles.Rows))
	for k, work := range works {
		p, err := sweepPanel(slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Work != work }))
		if err != nil {
			return nil, err
		}
		p.Draw(tiles.At(draw.New(canvas), k%columns, k/columns))
	}
	return canvas, nil
}

var peerStyles = []draw.LineStyle{{Color: orange, Width: 1.5, Dashes: []vg.Length{4, 2}}, {Color: ink, Width: 1.5, Dashes: []vg.Length{1.5, 1.5}}}

func sweepPanel(lines []Line) (*plot.Plot, error) {
	p := newPlot(lines[0].Work)
	p.Add(grid())
	var names []string
	curves := map[string]plotter.XYs{}
	for _, l := range lines {
		for _, t := range l.Timings {
			if curves[t.Name] == nil {
				names = append(names, t.Name)
			}
			curves[t.Name] = append(curves[t.Name], plotter.XY{X: math.Log2(float64(l.N)), Y: perElement(l, t)})
		}
	}
	for k, name := range names {
		curve, err := plotter.NewLine(curves[name])
		if err != nil {
			return nil, err
		}
		curve.Color, curve.Width = blue, 2
		if name == contest.Par {
			name = "godpp"
		} else {
			curve.LineStyle = peerStyles[(len(names)-1-k)%len(peerStyles)]
		}
		p.Add(curve)
		p.Legend.Add(name+"    ", curve) // the reader's font may be wider
	}
	p.Legend.Top, p.Legend.Padding = true, 2
	p.X.Min, p.X.Max = 8, 28
	p.X.Tick.Marker = plot.ConstantTicks{{Value: 8, Label: "2⁸"}, {Value: 12, Label: "2¹²"}, {Value: 16, Label: "2¹⁶"}, {Value: 20, Label: "2²⁰"}, {Value: 24, Label: "2²⁴"}, {Value: 28, Label: "2²⁸"}}
	p.Y.Label.Text = "ns per element"
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(roundTicks)
	p.Y.Min, p.Y.Max = p.Y.Min/1.6, 1.6*p.Y.Max*math.Pow(p.Y.Max/p.Y.Min, 0.25) // room for the legend
	return p, nil
}

// roundTicks marks the powers of ten, and 2 and 5 times them where there is room.
func roundTicks(lo, hi float64) (ticks []plot.Tick) {
	digits := []float64{1, 2, 5}
	if hi/lo > 300 {
		digits = digits[:1]
	}
	for power := int(math.Floor(math.Log10(lo))); math.Pow10(power) <= hi; power++ {
		for _, digit := range digits {
			if v := digit * math.Pow10(power); lo <= v && v <= hi {
				ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprintf("%.3g", v)})
			}
		}
	}
	return ticks
}
