// Merge sort, by merge path.
//
// Searches say where each block's and each thread's share of a merge starts. With an order that is
// not consistent the shares might overlap or leave gaps, so they are checked, and where they do not
// meet, the elements are passed on unmerged. So none is ever lost.
#pragma once
#include "rows.cuh"

namespace sorting {

// Rows is the keys that are sorted, and their order. An Item stands for a row on its way:
// it starts with the key unless that is large, and ends with the row's index if that is needed.
template <class ItemType, int itemsPerThread, bool holdsKey, bool holdsIndex, class I, class K, class Cmp> struct Rows {
  using Item = ItemType;
  static constexpr int items = itemsPerThread, tile = items * threads;
  static constexpr bool consistent = false;
  const K* keys;
  i64 n;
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
  static DEVICE bool staysPut(const Item*, int, Pair<int>) { return false; }
};

template <class Item, int items, bool holdsKey, bool holdsIndex, class I, class K, class Cmp>
DEVICE Rows<Item, items, holdsKey, holdsIndex, I, K, Cmp> rowsOf(const K* keys, i64 n, Cmp cmp) {
  return {keys, n, cmp};
}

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
    const bool moves = !R::staysPut(slots, place, pair);
    int i = 0;
    Item own[items];
    if (moves) {
      cuts[threadIdx.x] = i = pair.cut(rows, slots, place);
      int j = pair.other(place, i);
      Item x{}, y{};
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
    }
    barrier(group);
    if (moves) put(own);
    return R::consistent || ((threadIdx.x + 1) & (group - 1)) == 0 || cuts[threadIdx.x + 1] == min(i, pair.middle);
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

// sortLoaded sorts the first count rows of a tile, and reports whether all the thread's shares met the next.
template <class R> DEVICE bool sortLoaded(Tile<R>& tile, const R& rows, int count) {
  tile.sortShares(rows, count);
  bool met = true;
#pragma unroll 1
  for (int group = 2; group <= threads && group / 2 * R::items < count; group *= 2) {
    const int first = (threadIdx.x & -group) * R::items, width = group / 2 * R::items;
    tile.barrier(group);
    met &= tile.merge(rows, {min(first, count), min(first + width, count), min(first + 2 * width, count)}, group);
  }
  return met;
}

// sortTile sorts the block's tile of rows into dst, which may be the keys.
template <class R> DEVICE void sortTile(typename R::Item* dst, const R& rows) {
  const i64 lo = i64(blockIdx.x) * R::tile;
  const int count = remaining(lo, rows.n, R::tile);
  __shared__ Tile<R> tile;
  const auto item = [&](int i) { return rows[lo + i]; };
  tile.load(count, item);
  if (!__syncthreads_and(sortLoaded(tile, rows, count))) tile.load(count, item);
  tile.each(count, [&](int i, const typename R::Item& x) { dst[lo + i] = x; });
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

}  // namespace sorting
