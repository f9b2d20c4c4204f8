// Merging by merge path (Odeh and others, 2012), and the merge sort and set operations that stand on it.
//
// Searches say where each block's and each thread's share of a merge starts. With an order that is
// not consistent the shares might overlap or leave gaps, so they are checked, and where they do not
// meet, the elements are passed on unmerged. So none is ever lost.
#pragma once
#include "rows.cuh"

namespace sorting {

// Rows is the keys that are merged or sorted, and their order. An Item stands for a row on its way:
// it starts with the key unless that is large, and ends with the row's index if that is needed.
template <class ItemType, int itemsPerThread, bool holdsKey, bool holdsIndex, class I, class K, class Cmp> struct Rows {
  using Item = ItemType;
  static constexpr int items = itemsPerThread, tile = items * threads;
  Both<K> keys;
  Cmp cmp;

  DEVICE Item operator[](i64 i) const {
    Item item{};
    if constexpr (holdsKey) setAt<0>(item, keys[i]);
    if constexpr (holdsIndex) setAt<sizeof(Item) - sizeof(I)>(item, I(i));
    return item;
  }
  DEVICE i64 index(const Item& item) const { return getAt<I, sizeof(Item) - sizeof(I)>(item); }
  DEVICE decltype(auto) key(const Item& item) const {
    if constexpr (holdsKey) return getAt<K, 0>(item);
    else return keys[index(item)];
  }
  DEVICE bool less(const Item x, const Item y) const { return cmp(key(x), key(y)) < 0; }
};

template <class Item, int items, bool holdsKey, bool holdsIndex, class I, class K, class Cmp>
DEVICE Rows<Item, items, holdsKey, holdsIndex, I, K, Cmp> rowsOf(Both<K> keys, Cmp cmp) {
  return {keys, cmp};
}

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

  // balancedCut is the cut of a set operation, which matches equal keys of the two runs, first with
  // first. It is one row before the place if it would otherwise part a match (Baxter, 2013).
  template <class R, class Source> DEVICE Cut<I> balancedCut(const R& rows, const Source& from, I place) const {
    const I i = cut(rows, from, place), j = other(place, i);
    if (j == end) return {i, j};
    const typename R::Item next = from[j];
    const auto before = [&](I start, I at) { return gallop(at - start, [&](I k) { return !rows.less(from[at - 1 - k], next); }); };
    const I beforeI = before(first, i), beforeJ = before(middle, j), taken = beforeI + beforeJ;
    const auto after = [&](I at, I stop) { return gallop(min(stop - at, taken), [&](I k) { return !rows.less(next, from[at + k]); }); };
    const I firstCopies = beforeI + after(i, middle), secondCopies = beforeJ + after(j, end);
    const I fromSecond = min(secondCopies, max(taken / 2, taken - firstCopies)), fromFirst = taken - fromSecond;
    return {i - beforeI + fromFirst - (fromFirst == fromSecond + 1 && fromSecond < secondCopies), j - beforeJ + fromSecond};
  }
};

// A Tile is a block's rows in shared memory. Each thread has an odd number, which avoids bank conflicts.
template <class R> struct Tile {
  using Item = typename R::Item;
  static constexpr int items = R::items;
  Item slots[R::tile];
  u16 cuts[threads];

  // load sets the first count slots, of which there is at least one, to item(i).
  template <class F> DEVICE void load(int count, F item) {
    Item own[items];
#pragma unroll
    for (int k = 0; k < items; k++) own[k] = item(min(k * threads + int(threadIdx.x), count - 1));
#pragma unroll
    for (int k = 0; k < items; k++) slots[k * threads + threadIdx.x] = own[k];
    __syncthreads();
  }

  template <class F> DEVICE void each(int count, F f) const {
#pragma unroll
    for (int k = 0; k < items; k++)
      if (const int i = k * threads + threadIdx.x; i < count) f(i, Item(slots[i]));
  }

  DEVICE void put(const Item (&own)[items]) {
#pragma unroll
    for (int k = 0; k < items; k++) slots[threadIdx.x * items + k] = own[k];
  }

  // merge has each group of threads merge a pair in place, and reports whether the thread's share met the next.
  // The group has met at a barrier since the pair was written.
  DEVICE bool merge(const R& rows, Pair<int> pair, int group) {
    const int place = min(int(threadIdx.x) * items, pair.end);
    int i = pair.cut(rows, slots, place), j = pair.other(place, i);
    cuts[threadIdx.x] = i;
    Item x{}, y{}, own[items];
    if (i < pair.middle) x = slots[i];
    if (j < pair.end) y = slots[j];
#pragma unroll
    for (int k = 0; k < items; k++) {
      const bool second = j < pair.end && (i >= pair.middle || rows.less(y, x));
      own[k] = second ? y : x;
      i += !second, j += second;
      if (!second && i < pair.middle) x = slots[i];
      if (second && j < pair.end) y = slots[j];
    }
    barrier(group);
    put(own);
    return ((threadIdx.x + 1) & (group - 1)) == 0 || cuts[threadIdx.x + 1] == min(i, pair.middle);
  }

  static DEVICE void barrier(int group) {
    if (group <= 32) __syncwarp();
    else __syncthreads();
  }

  // sortShares sorts each thread's share by odd-even transposition, which is stable.
  DEVICE void sortShares(const R& rows, int count) {
    const int valid = count - threadIdx.x * items;
    Item own[items];
#pragma unroll
    for (int k = 0; k < items; k++) own[k] = slots[threadIdx.x * items + k];
#pragma unroll 1
    for (int phase = 0; phase < items; phase += 2) {
#pragma unroll
      for (int parity = 0; parity < 2; parity++) {
#pragma unroll
        for (int k = parity; k + 1 < items; k += 2) {
          const Item x = own[k], y = own[k + 1];
          if (k + 1 < valid && rows.less(y, x)) own[k] = y, own[k + 1] = x;
        }
      }
    }
    put(own);
  }
};

// sortedTile returns item(i) for each i below count, sorted by the whole block.
template <class R, class F> DEVICE const Tile<R>& sortedTile(const R& rows, int count, F item) {
  __shared__ Tile<R> tile;
  tile.load(count, item);
  tile.sortShares(rows, count);
  bool met = true;
#pragma unroll 1
  for (int group = 2; group <= threads; group *= 2) {
    const int first = (threadIdx.x & -group) * R::items, width = group / 2 * R::items;
    tile.barrier(group);
    met &= tile.merge(rows, {min(first, count), min(first + width, count), min(first + 2 * width, count)}, group);
  }
  if (!__syncthreads_and(met)) tile.load(count, item);
  return tile;
}

// sortTile sorts the block's tile of rows into dst, which may be the keys.
template <class R> DEVICE void sortTile(typename R::Item* dst, const R& rows) {
  const i64 lo = i64(blockIdx.x) * R::tile;
  const int count = remaining(lo, rows.keys.n, R::tile);
  sortedTile(rows, count, [&](int i) { return rows[lo + i]; }).each(count, [&](int i, const typename R::Item& x) { dst[lo + i] = x; });
}

// SegmentRows stands in for Rows in a tile of whole segments, whose keys have ranks of type U.
template <class U> struct SegmentRows {
  struct alignas(sizeof(U) == 4 ? 8 : 4) Item {
    Bytes<sizeof(U), 4> rank;
    u32 startAndIndex;  // of the segment and of the row, counted from the tile's start
  };
  static constexpr int items = 13, tile = items * threads;
  DEVICE bool less(const Item x, const Item y) const {
    const u32 xStart = x.startAndIndex >> 16, yStart = y.startAndIndex >> 16;
    return (xStart < yStart) | ((xStart == yStart) & (as<U>(x.rank) < as<U>(y.rank)));
  }
};

// orderSegments sets order to the rows' indices, sorted by rank(row) within each segment. Block b takes
// the segments from firsts[b] up to firsts[b + 1], which fit in a tile.
template <class U, class I, class F> DEVICE void orderSegments(I* order, const i64* offsets, const i64* firsts, F rank) {
  using Item = typename SegmentRows<U>::Item;
  const i64 first = firsts[blockIdx.x], last = firsts[blockIdx.x + 1], lo = offsets[first];
  const int count = offsets[last] - lo;
  if (count == 0) return;
  sortedTile(SegmentRows<U>{}, count, [&](int i) {
    const i64 start = offsets[bisect(first, last - 1, [&](i64 s) { return offsets[s + 1] <= lo + i; })];
    return Item{as<Bytes<sizeof(U), 4>>(U(rank(lo + i))), u32(start - lo) << 16 | i};
  }).each(count, [&](int i, const Item& x) { order[lo + i] = lo + u16(x.startAndIndex); });
}

// A Round is the merges that one launch does, a tile for each block.
struct Round {
  i64* cuts;     // for each tile, the index in the first run at which it starts
  u32* crossed;  // set once the cuts of any round have not met
  i64 n, tile;
  i64 width, tilesPerPair;  // the length of a first run, and a power of two

  DEVICE Pair<i64> pairAt(i64 t) const {
    const i64 first = (t & -tilesPerPair) * tile;
    return {first, min(first + width, n), min(first + tilesPerPair * tile, n)};
  }

  // endCut returns the index in the first run at which tile t ends.
  DEVICE i64 endCut(i64 t, Pair<i64> pair) const { return (t + 1) * tile < pair.end ? cuts[t + 1] : pair.middle; }

  // plan takes a thread for each tile, and two launches: one finds the cuts, and the next checks them.
  template <class R, class Source> DEVICE void plan(const R& rows, const Source& from, bool check) const {
    const i64 t = i64(blockIdx.x) * threads + threadIdx.x;
    if (t * tile >= n) return;
    const Pair<i64> pair = pairAt(t);
    if (!check) cuts[t] = pair.cut(rows, from, t * tile);
    else if (u64(endCut(t, pair) - cuts[t]) > remaining(t * tile, n, tile)) *crossed = 1;
  }

  // merge returns the block's tile of the result, which starts at place lo() and has count() rows.
  template <class R, class Source> DEVICE const Tile<R>& merge(const R& rows, const Source& from) const {
    __shared__ Tile<R> merged;
    const Pair<i64> pair = pairAt(blockIdx.x);
    i64 start = cuts[blockIdx.x], end = endCut(blockIdx.x, pair);
    if (*crossed) start = min(lo(), pair.middle), end = min(lo() + count(), pair.middle);
    const int split = end - start;
    const i64 second = pair.other(lo(), start) - split;
    const auto item = [&](int i) { return from[(i < split ? start : second) + i]; };
    merged.load(count(), item);
    if (!__syncthreads_and(merged.merge(rows, {0, split, count()}, threads))) merged.load(count(), item);
    return merged;
  }

  DEVICE i64 lo() const { return blockIdx.x * tile; }
  DEVICE int count() const { return remaining(lo(), n, tile); }
};

// A SetOperation takes three launches: plan, count, and once the host has summed ends, write.
// With an order that is not consistent it keeps any rows, but stays in bounds.
template <class R> struct SetOperation {
  using Item = typename R::Item;
  static constexpr int matched = 1, onlyA = 2, onlyB = 4;  // the bits of a merge.Rule
  const R& rows;
  int rule;
  Cut<i64>* cuts;  // where each block starts, and the last ends
  u64* ends;       // for block b's result, at b + 1

  // plan finds cut t. A block may get one row more than its share.
  DEVICE void plan(i64 t) const {
    cuts[t] = Pair<i64>{0, rows.keys.split, rows.keys.n}.balancedCut(rows, rows, min(t * (R::tile - 1), rows.keys.n));
  }

  // A Share is a thread's steps. Bit k of kept says whether own[k] is in the result.
  struct Share {
    Item own[R::items];
    u32 kept = 0;
    int before = 0, total = 0;  // of the rows that the block keeps
  };

  // walk has finished with tile when it returns.
  DEVICE Share walk(Tile<R>& tile) const {
    __shared__ int totals[warps];
    const Cut<i64> start = cuts[blockIdx.x], stop = cuts[blockIdx.x + 1];
    const int split = remaining(start.i, stop.i, R::tile), count = split + remaining(start.j, stop.j, R::tile - split);
    if (count > 0) tile.load(count, [&](int i) { return rows[(i < split ? start.i : start.j - split) + i]; });
    const int place = min(int(threadIdx.x) * R::items, count), end = min(place + R::items, count);
    auto [i, j] = Pair<int>{0, split, count}.balancedCut(rows, tile.slots, place);
    Share s;
    Item x{}, y{};
    if (i < split) x = tile.slots[i];
    if (j < count) y = tile.slots[j];
#pragma unroll
    for (int k = 0; k < R::items; k++) {
      const int order = i >= split ? 1 : j >= count ? -1 : signOf(rows.cmp(rows.key(x), rows.key(y)));
      s.own[k] = order > 0 ? y : x;
      i += order <= 0, j += order >= 0;
      if (i + j - split <= end && rule & (order < 0 ? onlyA : order > 0 ? onlyB : matched)) s.kept |= 1 << k;
      if (order <= 0 && i < split) x = tile.slots[i];
      if (order >= 0 && j < count) y = tile.slots[j];
    }
    const int sum = warpInclusiveSum(__popc(s.kept));
    if (lane() == 31) totals[warp()] = sum;
    __syncthreads();
    s.before = sum - __popc(s.kept);
#pragma unroll
    for (int w = 0; w < warps; w++) s.before += w < warp() ? totals[w] : 0, s.total += totals[w];
    return s;
  }

  DEVICE void count() const {
    __shared__ Tile<R> tile;
    const int total = walk(tile).total;
    if (threadIdx.x == 0) ends[blockIdx.x + 1] = total;
  }

  // write calls f(place, item) for the first n rows of the result.
  template <class F> DEVICE void write(i64 n, F f) const {
    __shared__ Tile<R> tile;
    Share s = walk(tile);
#pragma unroll
    for (int k = 0; k < R::items; k++)
      if (s.kept >> k & 1) tile.slots[s.before++] = s.own[k];
    __syncthreads();
    const i64 lo = ends[blockIdx.x];
    tile.each(remaining(lo, n, s.total), [&](int i, const Item& item) { f(lo + i, item); });
  }
};

template <class R> DEVICE SetOperation<R> setOperation(const R& rows, int rule, i64* cuts, u64* ends) { return {rows, rule, (Cut<i64>*)cuts, ends}; }

}  // namespace sorting
