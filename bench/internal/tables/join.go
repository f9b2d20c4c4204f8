package tables

import (
	"math/rand/v2"
	"sync"

	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/policy"
)

// Join joins a table to one that is so many times shorter. Plain Go builds a map, and probes it
// from so many goroutines. SQL only sums the pairs' row numbers, which the others store.
func Join(times, goroutines int) func(s *rand.Rand, n int) Query {
	return func(s *rand.Rand, n int) Query {
		short := scatteredInts(s, n/times)
		long := draw(s, n, short)
		dstA, dstB := make([]int32, n), make([]int32, n)
		return Query{
			SQL:     "SELECT count(*), sum(a.rowid), sum(b.rowid) FROM a JOIN b ON a.k = b.k",
			Columns: []Column{numbers("a.k", long), numbers("b.k", short)},
			Run: func(p policy.Policy) (err error) {
				dstA, dstB, err = hashmap.Join(p, dstA, dstB, long, short)
				return err
			},
			Plain: func() { joinPlainly(dstA, dstB, long, short, goroutines) },
			Answer: func() []float64 {
				var sumA, sumB float64
				for i := range dstA {
					sumA, sumB = sumA+float64(dstA[i]), sumB+float64(dstB[i])
				}
				return []float64{float64(len(dstA)), sumA, sumB}
			},
		}
	}
}

func joinPlainly(dstA, dstB []int32, long, short []int64, goroutines int) {
	rows := make(map[int64]int32, len(short))
	for j, key := range short {
		rows[key] = int32(j)
	}
	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			at := g * len(long) / goroutines
			for i, end := at, (g+1)*len(long)/goroutines; i < end; i++ {
				if j, found := rows[long[i]]; found {
					dstA[at], dstB[at] = int32(i), j
					at++
				}
			}
		})
	}
	wg.Wait()
}
