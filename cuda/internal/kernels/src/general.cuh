// Reduce and scan for elements of any size. A warp takes a tile in rounds, in each of which a
// lane has a few consecutive items. No shared memory is used, so no element is too large.
#pragma once
#include "base.cuh"

constexpr int rounds = 16;

// A Span is the result for some elements from their last head on, or for no elements.
template <class T> struct Span {
  T value;
  bool present, head;
};

template <class T, class F> DEVICE Span<T> join(const F& f, const Span<T>& a, const Span<T>& b) {
  if (!b.present) return a;
  if (!a.present || b.head) return b;
  return {f(a.value, b.value), true, a.head};
}

template <class T> DEVICE Span<T> spanOfLane(const Span<T>& x, int source) {
  u32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &x.value, sizeof(T));
  for (u32& word : words) word = __shfl_sync(allLanes, word, source);
  const int flags = __shfl_sync(allLanes, x.present + 2 * x.head, source);
  Span<T> result;
  memcpy(&result.value, words, sizeof(T));
  result.present = flags & 1, result.head = flags & 2;
  return result;
}

// scanLanes returns the result through each lane.
template <class T, class F> DEVICE Span<T> scanLanes(const F& f, Span<T> x) {
#pragma unroll 1
  for (int step = 1; step < 32; step *= 2) {
    const Span<T> below = spanOfLane(x, lane() - step);
    if (lane() >= step) x = join(f, below, x);
  }
  return x;
}

// reduceWarps sets totals[t] to the total of tile t of a Lazy. If f commutes, the lanes need meet only once,
// and take the elements in the order that is quickest to read.
template <int items, bool commutes, class T, class Source, class F> DEVICE void reduceWarps(T* totals, i64 n, Source src, F f) {
  const i64 tile = i64(blockIdx.x) * warps + warp(), lo = tile * rounds * 32 * items, hi = min(lo + rounds * 32 * items, n);
  constexpr int batch = commutes ? 2 * items : items, stride = commutes ? 32 : 1;
  Span<T> total{};
#pragma unroll 1
  for (i64 round = lo; round < hi; round += 32 * batch) {
    const i64 first = round + lane() * (commutes ? 1 : items);
    const int left = remaining(first, n, batch * stride);
    decltype(src.load(first)) got[batch] = {};
#pragma unroll
    for (int k = 0; k < batch; k++)
      if (k * stride < left) got[k] = src.load(first + k * stride);
    Span<T> own{};
#pragma unroll
    for (int k = 0; k < batch; k++)
      if (k * stride < left) own = join(f, own, Span<T>{src.apply(first + k * stride, got[k]), true, false});
    if (!commutes) own = scanLanes(f, own);
    if (commutes || lane() == 31) total = join(f, total, own);
  }
  if (commutes) total = scanLanes(f, total);
  if (lane() == 31 && total.present) totals[tile] = total.value;
}

// Items are those of one lane, which move together if their address allows.
template <class T, int items> struct Items {
  static constexpr int bytes = sizeof(T) * items | 16, alignment = bytes & -bytes;
  struct alignas(alignment) Whole { T at[items]; } whole;

  DEVICE T& operator[](int k) { return whole.at[k]; }

  DEVICE void load(const T* src, int count) {
    if (count == items && u64(src) % alignment == 0) return void(whole = *(const Whole*)src);
#pragma unroll
    for (int k = 0; k < items; k++)
      if (k < count) whole.at[k] = src[k];
  }

  DEVICE void store(T* dst, int count) const {
    if (count == items && u64(dst) % alignment == 0) return void(*(Whole*)dst = whole);
#pragma unroll
    for (int k = 0; k < items; k++)
      if (k < count) dst[k] = whole.at[k];
  }
};

// A ScanPass is one launch of scanWarps. A first one gives each tile's total, and whether it has
// a head. Those are scanned in turn, and are the carries of a second, which writes dst.
template <class T> struct ScanPass {
  T* dst;  // null in the first
  const T* src;
  const u8* heads;  // may be null
  T* totals;        // null if there is only one tile
  u8* totalHeads;
  T* last;  // takes the result through the last element, unless it is null
  i64 exclusive;
};

// scanWarps starts every segment of an exclusive scan from init.
template <int items, class T, class F> DEVICE void scanWarps(const ScanPass<T>& pass, i64 n, const T& init, F f) {
  const i64 tile = i64(blockIdx.x) * warps + warp(), lo = tile * rounds * 32 * items, hi = min(lo + rounds * 32 * items, n);
  if (lo >= n) return;
  Span<T> carry{};
  if (pass.dst && tile > 0) carry = {pass.totals[tile - 1], true, false};
#pragma unroll 1
  for (i64 round = lo; round < hi; round += 32 * items) {
    const i64 first = round + lane() * items;
    const int left = remaining(first, n, items);
    Items<T, items> x{};
    x.load(pass.src + first, left);
    u32 heads = first == 0;
    Span<T> own{};
#pragma unroll
    for (int k = 0; k < items; k++) {
      if (k >= left) continue;
      if (pass.heads) heads |= u32(pass.heads[first + k]) << k;
      const bool head = heads >> k & 1;
      if (head && pass.exclusive) x[k] = f(init, x[k]);
      own = join(f, own, Span<T>{x[k], true, head});
    }
    const Span<T> through = join(f, carry, scanLanes(f, own)), below = spanOfLane(through, lane() - 1);
    if (pass.dst) {
      Span<T> running = lane() == 0 ? carry : below;
#pragma unroll
      for (int k = 0; k < items; k++) {
        if (k >= left) continue;
        const bool head = heads >> k & 1;
        const Span<T> next = join(f, running, Span<T>{x[k], true, head});
        x[k] = !pass.exclusive ? next.value : head ? init : running.value;
        running = next;
      }
      x.store(pass.dst + first, left);
      if (pass.last && left > 0 && first + left == n) *pass.last = running.value;
    }
    carry = spanOfLane(through, 31);
  }
  if (!pass.dst && lane() == 0) pass.totals[tile] = carry.value, pass.totalHeads[tile] = carry.head;
}
