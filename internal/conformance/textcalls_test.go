package conformance

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/suffix"
)

// textCalls has the calls of package suffix, on texts of a byte for every two elements.
func (d *data) textCalls() map[string]call {
	n := (d.n + 1) / 2
	text, out := raw.Slice[byte](d.src)[:n], raw.Slice[byte](d.dst)[:n]
	// A run of one letter is its own transform, and its shortest suffixes come first.
	run, runOrder := make([]byte, n), testkit.Make(n, func(i int) int32 { return int32(n - 1 - i) })
	return map[string]call{
		"suffix.Array":                 func(p policy.Policy) error { return suffix.Array(p, d.dst[:n], text) },
		"suffix.CommonPrefixes":        func(p policy.Policy) error { return suffix.CommonPrefixes(p, d.dst[:n], run, runOrder) },
		"suffix.BurrowsWheeler":        func(p policy.Policy) error { return d.keep(suffix.BurrowsWheeler(p, out, text)) },
		"suffix.InverseBurrowsWheeler": func(p policy.Policy) error { return suffix.InverseBurrowsWheeler(p, out, run, n) },
		"suffix.MoveToFront":           func(p policy.Policy) error { return suffix.MoveToFront(p, out, text) },
		"suffix.InverseMoveToFront":    func(p policy.Policy) error { return suffix.InverseMoveToFront(p, out, text) },
	}
}
