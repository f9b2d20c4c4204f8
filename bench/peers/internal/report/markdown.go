package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/rows"
)

type page struct{ strings.Builder }

func (p *page) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func (p *page) row(cells ...string) { p.printf("| %s |\n", strings.Join(cells, " | ")) }

func (p *page) header(cells ...string) {
	p.printf("\n")
	p.row(cells...)
	p.printf("%s|\n", strings.Repeat("|---", len(cells)))
}

func boldIf(bad bool, text string) string {
	if bad {
		return "**" + text + "**"
	}
	return text
}

// inSection returns the lines of one section.
func inSection(lines []Line, s rows.Section) []Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Section != s })
}

// distinct returns the values that f gives, but for "", in the order of their first lines.
func distinct(lines []Line, f func(Line) string) (values []string) {
	for _, l := range lines {
		if v := f(l); v != "" && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// Markdown returns the report. It refers to the files of [Charts] as its neighbours.
func Markdown(lines []Line) string {
	p := &page{}
	p.summary(lines)
	for _, name := range distinct(lines, func(l Line) string { return string(l.Section) }) {
		p.printf("\n## %s\n", name)
		switch section := inSection(lines, rows.Section(name)); rows.Section(name) {
		case rows.Sweep:
			p.sweep(section)
		case rows.Serial:
			p.serial(section)
		default:
			p.contests(section)
		}
	}
	p.conditions(lines)
	return p.String()
}

func (p *page) summary(lines []Line) {
	if len(inOverview(lines)) > 0 {
		p.printf("\n![The speed of godpp over that of the fastest peer, for the main algorithms](%s)\n", overviewFile)
	}
	var contests, lost, aimed, short int
	for _, l := range lines {
		if _, found := l.timing(""); !found || l.Section == rows.Sweep {
			continue
		}
		contests++
		if l.lost() {
			lost++
		}
		_, missed := l.aims()
		aimed, short = aimed+len(l.Aims), short+missed
	}
	if contests > 0 {
		p.printf("\n`Par` is slower than the fastest peer in **%d of %d** rows, and falls short of **%d of %d** aims.\n", lost, contests, short, aimed)
	}
}

func (p *page) contests(lines []Line) {
	p.header("work", "`Par`", "fastest peer", "speed", "aim", "`Device` / `Par`")
	for _, l := range lines {
		par, _ := l.timing(contest.Par)
		peerCell, speedCell := "none", ""
		if peer, found := l.timing(""); found {
			speed, _ := l.speed("")
			peerCell, speedCell = peer.Name+" "+withSpread(peer), fmt.Sprintf("%.2f×", speed)
		}
		if l.lost() {
			speedCell = "**" + speedCell + ", slower**"
		}
		if fill, found := l.fill(); found {
			speedCell += fmt.Sprintf("; fill %.2f×", fill)
		}
		if len(l.Missing) > 0 {
			peerCell += "; **missing:** " + strings.Join(l.Missing, ", ")
		}
		aims, _ := l.aims()
		device, _ := l.speed(contest.Device)
		p.row(l.Name(), withSpread(par), peerCell, speedCell, aims, boldIf(device > deviceAim, fmt.Sprintf("%.2f", device)))
	}
	p.otherPeers(lines)
}

// otherPeers folds away the times that the main table leaves out.
func (p *page) otherPeers(lines []Line) {
	var table page
	for _, l := range lines {
		fastest, _ := l.timing("")
		var cells []string
		for _, t := range l.Timings {
			if t.Role != contest.Library && t.Name != fastest.Name {
				cells = append(cells, t.Name+" "+withSpread(t))
			}
		}
		if len(cells) > 0 {
			table.row(l.Name(), strings.Join(cells, ", "))
		}
	}
	if table.Len() > 0 {
		p.printf("\n<details><summary>The other peers</summary>\n")
		p.header("work", "times")
		p.printf("%s\n</details>\n", table.String())
	}
}

func workOf(l Line) string { return l.Work }

// sweep tabulates Par's times, and marks each that is a cliff.
func (p *page) sweep(lines []Line) {
	const cliff = 1.5
	p.printf("\n![Nanoseconds per element against the number of elements](%s)\n", sweepFile)
	p.printf("\nNanoseconds per element under `Par`. A bold figure is over %g times the one above it.\n", cliff)
	works := distinct(lines, workOf)
	p.header(append([]string{"n"}, works...)...)
	byLength := slices.SortedStableFunc(slices.Values(lines), func(a, b Line) int { return a.N - b.N })
	above := map[string]float64{}
	for _, size := range distinct(byLength, func(l Line) string { return l.Size }) {
		cells := make([]string, len(works))
		for _, l := range lines {
			if par, _ := l.timing(contest.Par); l.Size == size {
				each := perElement(l, par)
				cells[slices.Index(works, l.Work)] = boldIf(above[l.Work] > 0 && each > cliff*above[l.Work], threeDigits(each))
				above[l.Work] = each
			}
		}
		p.row(append([]string{size}, cells...)...)
	}
}

func (p *page) serial(lines []Line) {
	p.printf("\nThe aim is a serial share under %g%%.\n", 100*serialAim)
	p.header("work", "`Device`", "serial", "one SM")
	for _, l := range lines {
		s := l.Share
		p.row(l.Work+"/"+l.Size, duration(s.Seconds), boldIf(s.Serial >= serialAim, fmt.Sprintf("%.2f%%", 100*s.Serial)), fmt.Sprintf("%.1f%%", 100*s.Alone))
	}
}

// conditions lists every value that the lines have for each, so a report from unlike runs shows it.
func (p *page) conditions(lines []Line) {
	p.printf("\n## Command, hardware and versions\n")
	p.header("what", "which")
	list := func(name string, f func(Line) string) { p.row(name, strings.Join(distinct(lines, f), "<br>")) }
	list("command", func(l Line) string { return "`" + l.Command + "`" })
	list("hardware", func(l Line) string { return l.Hardware })
	software := map[string]string{}
	for _, l := range lines {
		maps.Copy(software, l.Versions)
	}
	for _, name := range slices.Sorted(maps.Keys(software)) {
		list(name, func(l Line) string { return l.Versions[name] })
	}
}
