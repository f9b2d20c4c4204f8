package sparse

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// maxPartialSums bounds the copies of y that MulVecTransposed keeps.
const maxPartialSums = 16

// MulVecTransposed sets y = Aᵀ·x without forming Aᵀ. Stretches of the merge path
// sum into float64 copies of y, so the work is parallel only as far as the entries
// outnumber the columns; for many products, [Transpose] once and use [MulVec].
func MulVecTransposed[T Number](p policy.Policy, y []T, a *CSR[T], x []T) error {
	return mulVecTransposed("sparse.MulVecTransposed", p, y, a.open(), x, false)
}

// MulVecConjugateTransposed sets y = Aᴴ·x, as [MulVecTransposed] does Aᵀ·x. For a real matrix it is the same.
func MulVecConjugateTransposed[T Number](p policy.Policy, y []T, a *CSR[T], x []T) error {
	return mulVecTransposed("sparse.MulVecConjugateTransposed", p, y, a.open(), x, true)
}

func mulVecTransposed[T Number](fn string, p policy.Policy, y []T, m *csr.Matrix[T], x []T, conjugate bool) error {
	if p.IsGPU() {
		return mulVecOnGPU(p, fn, y, m, x, true)
	}
	c, err := call.Begin(p, fn, checkProduct(p, fn, y, m, x, true))
	if err != nil {
		return err
	}
	width, length := parts[T](), pathLength(&m.Pattern)
	n, stretches := width*len(y), max(min(len(m.Idx)/max(2*len(y), workerEntries), maxPartialSums), 1)
	firstCopy := 0
	if scalar.IsDouble[T]() { // y can hold the first stretch's sums itself
		firstCopy = 1
	}
	copies := policy.Borrow[float64](p, (stretches-firstCopy)*n)
	defer copies.Return()
	sumsOf := func(stretch int) []float64 {
		if stretch < firstCopy {
			return raw.Slice[float64](y)
		}
		return copies.Data[(stretch-firstCopy)*n:][:n]
	}
	size := length/stretches + 1
	err = p.Run(policy.Job{Name: fn, N: stretches, TileSize: 1}, func(t policy.Tile) {
		sums, own := sumsOf(t.Index), c.Serial()
		clear(sums)
		for lo, end := t.Index*size, min((t.Index+1)*size, length); lo < end && own.Err() == nil; lo += tileEntries {
			scatterStretch(sums, m, x, lo, min(lo+tileEntries, end), conjugate)
		}
	})
	if err != nil || stretches == firstCopy {
		return err
	}
	return p.Run(entryJob(fn, len(y)), func(t policy.Tile) {
		total := sumsOf(0)[width*t.Lo : width*t.Hi]
		for stretch := 1; stretch < stretches; stretch++ {
			for j, sum := range sumsOf(stretch)[width*t.Lo : width*t.Hi] {
				total[j] += sum
			}
		}
		for j := range y[t.Lo:t.Hi] {
			y[t.Lo+j] = scalar.FromParts[T](total[width*j], total[width*j+width-1])
		}
	})
}

// scatterStretch adds to sums, which has the parts of each element, what the steps [lo, hi) of the merge path give to the product.
func scatterStretch[T Number](sums []float64, a *csr.Matrix[T], x []T, lo, hi int, conjugate bool) {
	from, to := placeAt(&a.Pattern, lo), placeAt(&a.Pattern, hi)
	idx, val, sign := a.Idx, a.Val[:len(a.Idx)], 1.0
	if conjugate {
		sign = -1
	}
	for i, k := from.row, from.entry; k < to.entry; i++ {
		re, im := scalar.Real(x[i]), scalar.Imag(x[i])
		for end := min(a.Ptr[i+1], to.entry); k < end; k++ {
			if j, v := int(idx[k]), val[k]; scalar.IsComplex[T]() {
				term := complex(re, im) * complex(scalar.Real(v), sign*scalar.Imag(v))
				sums[2*j], sums[2*j+1] = sums[2*j]+real(term), sums[2*j+1]+imag(term)
			} else {
				sums[j] += re * scalar.Real(v)
			}
		}
	}
}
