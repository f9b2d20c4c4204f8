// What the kernels of package sort share: orders, searches and selections.
#pragma once
#include "compiled.cuh"

namespace sorting {

// getAt and setAt read and write part of a value that is in registers.
template <class T, int offset, class Whole> DEVICE T getAt(const Whole& whole) {
  T part;
  memcpy(&part, (const char*)&whole + offset, sizeof part);
  return part;
}

template <int offset, class Whole, class T> DEVICE void setAt(Whole& whole, T part) { memcpy((char*)&whole + offset, &part, sizeof part); }

// fieldAt reads part of an element that is in memory.
template <class T> DEVICE T fieldAt(const void* element, int offset) { return *(const T*)((const char*)element + offset); }

// rankOf maps a number to an unsigned one of as many bits, in the order of cmp.Compare or its reverse.
template <bool descending, class T> DEVICE u64 rankOf(T x) {
  constexpr u64 all = ~0ull >> (64 - 8 * sizeof(T)), sign = all - all / 2;
  u64 rank;
  if constexpr (T(0.5) != T(0)) rank = ordered(::bitCast<Word<T>>(x), true, Word<T>(0));
  else rank = (u64(x) & all) ^ (T(-1) < T(1) ? sign : 0);
  return descending ? rank ^ all : rank;
}

// Natural is cmp.Compare on elements that hold a T.
template <class T> struct Natural {
  template <class A, class B> DEVICE i64 operator()(const A& a, const B& b) const { return go::cmp::Compare(as<T>(a), as<T>(b)); }
};

// Both is two arrays, end to end.
template <class T> struct Both {
  const T *a, *b;
  i64 split, n;
  DEVICE const T& operator[](i64 i) const { return *(i < split ? a + i : b + (i - split)); }
};

// bisect returns the first index in [lo, hi) at which holds is false, or hi.
template <class I, class F> DEVICE I bisect(I lo, I hi, F holds) {
  while (lo < hi) {
    const I middle = (lo + hi) >> 1;
    if (holds(middle)) lo = middle + 1;
    else hi = middle;
  }
  return lo;
}

// gallop is bisect on [0, n), for an answer that is likely to be small.
template <class I, class F> DEVICE I gallop(I n, F holds) {
  I lo = 0, step = 1;
  while (lo + step <= n && holds(lo + step - 1)) lo += step, step *= 2;
  return bisect(lo, min(lo + step - 1, n), holds);
}

DEVICE void noteGreatest(u64* greatest, u64 x) {
  if (x > *(volatile u64*)greatest) atomicMax(greatest, x);
}

// noteFirst keeps the least i that it is given, as n - i, so that 0 stands for none.
DEVICE void noteFirst(u64* found, i64 i, i64 n) { noteGreatest(found, n - i); }

// findFirst notes the least index below n that is wanted. A batch has no branches, so that its reads overlap.
template <class F> DEVICE void findFirst(u64* found, i64 n, F wanted) {
  constexpr int batch = 4;
  i64 mine = n;
#pragma unroll 1
  for (i64 first = i64(blockIdx.x) * threads * batch + threadIdx.x; first < n && mine == n; first += i64(gridDim.x) * threads * batch) {
#pragma unroll
    for (int k = batch - 1; k >= 0; k--) {
      const i64 i = min(first + k * threads, n - 1);
      if (wanted(i)) mine = i;
    }
  }
  if (mine < n) noteFirst(found, mine, n);
}

// forOwners calls f(i, owner) for each i below n, where offsets[owner] <= i < offsets[owner + 1].
// A block takes 4096 of them, and first narrows the search to their owners.
template <class O, class F> DEVICE void forOwners(const O* offsets, i64 owners, i64 n, F f) {
  constexpr int share = 16 * threads;
  const auto ownerOf = [=](i64 i, i64 lo, i64 hi) { return bisect(lo, hi, [=](i64 owner) { return i64(offsets[owner + 1]) <= i; }); };
  const i64 lo = i64(blockIdx.x) * share, hi = min(lo + share, n), edge = ownerOf(lane() % 2 ? hi - 1 : lo, 0, owners - 1);
  const i64 first = __shfl_sync(allLanes, edge, 0), last = __shfl_sync(allLanes, edge, 1);
  for (i64 i = lo + threadIdx.x; i < hi; i += threads) f(i, ownerOf(i, first, last));
}

// Picks is a selection from a sequence that is cut into strips, one for each warp. A strip lists what it
// keeps at the start of its own part of indices, and counts it in ends[strip + 1]. The host then sums ends.
template <class I, int items> struct Picks {
  static constexpr int stripLen = 32 * items;
  I* indices;
  u64* ends;

  // list keeps pick(i) for each i of the block's strips that is below n, unless it is negative.
  template <class F> DEVICE void list(i64 n, F pick) const {
    const i64 strip = i64(blockIdx.x) * warps + warp(), lo = strip * stripLen;
    int kept = 0;
#pragma unroll 1
    for (int k = 0; k < items; k++) {
      const i64 i = lo + k * 32 + lane(), index = i < n ? pick(i) : -1;
      const u32 votes = __ballot_sync(allLanes, index >= 0);
      if (index >= 0) indices[lo + kept + __popc(votes & lanesBelow())] = index;
      kept += __popc(votes);
    }
    if (lane() == 0) ends[strip + 1] = kept;
  }

  // each calls f(place, index) for what the block's strips have kept, among the first n places.
  template <class F> DEVICE void each(i64 n, F f) const {
    const i64 strip = i64(blockIdx.x) * warps + warp(), lo = ends[strip], hi = min(i64(ends[strip + 1]), n);
    for (i64 place = lo + lane(); place < hi; place += 32) f(place, i64(indices[strip * stripLen + (place - lo)]));
  }
};

// sampleAt returns the i-th of some indices that are stride apart on average, and follow no pattern that data is likely to have.
DEVICE i64 sampleAt(i64 i, i64 stride) {
  const u64 mixed = i * 0x9E3779B97F4A7C15ull;
  return i * stride + __umul64hi((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ull, stride);
}

// pickBetween lists the rows whose rank is from low to high, and adds to *below the number with a lesser one.
template <class P, class F> DEVICE void pickBetween(P picks, u64* below, i64 n, u64 low, u64 high, F rank) {
  u32 mine = 0;
  picks.list(n, [&](i64 row) {
    const u64 own = rank(row);
    mine += own < low;
    return low <= own && own <= high ? row : -1;
  });
  mine = warpSum(mine);
  if (lane() == 0 && mine > 0) atomicAdd(below, u64(mine));
}

// placeOf is kernel.Search. It probes the same keys, so that in an unsorted table it ends at the same place.
template <bool upper, class T> DEVICE i64 placeOf(const T* sorted, i64 n, T query) {
  if (!upper && query != query) return 0;
  i64 place = n > 0 && sorted[0] != sorted[0] ? bisect(0ll, n, [=](i64 i) { return sorted[i] != sorted[i]; }) : 0;
  for (n -= place; n > 0; n >>= 1) {
    const T probe = sorted[place + ((n - 1) >> 1)];
    if (upper ? probe <= query : probe < query) place += (n + 1) >> 1;
  }
  return place;
}

// The checks of a table around the place where a search ended. Each returns the index of an
// element that belongs before its left neighbour, or 0. They follow those in package sort.

template <class T, class Cmp> DEVICE i64 disorderNear(const T* sorted, i64 n, i64 place, Cmp cmp) {
  for (i64 i = max(place - 1, 1ll); i < min(place + 2, n); i++)
    if (cmp(sorted[i], sorted[i - 1]) < 0) return i;
  return 0;
}

DEVICE int signOf(i64 x) { return (x > 0) - (x < 0); }

// disorderSeenBy is for an order that only compares an element with a query. side(i) is the sign of that for element i.
template <class F> DEVICE i64 disorderSeenBy(i64 n, i64 place, F side) {
  if (place >= 2)
    if (const int outer = side(place - 2); outer >= 0 && outer > side(place - 1)) return place - 1;
  if (place + 1 < n)
    if (const int outer = side(place + 1); outer <= 0 && outer < side(place)) return place + 1;
  return 0;
}

}  // namespace sorting
