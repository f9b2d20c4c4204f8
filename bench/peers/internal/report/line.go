package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/rows"
)

// A Line is a row that has been measured.
type Line struct {
	rows.Row
	Record
}

const (
	deviceAim = 1.10 // Device's time over Par's
	serialAim = 0.02
)

// timing returns the named contestant's, or for no name the fastest peer's.
func (l Line) timing(name string) (best contest.Timing, found bool) {
	for _, t := range l.Timings {
		if t.Name == name || name == "" && t.Role == contest.Peer && (!found || t.Median() < best.Median()) {
			best, found = t, true
		}
	}
	return best, found
}

// speed returns the time of a contestant, chosen as by timing, over that of Par, rounded as it is printed.
func (l Line) speed(against string) (ratio float64, found bool) {
	par, _ := l.timing(contest.Par)
	other, found := l.timing(against)
	if !found {
		return 0, false
	}
	return rounded(other.Median() / par.Median()), true
}

// fill returns the entries in godpp's sparse factor over those in the peer's.
func (l Line) fill() (ratio float64, found bool) {
	peer, _ := l.timing("")
	theirs := l.Entries[peer.Name]
	return float64(l.Entries[contest.Par]) / float64(theirs), theirs > 0
}

func rounded(ratio float64) float64 { return math.Round(100*ratio) / 100 }

func (l Line) lost() bool {
	speed, found := l.speed("")
	return found && speed < 1
}

// aims describes the row's aims, and counts those that were measured and missed.
func (l Line) aims() (text string, short int) {
	var parts []string
	for _, aim := range l.Aims {
		speed, found := l.speed(aim.Against)
		part := fmt.Sprintf("%g×", rounded(aim.Speed))
		if aim.Against != "" {
			part += " " + aim.Against
		}
		switch {
		case !found:
			part += ": not measured"
		case speed < rounded(aim.Speed):
			part += fmt.Sprintf(": **short, %.2f×**", speed)
			short++
		case aim.Against != "":
			part += fmt.Sprintf(": met, %.2f×", speed)
		default:
			part += ": met"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; "), short
}

// String sums the line up for a terminal.
func (l Line) String() string {
	if l.Share != nil {
		return fmt.Sprintf("%-42s %9s  serial %.2f%%, one SM %.2f%%", l.Name(), duration(l.Share.Seconds), 100*l.Share.Serial, 100*l.Share.Alone)
	}
	par, _ := l.timing(contest.Par)
	text := fmt.Sprintf("%-42s %9s", l.Name(), duration(par.Median()))
	if l.Section == rows.Sweep {
		text += fmt.Sprintf(" %6.3f ns each", perElement(l, par))
	}
	if peer, found := l.timing(""); found {
		speed, _ := l.speed("")
		text += fmt.Sprintf(" %6.2f× %-14s %9s", speed, peer.Name, duration(peer.Median()))
	}
	if fill, found := l.fill(); found {
		text += fmt.Sprintf("  fill %.2f", fill)
	}
	if ratio, found := l.speed(contest.Device); found {
		text += fmt.Sprintf("  Device %.2f", ratio)
	}
	aims, _ := l.aims()
	return strings.TrimSpace(text + "  " + strings.ReplaceAll(aims, "**", ""))
}

func perElement(l Line, t contest.Timing) float64 { return t.Median() * 1e9 / float64(l.N) }

// duration gives three digits, in the unit that suits them.
func duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 0.9995 {
			return threeDigits(seconds) + " " + unit
		}
		seconds *= 1000
	}
	return threeDigits(seconds) + " ns"
}

func threeDigits(x float64) string { return strings.TrimSuffix(fmt.Sprintf("%#.3g", x), ".") }

func withSpread(t contest.Timing) string {
	if len(t.Seconds) == 1 {
		return duration(t.Median()) + " (once)"
	}
	return fmt.Sprintf("%s ±%.0f%%", duration(t.Median()), 50*t.Spread())
}
