// What the kernels of package sort share: orders, searches and merge paths.
#pragma once
#include "base.cuh"

namespace sorting {

// getAt and setAt read and write part of a value that is in registers.
template <class T, int offset, class Whole> DEVICE T getAt(const Whole& whole) {
  T part;
  memcpy(&part, (const char*)&whole + offset, sizeof part);
  return part;
}

template <int offset, class Whole, class T> DEVICE void setAt(Whole& whole, T part) { memcpy((char*)&whole + offset, &part, sizeof part); }

// opaque keeps the compiler from taking an address in global memory apart, and adding it up again at each use.
template <class T> DEVICE T* opaque(T* p) {
  u64 address = __cvta_generic_to_global(p);
  asm volatile("" : "+l"(address));
  return (T*)__cvta_global_to_generic(address);
}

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

// An order compares keys as encode gives them. Encoding a key twice restores it.

// Numbers is cmp.Compare on floats or, with flip as for ordered, on the bits of integers. Only rank can be descending.
template <class K> struct Numbers {
  using Key = K;
  static constexpr bool consistent = true, isFloat = K(0.5) != K(0);
  Word<K> flip;

  DEVICE K encode(K x) const {
    if constexpr (isFloat) return x;
    else return x ^ flip;
  }
  DEVICE bool less(K x, K y) const { return isFloat ? !(x >= y) & (y == y) : x < y; }
  DEVICE Word<K> rank(K x) const {
    if constexpr (isFloat) return ordered(::bitCast<Word<K>>(x), true, flip);
    else return encode(x);
  }
};

// Compared is the order of a user's comparator, which may not be consistent.
template <class K, class Cmp> struct Compared {
  using Key = K;
  static constexpr bool consistent = false;
  Cmp cmp;

  DEVICE const K& encode(const K& x) const { return x; }
  DEVICE bool less(const K& x, const K& y) const { return cmp(x, y) < 0; }
};

template <class K, class Cmp> DEVICE Compared<K, Cmp> compared(Cmp cmp) { return {cmp}; }

// A kernel for any order is a struct of 8-byte arguments, with a method run. It is embedded for numbers of 32 and 64 bits.
#define ORDERED_KERNEL(Name, K) \
  KERNEL(threads, sorting::Name::resident) Name##_##K(const sorting::Name args, Word<K> flip) { args.run(sorting::Numbers<K>{flip}); }

// keysIn returns how many keys fit in so many bytes: a power of two from 1 to most.
template <class K> __host__ __device__ constexpr int keysIn(int bytes, int most) { return most > 1 && most * sizeof(K) > bytes ? keysIn<K>(bytes, most / 2) : most; }

// Unsigneds is an array of integers whose width is known at run time.
struct Unsigneds {
  void* data;
  i64 width;

  DEVICE i64 wide(i64 i) const { return width == 4 ? ((u32*)data)[i] : ((u64*)data)[i]; }  // for a width of 4 or 8
  DEVICE void set(i64 i, u64 x) const {
    if (width == 4) ((u32*)data)[i] = x;
    else if (width == 8) ((u64*)data)[i] = x;
    else if (width == 1) ((u8*)data)[i] = x;
    else ((u16*)data)[i] = x;
  }
};

// A Layout says how to move values of any type: as so many units, each of so many bytes.
struct Layout {
  i64 units, unitBytes;

  // apply calls f with a unit, for its type.
  template <class F> DEVICE void apply(F f) const {
    if (units == 0) return;
    if (unitBytes == 4) f(u32());
    else if (unitBytes == 8) f(u64());
    else f(u8());
  }
};

// bisect returns the first index in [lo, hi) at which holds is false, or hi.
template <class I, class F> DEVICE I bisect(I lo, I hi, F holds) {
#pragma unroll 1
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

// A Gate stops a kernel if an earlier one has noted disorder, and then tells the host, which need not wait in between.
struct Gate {
  const u64* unsorted;  // null for a gate that is always open
  u64* report;

  DEVICE bool isShut() const {
    const u64 noted = unsorted ? *unsorted : 0;
    if (unsorted && blockIdx.x == 0 && threadIdx.x == 0) *report = noted;
    return noted != 0;
  }
};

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
#pragma unroll 1
  for (i64 i = lo + threadIdx.x; i < hi; i += threads) f(i, ownerOf(i, first, last));
}

// Merge path (Odeh and others, 2012). rows has the order, and from has the keys.

// A Cut is the next index in each of two runs.
template <class I> struct Cut { I i, j; };

// A Pair is two sorted runs, [first, middle) and [middle, end), whose merge takes the same places.
template <class I> struct Pair {
  I first, middle, end;

  // other returns the next index in the second run, when the merge is at a place and at index cut of the first.
  DEVICE I other(I place, I cut) const { return middle + (place - cut); }

  // cut returns the next index in the first run, when the merge is at a place.
  template <class R, class Source> DEVICE I cut(const R& rows, const Source& from, I place) const {
    return bisect(max(first, place - (end - middle)), min(place, middle), [&](I i) { return !rows.less(from[other(place, i) - 1], from[i]); });
  }

  // balanced turns the cut i of a merge into that of a set operation, which matches equal keys of the two runs,
  // first with first. It is one row before the place if it would otherwise part a match (Baxter, 2013).
  template <class R, class Source> DEVICE Cut<I> balanced(const R& rows, const Source& from, I place, I i) const {
    const I j = other(place, i);
    if (j == end) return {i, j};
    const auto& next = from[j];
    const auto before = [&](I start, I at) { return gallop(at - start, [&](I k) { return !rows.less(from[at - 1 - k], next); }); };
    const I beforeI = before(first, i), beforeJ = before(middle, j), taken = beforeI + beforeJ;
    const auto after = [&](I at, I stop) { return gallop(min(stop - at, taken), [&](I k) { return !rows.less(next, from[at + k]); }); };
    const I firstCopies = beforeI + after(i, middle), secondCopies = beforeJ + after(j, end);
    const I fromSecond = min(secondCopies, max(taken / 2, taken - firstCopies)), fromFirst = taken - fromSecond;
    return {i - beforeI + fromFirst - (fromFirst == fromSecond + 1 && fromSecond < secondCopies), j - beforeJ + fromSecond};
  }
};

}  // namespace sorting
