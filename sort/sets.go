package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/kernel/merge"
	"github.com/godpp/godpp/policy"
)

const (
	unionRule               = merge.Matched | merge.OnlyA | merge.OnlyB
	intersectionRule        = merge.Matched
	differenceRule          = merge.OnlyA
	symmetricDifferenceRule = merge.OnlyA | merge.OnlyB
)

// Union returns the keys that are in a or b. With m copies of a key in a and n in
// b, it has a's m and then the last n-m of b's.
//
// a and b are sorted, and so is the result, which is built as by append(dst[:0], ...)
// and overlaps neither. The work is O(n); it is done twice if dst lacks capacity
// for the largest possible result.
func Union[K cmp.Ordered](p policy.Policy, dst, a, b []K) ([]K, error) {
	return combineKeys(p, "sort.Union", dst, a, b, merge.Ordered[K]{}, unionRule)
}

// UnionFunc is [Union] in the order of cmp.
func UnionFunc[T any](p policy.Policy, dst, a, b []T, cmp func(a, b T) int) ([]T, error) {
	return combineKeys(p, "sort.UnionFunc", dst, a, b, merge.OrderOf(cmp), unionRule)
}

// UnionPairs is [Union] with the value of each key that it keeps.
func UnionPairs[K cmp.Ordered, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V) ([]K, []V, error) {
	return combinePairs(p, "sort.UnionPairs", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.Ordered[K]{}, unionRule)
}

// UnionPairsFunc is [UnionPairs] in the order of cmp.
func UnionPairsFunc[K, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V, cmp func(a, b K) int) ([]K, []V, error) {
	return combinePairs(p, "sort.UnionPairsFunc", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.OrderOf(cmp), unionRule)
}

// Intersection returns the keys that are in both a and b. With m copies of a key in
// a and n in b, it has the first min(m, n) of a's.
// The arguments and the cost are as for [Union].
func Intersection[K cmp.Ordered](p policy.Policy, dst, a, b []K) ([]K, error) {
	return combineKeys(p, "sort.Intersection", dst, a, b, merge.Ordered[K]{}, intersectionRule)
}

// IntersectionFunc is [Intersection] in the order of cmp.
func IntersectionFunc[T any](p policy.Policy, dst, a, b []T, cmp func(a, b T) int) ([]T, error) {
	return combineKeys(p, "sort.IntersectionFunc", dst, a, b, merge.OrderOf(cmp), intersectionRule)
}

// IntersectionPairs is [Intersection] with the value of each key that it keeps.
func IntersectionPairs[K cmp.Ordered, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V) ([]K, []V, error) {
	return combinePairs(p, "sort.IntersectionPairs", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.Ordered[K]{}, intersectionRule)
}

// IntersectionPairsFunc is [IntersectionPairs] in the order of cmp.
func IntersectionPairsFunc[K, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V, cmp func(a, b K) int) ([]K, []V, error) {
	return combinePairs(p, "sort.IntersectionPairsFunc", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.OrderOf(cmp), intersectionRule)
}

// Difference returns the keys of a that are not in b. With m copies of a key in a
// and n in b, it has the last m-n of a's.
// The arguments and the cost are as for [Union].
func Difference[K cmp.Ordered](p policy.Policy, dst, a, b []K) ([]K, error) {
	return combineKeys(p, "sort.Difference", dst, a, b, merge.Ordered[K]{}, differenceRule)
}

// DifferenceFunc is [Difference] in the order of cmp.
func DifferenceFunc[T any](p policy.Policy, dst, a, b []T, cmp func(a, b T) int) ([]T, error) {
	return combineKeys(p, "sort.DifferenceFunc", dst, a, b, merge.OrderOf(cmp), differenceRule)
}

// DifferencePairs is [Difference] with the value of each key that it keeps.
func DifferencePairs[K cmp.Ordered, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V) ([]K, []V, error) {
	return combinePairs(p, "sort.DifferencePairs", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.Ordered[K]{}, differenceRule)
}

// DifferencePairsFunc is [DifferencePairs] in the order of cmp.
func DifferencePairsFunc[K, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V, cmp func(a, b K) int) ([]K, []V, error) {
	return combinePairs(p, "sort.DifferencePairsFunc", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.OrderOf(cmp), differenceRule)
}

// SymmetricDifference returns the keys that are in only one of a and b. With m
// copies of a key in a and n in b, it has the last |m-n| of the side with more.
// The arguments and the cost are as for [Union].
func SymmetricDifference[K cmp.Ordered](p policy.Policy, dst, a, b []K) ([]K, error) {
	return combineKeys(p, "sort.SymmetricDifference", dst, a, b, merge.Ordered[K]{}, symmetricDifferenceRule)
}

// SymmetricDifferenceFunc is [SymmetricDifference] in the order of cmp.
func SymmetricDifferenceFunc[T any](p policy.Policy, dst, a, b []T, cmp func(a, b T) int) ([]T, error) {
	return combineKeys(p, "sort.SymmetricDifferenceFunc", dst, a, b, merge.OrderOf(cmp), symmetricDifferenceRule)
}

// SymmetricDifferencePairs is [SymmetricDifference] with the value of each key that it keeps.
func SymmetricDifferencePairs[K cmp.Ordered, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V) ([]K, []V, error) {
	return combinePairs(p, "sort.SymmetricDifferencePairs", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.Ordered[K]{}, symmetricDifferenceRule)
}

// SymmetricDifferencePairsFunc is [SymmetricDifferencePairs] in the order of cmp.
func SymmetricDifferencePairsFunc[K, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V, cmp func(a, b K) int) ([]K, []V, error) {
	return combinePairs(p, "sort.SymmetricDifferencePairsFunc", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.OrderOf(cmp), symmetricDifferenceRule)
}
