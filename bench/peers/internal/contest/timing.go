package contest

import "slices"

// A Timing is what one contestant took for a call, in each round.
type Timing struct {
	Name    string
	Role    Role
	Seconds []float64
}

// Median returns the middle of the rounds' times.
func (t Timing) Median() float64 { return Quantile(t.Seconds, 0.5) }

// Spread returns the distance between the quartiles, as a share of the median.
func (t Timing) Spread() float64 {
	return (Quantile(t.Seconds, 0.75) - Quantile(t.Seconds, 0.25)) / t.Median()
}

// Quantile returns the value at the share q of the sorted samples, between two of them if need be.
func Quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	place := q * float64(len(sorted)-1)
	below := int(place)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (place-float64(below))*(sorted[above]-sorted[below])
}
