// Sorts and reductions of segments that are short enough for one block.
#pragma once
#include "mergesort.cuh"
#include "scan.cuh"

namespace sorting {

// SegmentRows stands in for Rows in a tile of whole segments, whose keys have ranks of type U.
template <class U> struct SegmentRows {
  struct alignas(sizeof(U) == 4 ? 8 : 4) Item {
    u32 startAndIndex;  // of the segment and of the row, counted from the tile's start
    u32 rankWords[sizeof(U) / 4];

    DEVICE int start() const { return startAndIndex >> 16; }
    DEVICE U rank() const { return getAt<U, 4>(*this); }

    // precedes is for rows of one segment.
    DEVICE bool precedes(const Item other) const {
      if constexpr (sizeof(U) == 4) return ::bitCast<u64>(*this) < ::bitCast<u64>(other);
      else return (rank() < other.rank()) | ((rank() == other.rank()) & (startAndIndex < other.startAndIndex));
    }
  };
  static constexpr int items = 13, tile = items * threads;
  static constexpr bool consistent = true;

  DEVICE bool less(const Item x, const Item y) const { return (x.start() < y.start()) | ((x.start() == y.start()) & (x.rank() < y.rank())); }

  // staysPut reports whether a merge leaves the share at place alone. Only the segment that lies in both runs changes.
  static DEVICE bool staysPut(const Item* slots, int place, Pair<int> pair) {
    if (pair.middle == pair.end || place == pair.end) return true;
    const int start = slots[pair.middle].start();
    return start == pair.middle || place + items <= start || slots[place].start() > start;
  }
};

// SortSegments sorts in place, and stably. Block b takes the segments from firsts[b] up to firsts[b + 1],
// which fit in a tile.
// With no offsets the n rows are one segment. A block then finds the places of 32 rows, and the last to finish moves them all.
struct SortSegments {
  static constexpr int resident = 4;
  void *keys, *vals;
  Layout layout;
  const i64 *offsets, *firsts;
  i64 n;
  u32* finished;  // with no offsets: a zero, and then room for the source of each place

  // Up to this length it is quicker to count the rows that precede each than to merge.
  static constexpr int maxCounted = 80;

  // Heads has a bit for each row that starts a segment, and one after the last row.
  template <int size> struct Heads {
    u32 words[size / 32 + 1];
    u16 starts[size / 32];  // of the segment that each word begins in

    DEVICE void add(int start, int end) {
      atomicOr(&words[start / 32], 1u << start % 32);
#pragma unroll 1
      for (int w = (start + 31) / 32; 32 * w < end; w++) starts[w] = start;
    }
    DEVICE int startOf(u32 i) const {
      const u32 earlier = words[i / 32] << (31 - i % 32);
      return earlier ? i - __clz(earlier) : starts[i / 32];
    }
    DEVICE int endOf(u32 i) const {
      u32 w = i / 32, later = words[w] & ~1u << i % 32;
      while (later == 0) later = words[++w];
      return 32 * w + __ffs(later) - 1;
    }
  };

  template <class Order> DEVICE void run(const Order& order) const {
    using K = typename Order::Key;
    using R = SegmentRows<Word<K>>;
    __shared__ Tile<R> tile;
    __shared__ Heads<R::tile> heads;
    __shared__ u16 sources[R::tile];
    const i64 first = offsets ? firsts[blockIdx.x] : 0, last = offsets ? firsts[blockIdx.x + 1] : 0, lo = offsets ? offsets[first] : 0;
    const int count = offsets ? offsets[last] - lo : n;
    if (count == 0) return;
    const bool anyLong = offsets && findHeads(heads, first, last, lo, count);
    K* const own = (K*)keys + lo;
    tile.load(count, [&](int i) {
      typename R::Item item{u32(offsets ? heads.startOf(i) : 0) << 16 | i};
      setAt<4>(item, order.rank(own[i]));
      return item;
    });
    if (offsets) placeInSegments(sources, tile, heads, count, anyLong);
    else if (!placeAmongAll(sources, tile.slots, count)) return;
    __syncthreads();
    permute<R::items>(own, 1, sources, count);
    layout.apply([&](auto unit) { permute<R::items>((decltype(unit)*)vals + lo * layout.units, layout.units, sources, count); });
  }

  // findHeads reports whether any segment is longer than maxCounted.
  template <int size> DEVICE bool findHeads(Heads<size>& heads, i64 first, i64 last, i64 lo, int count) const {
    if (threadIdx.x <= size / 32) heads.words[threadIdx.x] = threadIdx.x == count / 32 ? 1u << count % 32 : 0;
    __syncthreads();
    bool anyLong = false;
#pragma unroll 1
    for (i64 s = first + threadIdx.x; s < last; s += threads) {
      const int start = offsets[s] - lo, end = offsets[s + 1] - lo;
      if (start < end) heads.add(start, end);
      anyLong |= end - start > maxCounted;
    }
    return __syncthreads_or(anyLong);
  }

  template <class R> static DEVICE void placeInSegments(u16* sources, Tile<R>& tile, const Heads<R::tile>& heads, int count, bool anyLong) {
    using Item = typename R::Item;
    if (anyLong) sortLoaded(tile, R{}, count), __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += threads) {
      const Item item = tile.slots[i];
      int place = i;
      if (!anyLong) {
        const int end = heads.endOf(i);
        place = item.start();
#pragma unroll 8
        for (int j = item.start(); j < end; j++) place += Item(tile.slots[j]).precedes(item);
      }
      sources[place] = item.startAndIndex;
    }
  }

  // placeAmongAll reports whether this block is the last, and so has all the sources.
  template <class Item> DEVICE bool placeAmongAll(u16* sources, const Item* slots, int count) const {
    volatile u16* const published = (u16*)(finished + 1);
    const int row = 32 * blockIdx.x + lane();
    const Item item = slots[min(row, count - 1)];
    int place = 0;
#pragma unroll 8
    for (int j = warp(); j < count; j += warps) place += Item(slots[j]).precedes(item);
    sources[threadIdx.x] = place;
    __syncthreads();
    bool isLast = false;
    if (warp() == 0) {
#pragma unroll
      for (int w = 1; w < warps; w++) place += sources[32 * w + lane()];
      if (row < count) published[place] = row;
      __threadfence();
      __syncwarp();
      isLast = lane() == 0 && atomicAdd(finished, 1) == gridDim.x - 1;
      __threadfence();
    }
    if (!__syncthreads_or(isLast)) return false;
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += threads) sources[i] = published[i];
    return true;
  }

  // permute moves element sources[i] to place i.
  template <int items, class U> static DEVICE void permute(U* rows, u32 units, const u16* sources, int count) {
#pragma unroll 1
    for (u32 u = 0; u < units; u++) {
      U* const column = opaque(rows + u);
      asm volatile("" : "+r"(units));  // or every address would be kept in registers throughout
      U got[items] = {};
#pragma unroll
      for (int k = 0; k < items; k++)
        if (const int i = k * threads + threadIdx.x; i < count) got[k] = column[u64(sources[i]) * units];
      __syncthreads();
#pragma unroll
      for (int k = 0; k < items; k++)
        if (const u32 i = k * threads + threadIdx.x; i < count) column[u64(i) * units] = got[k];
    }
  }
};

}  // namespace sorting

struct OffsetFacts {
  u64 falls;  // not 0 if the offsets fail to rise from 0
  u64 longest, last;
};

// inspect_offsets fills in facts that start as zeros.
#define INSPECT_OFFSETS_KERNEL()                                                          \
  KERNEL(threads) inspect_offsets(OffsetFacts* facts, const i64* offsets, i64 n) {                \
    u64 longest = 0;                                                                      \
    FOR_EACH(i, n) {                                                                      \
      const i64 start = i > 0 ? offsets[i - 1] : 0, end = offsets[i];                     \
      if (end < start || (i == 0 && end != 0)) facts->falls = 1;                              \
      if (i == n - 1) facts->last = end;                                                     \
      longest = max(longest, u64(end) - u64(start));                                      \
    }                                                                                     \
    for (int step = 1; step < 32; step *= 2) longest = max(longest, __shfl_xor_sync(allLanes, longest, step)); \
    if (lane() == 0) sorting::noteGreatest(&facts->longest, longest);                           \
  }

// find_windows sets firsts[i] to the first segment that starts at row i * window or later.
#define FIND_WINDOWS_KERNEL()                                                                       \
  KERNEL(threads) find_windows(i64* firsts, i64 n, i64 window, const i64* offsets, i64 segments) {  \
    FOR_EACH(i, n) firsts[i] = sorting::bisect(0ll, segments, [&](i64 s) { return offsets[s] < i * window; }); \
  }

// find_owners gives the segment of each row.
#define FIND_OWNERS_KERNEL()                                                                                     \
  KERNEL(threads) find_owners(void* owners, i64 width, i64 n, const i64* offsets, i64 segments) {                \
    sorting::forOwners(offsets, segments, n, [=](i64 i, i64 owner) { sorting::Unsigneds{owners, width}.set(i, owner); }); \
  }

// A Folding gives each segment 2^logLanes threads, which are at most a warp or else a whole block. It passes
// the facts on to the host, and does nothing more if the offsets are bad or a segment is too long.
struct Folding {
  const OffsetFacts* facts;
  OffsetFacts* report;
  const i64* offsets;
  i64 segments, n, logLanes, maxLen;
};

template <class Op, class T> DEVICE void foldSegments(T* dst, const T* src, Folding folding, Op op, T identity) {
  using C = typename Op::Carry;
  constexpr int batch = 8;
  const i64 thread = i64(blockIdx.x) * threads + threadIdx.x, segment = thread >> folding.logLanes, segments = folding.segments;
  const int lanes = 1 << folding.logLanes, rank = thread & (lanes - 1);
  const OffsetFacts facts = *folding.facts;
  const i64 lo = folding.offsets[min(segment, segments)], end = folding.offsets[min(segment + 1, segments)];
  const bool goesAhead = (facts.falls == 0) & (facts.longest <= folding.maxLen) & (facts.last == folding.n);
  const int count = goesAhead ? end - lo : 0;
  if (thread == 0) *folding.report = facts;
  C own = op.neutral;
#pragma unroll 2
  for (int first = rank; first < count; first += batch * lanes) {
    T got[batch];
#pragma unroll
    for (int k = 0; k < batch; k++) got[k] = first + k * lanes < count ? (src + lo)[first + k * lanes] : op.neutral;
#pragma unroll
    for (int k = 1; k < batch; k++) got[0] = op(got[0], got[k]);
    own = op(own, C(got[0]));
  }
  T total = count > 0 ? T(own) : identity;
  if (!goesAhead) return;
  if (lanes == threads) return foldBlock(dst + segment, op, total);
#pragma unroll 1
  for (int step = 1; step < lanes; step *= 2) total = op(total, __shfl_xor_sync(allLanes, total, step));
  if (segment < segments && rank == 0) dst[segment] = total;
}

#define FOLD_KERNEL(name, Op, T)                                                                                          \
  KERNEL(threads) fold_##name(T* dst, const T* src, T neutral, T identity, const OffsetFacts* facts, OffsetFacts* report, const i64* offsets, \
                              i64 segments, i64 n, i64 logLanes, i64 maxLen) { \
    foldSegments(dst, src, Folding{facts, report, offsets, segments, n, logLanes, maxLen}, makeOperator<Op>(neutral), identity); \
  }
