// Searches of a sorted table, and of unsorted keys for the least or for those between two others.
#pragma once
#include "rows.cuh"

namespace sorting {

// SearchKeys answers the queries [lo, hi) with a bound or, if contains is set, a flag. Unless found is null, it
// checks the table around each answer, and notes the first query that finds disorder. A query on its own also says where.
struct SearchKeys {
  static constexpr int resident = 8;
  Gate gate;
  Unsigneds dst;
  const void *sorted, *queries;
  i64 n, upper, contains;
  u64* found;
  i64 lo, hi;

  template <class Order> DEVICE void run(const Order& order) const {
    using K = typename Order::Key;
    const i64 i = lo + i64(blockIdx.x) * threads + threadIdx.x;
    if (gate.isShut() || i >= hi) return;
    const auto key = [&](i64 j) { return order.encode(((const K*)sorted)[j]); };
    const K query = order.encode(((const K*)queries)[i]);
    const i64 place = placeOf(key, query);
    dst.set(i, contains ? place < n && !order.less(key(place), query) && !order.less(query, key(place)) : place);
    if (!found) return;
#pragma unroll 1
    for (i64 at = max(place - 1, 1ll); at < min(place + 2, n); at++) {
      if (!order.less(key(at), key(at - 1))) continue;
      if (hi - lo == 1) found[1] = at;
      return noteFirst(found, i, hi);
    }
  }

  // placeOf is kernel.Search. It probes the same keys, so that in an unsorted table it ends at the same place.
  template <class F, class K> DEVICE i64 placeOf(F key, K query) const {
    if (!upper && query != query) return 0;
    const auto isNaN = [&](i64 j) { return key(j) != key(j); };
    i64 place = n > 0 && isNaN(0) ? bisect(0ll, n, isNaN) : 0;
#pragma unroll 1
    for (i64 left = n - place; left > 0; left >>= 1) {
      const K probe = key(place + ((left - 1) >> 1));
      if (probe < query || (upper && probe == query)) place += (left + 1) >> 1;
    }
    return place;
  }
};

// CheckSamples notes the first of the gaps between evenly spaced keys in which they descend.
struct CheckSamples {
  static constexpr int resident = 1;
  u64* found;
  const void* sorted;
  i64 n, gaps;

  template <class Order> DEVICE void run(const Order& order) const {
    const auto sample = [&](i64 i) { return order.encode(((const typename Order::Key*)sorted)[(n - 1) * i / gaps]); };
#pragma unroll 1
    FOR_EACH(i, gaps) if (order.less(sample(i + 1), sample(i))) noteFirst(found, i, gaps);
  }
};

DEVICE int signOf(i64 x) { return (x > 0) - (x < 0); }

// disorderSeenBy checks a table around the place where a search ended, as package sort does, for an order that only compares an
// element with a query. side(i) is the sign of that for element i. It returns an index that belongs before its left neighbour, or 0.
template <class F> DEVICE i64 disorderSeenBy(i64 n, i64 place, F side) {
  if (place >= 2)
    if (const int outer = side(place - 2); outer >= 0 && outer > side(place - 1)) return place - 1;
  if (place + 1 < n)
    if (const int outer = side(place + 1); outer <= 0 && outer < side(place)) return place + 1;
  return 0;
}

// leastInBlock returns the least of the threads' numbers to all of them.
DEVICE u64 leastInBlock(u64 x) {
  __shared__ u64 least[warps];
#pragma unroll
  for (int step = 1; step < 32; step *= 2) x = min(x, __shfl_xor_sync(allLanes, x, step));
  __syncthreads();  // an earlier call has been read
  if (lane() == 0) least[warp()] = x;
  __syncthreads();
#pragma unroll
  for (int w = 0; w < warps; w++) x = min(x, least[w]);
  return x;
}

// A Winner is a least rank, and the start of the first tile that has it. Following only tiles keeps the loop over keys short.
struct Winner {
  static constexpr int items = 16, tile = items * threads;
  u64 rank, lo;

  DEVICE Winner ofBlock() const {
    const u64 least = leastInBlock(rank);
    return {least, leastInBlock(rank == least ? lo : ~0ull)};
  }
};

// FindWinners gives each block's.
struct FindWinners {
  static constexpr int resident = 4;
  Winner* winners;
  const void* keys;
  i64 n;

  template <class Order> DEVICE void run(const Order& order) const {
    using K = typename Order::Key;
    Winner best{~0ull, u64(blockIdx.x) * Winner::tile};
#pragma unroll 1
    for (i64 lo = best.lo; lo < n; lo += i64(gridDim.x) * Winner::tile) {
      const K* const tile = (const K*)keys + lo;
      Word<K> least = ~Word<K>(0);
      if (lo + Winner::tile <= n) {
        K got[Winner::items];
#pragma unroll
        for (int k = 0; k < Winner::items; k++) got[k] = (tile + threadIdx.x)[k * threads];
#pragma unroll
        for (const K key : got) least = min(least, order.rank(key));
      } else {
#pragma unroll 1
        for (int i = threadIdx.x; i < n - lo; i += threads) least = min(least, order.rank(tile[i]));
      }
      if (least < best.rank) best = {least, u64(lo)};
    }
    if (best = best.ofBlock(); threadIdx.x == 0) winners[blockIdx.x] = best;
  }
};

// LocateLeast is one block, which gives the index of the first key with the least rank.
struct LocateLeast {
  static constexpr int resident = 1;
  u64* index;
  const Winner* winners;
  i64 count;
  const void* keys;
  i64 n;

  template <class Order> DEVICE void run(const Order& order) const {
    Winner best{~0ull, ~0ull};
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += threads)
      if (const Winner w = winners[i]; (w.rank < best.rank) | ((w.rank == best.rank) & (w.lo < best.lo))) best = w;
    best = best.ofBlock();
    u64 first = ~0ull;
#pragma unroll 8
    for (int k = Winner::items - 1; k >= 0; k--)
      if (const i64 i = min(i64(best.lo) + k * threads + threadIdx.x, n - 1); order.rank(((const typename Order::Key*)keys)[i]) == best.rank) first = i;
    if (first = leastInBlock(first); threadIdx.x == 0) *index = first;
  }
};

// SampleRanks takes the ranks of keys that are stride apart on average, and follow no pattern that data is likely to have.
struct SampleRanks {
  static constexpr int resident = 1;
  void* ranks;
  const void* keys;
  i64 stride;

  template <class Order> DEVICE void run(const Order& order) const {
    using K = typename Order::Key;
    constexpr u64 golden = 0x9E3779B97F4A7C15;
    const u64 i = blockIdx.x * threads + threadIdx.x, mixed = i * golden;
    ((Word<K>*)ranks)[i] = order.rank(((const K*)keys)[i * stride + __umul64hi((mixed ^ mixed >> 32) * golden, stride)]);
  }
};

// A selection cuts the keys into strips, one for each warp. A strip lists the positions in it that it
// keeps at the start of its own part of picks, and counts them in ends[strip + 1]. The host then sums ends.
constexpr int pickStrip = 2048;

// PickBetween keeps the keys whose ranks are from sample[first] to sample[last], and counts in below those with lesser ones.
// A place outside the sample sets no limit.
struct PickBetween {
  static constexpr int resident = 4;
  u16* picks;
  u64 *ends, *below;
  const void *keys, *sample;
  i64 n, sampleLen, first, last;

  template <class Order> DEVICE void run(const Order& order) const {
    using K = typename Order::Key;
    using U = Word<K>;
    constexpr int batch = 8;
    const U low = first < 0 ? 0 : ((const U*)sample)[first], high = last >= sampleLen ? ~U(0) : ((const U*)sample)[last];
    const i64 strip = i64(blockIdx.x) * warps + warp(), lo = strip * pickStrip;
    const int count = remaining(lo, n, pickStrip);
    u32 kept = 0, lesser = 0;
#pragma unroll 1
    for (int at = lane(); at - lane() < count; at += 32 * batch) {
      K got[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; k++)
        if (32 * k < count - at) got[k] = ((const K*)keys + lo + at)[32 * k];
#pragma unroll
      for (int k = 0; k < batch; k++) {
        const U rank = order.rank(got[k]);
        const bool exists = 32 * k < count - at, keep = exists && low <= rank && rank <= high;
        const u32 votes = __ballot_sync(allLanes, keep);
        if (keep) (picks + lo)[kept + __popc(votes & lanesBelow())] = at + 32 * k;
        kept += __popc(votes), lesser += exists && rank < low;
      }
    }
    if (lane() == 0) ends[strip + 1] = kept;
    addUp(below, lesser);
  }
};

}  // namespace sorting

// list_picks gives the indices of the keys that PickBetween has kept.
#define LIST_PICKS_KERNEL()                                                                                          \
  KERNEL(threads) list_picks(void* indices, i64 width, const u16* picks, const u64* ends) {                          \
    const i64 strip = i64(blockIdx.x) * warps + warp(), lo = strip * sorting::pickStrip, first = ends[strip];        \
    const int count = ends[strip + 1] - first;                                                                       \
    _Pragma("unroll 1") for (int i = lane(); i < count; i += 32) sorting::Unsigneds{indices, width}.set(first + i, lo + picks[lo + i]); \
  }
