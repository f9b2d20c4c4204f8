// Merges, set operations and joins of two sorted inputs.
//
// A first kernel checks their order and cuts them into tiles. In a second, each thread walks its share
// of a tile, and notes in two words which input each step took from. The warp then writes whole lines.
#pragma once
#include "rows.cuh"
#include "scan.cuh"

namespace sorting {

// A thread walks mergeSteps keys, and checks checkSteps.
template <class K> constexpr int mergeSteps = keysIn<K>(128, 32);
template <class K> constexpr int checkSteps = keysIn<K>(64, 16);

struct Inputs {
  const void *a, *b;
  i64 lenA, lenB;
};

// Joined is the keys of a and then b, encoded.
template <class Order> struct Joined {
  using K = typename Order::Key;
  const Order& order;
  const Inputs& in;
  DEVICE decltype(auto) operator[](i64 i) const { return order.encode(*(i < in.lenA ? (const K*)in.a + i : (const K*)in.b + (i - in.lenA))); }
};

// CheckOrder notes the first key that belongs before its left neighbour, in a and then b, which so many
// more rows follow. The first blocks find the cuts meanwhile, since that takes long but reads little.
struct CheckOrder {
  static constexpr int resident = 4;
  Inputs in;
  u64* unsorted;
  i64 after;
  Cut<i64>* cuts;
  i64 cutCount, spacing, balanced;

  template <class Order> DEVICE void run(const Order& order) const {
    using K = typename Order::Key;
    constexpr int span = checkSteps<K> * threads;
    const i64 n = in.lenA + in.lenB, block = blockIdx.x - (cutCount + threads - 1) / threads;
    if (block < 0) return findCut(order, i64(blockIdx.x) * threads + threadIdx.x, n);

    const i64 blocksOfA = (in.lenA + span - 1) / span;
    const bool inA = block < blocksOfA;
    const i64 lo = (inA ? block : block - blocksOfA) * span, gaps = (inA ? in.lenA : in.lenB) - 1;
    const K* const keys = (const K*)(inA ? in.a : in.b) + lo + threadIdx.x;
    const auto descends = [&](int i) { return order.less(order.encode(keys[i + 1]), order.encode(keys[i])); };
    if (lo + span <= gaps) {
      bool any = false;
#pragma unroll
      for (int i = 0; i < span; i += threads) any |= descends(i);
      if (!any) return;
    }
    const int left = remaining(lo + threadIdx.x, gaps, span - threadIdx.x);
#pragma unroll 1
    for (int i = 0; i < left; i += threads)
      if (descends(i)) return noteFirst(unsorted, (inA ? 0 : in.lenA) + lo + threadIdx.x + i + 1, n + after);
  }

  template <class Order> DEVICE void findCut(const Order& order, i64 t, i64 n) const {
    if (t >= cutCount) return;
    const Pair<i64> pair{0, in.lenA, n};
    const Joined<Order> keys{order, in};
    const i64 place = min(t * spacing, n), i = pair.cut(order, keys, place);
    cuts[t] = balanced ? pair.balanced(order, keys, place, i) : Cut<i64>{i, pair.other(place, i)};
  }
};

// A Window is a block's keys: those of a in the slots below split, and those of b from there to count.
// Large keys stay in their arrays, and an Item is then a pointer.
template <class Order> struct Window {
  using K = typename Order::Key;
  static constexpr int steps = mergeSteps<K>, size = steps * threads;
  static constexpr bool holds = sizeof(K) <= 64;
  const Order& order;
  K* held;
  i64 firstA, firstB;  // the index in each input that slot 0 would have
  const K *a, *b;      // the same as pointers
  int split, count;

  // A gap after each thread's share avoids bank conflicts where the shares start evenly spaced.
  static __host__ __device__ constexpr u32 padded(u32 slot) { return steps >= 8 ? slot + slot / steps : slot; }

  // The whole block calls this.
  DEVICE Window(const Order& order, const Inputs& in, Cut<i64> start, Cut<i64> stop) : order(order) {
    split = remaining(start.i, stop.i, size), count = split + remaining(start.j, stop.j, size - split);
    firstA = start.i, firstB = start.j - in.lenA - split;
    a = (const K*)in.a + firstA, b = (const K*)in.b + firstB;
    if constexpr (holds) {
      __shared__ K slots[padded(size)];
      held = slots;
      const K *const fromA = opaque(a + threadIdx.x), *const fromB = opaque(b + threadIdx.x);
      K* const column = slots + padded(threadIdx.x);
      const int leftOfA = split - threadIdx.x, left = count - threadIdx.x;
      K got[steps] = {};
#pragma unroll
      for (int k = 0; k < steps; k++) {
        const K* const from = k * threads < leftOfA ? fromA : fromB;
        if (k * threads < left) got[k] = from[k * threads];
      }
#pragma unroll
      for (int k = 0; k < steps; k++) column[padded(k * threads)] = order.encode(got[k]);
      __syncthreads();
    }
  }

  DEVICE auto operator[](int slot) const {
    if constexpr (holds) return held[padded(slot)];
    else return (slot < split ? a : b) + slot;
  }
  template <class Item> DEVICE bool less(const Item x, const Item y) const {
    if constexpr (holds) return order.less(x, y);
    else return order.less(*x, *y);
  }
  // firstDescent returns what noteFirst would keep, for a window that has all of a and b. The whole block calls it.
  DEVICE u32 firstDescent() const {
    __shared__ u32 noted;
    if (threadIdx.x == 0) noted = 0;
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x + 1; i < count; i += threads)
      if (i != split && less((*this)[i], (*this)[i - 1])) atomicMax(&noted, count - i);
    __syncthreads();
    return noted;
  }
  DEVICE K key(int slot) const {
    if constexpr (holds) return order.encode(held[padded(slot)]);
    else return *(*this)[slot];
  }
};

// stepIf advances an index and notes the step, in two instructions. Left to itself, the compiler keeps every step in a register.
DEVICE void stepIf(bool wanted, int& index, u32& steps, u32 step) {
  asm("{.reg .pred p; setp.ne.u32 p, %2, 0; @p add.s32 %0, %0, 1; @p or.b32 %1, %1, %3;}" : "+r"(index), "+r"(steps) : "r"(u32(wanted)), "r"(step));
}

// A Move takes the row in a slot to a place, which counts from the warp's first.
struct Move {
  int slot, place;
  bool wanted;
};

// A Share is a thread's steps from a cut on, a bit for each. In a set operation, a step takes equal keys from both inputs.
template <class W, bool isSet> struct Share {
  static constexpr int steps = W::steps, keyBatch = isSet ? 4 : 8;
  const W& window;
  Cut<int> start;
  u32 fromA = 0, fromB = 0;
  u32 kept = 0;    // the steps whose rows a set operation keeps
  int before = 0;  // the rows that the warp's earlier lanes keep

  DEVICE Share(const W& w) : window(w) {
    const Pair<int> pair{0, w.split, w.count};
    const int place = min(int(threadIdx.x) * steps, w.count), i = pair.cut(w, w, place);
    start = isSet ? pair.balanced(w, w, place, i) : Cut<int>{i, pair.other(place, i)};
    if (__all_sync(allLanes, start.i + steps < w.split && start.j + steps < w.count)) walkFreely();
    else walkNearEnd();
    if constexpr (isSet) {  // matches have taken the walk into the next share
      const int rows = min(place + steps, w.count) - (start.i + start.j - w.split);
      const u32 own = lowBits(bisect(0, steps, [&](int k) { return __popc(fromA << (31 - k)) + __popc(fromB << (31 - k)) <= rows; }));
      fromA &= own, fromB &= own;
    }
  }

  // walkFreely cannot reach the end of either input. It has no branches.
  DEVICE void walkFreely() {
    const W& w = window;
    int i = start.i, j = start.j;
    auto x = w[i], y = w[j];
#pragma unroll
    for (int k = 0; k < steps; k++) {
      const bool takesA = !w.less(y, x), takesB = isSet ? !w.less(x, y) : !takesA;
      stepIf(takesA, i, fromA, 1u << k);
      if constexpr (isSet) {
        stepIf(takesB, j, fromB, 1u << k);
        x = w[i], y = w[j];
      } else {
        j = start.i + start.j + k + 1 - i;
        const auto next = w[takesA ? i : j];
        x = takesA ? next : x, y = takesA ? y : next;
      }
    }
  }

  DEVICE void walkNearEnd() {
    const W& w = window;
    int i = start.i, j = start.j;
#pragma unroll 1
    for (int k = 0; k < steps && (i < w.split || j < w.count); k++) {
      bool takesA = i < w.split, takesB = j < w.count;
      if (takesA && takesB) {
        const auto x = w[i], y = w[j];
        takesA = !w.less(y, x), takesB = isSet ? !w.less(x, y) : !takesA;
      }
      fromA |= u32(takesA) << k, fromB |= u32(takesB) << k;
      i += takesA, j += takesB;
    }
  }

  // keepAll makes a merge pass its rows on unmerged if the threads' shares do not meet. The whole block calls it.
  DEVICE void keepAll() {
    __shared__ int starts[threads];
    starts[threadIdx.x] = start.i;
    __syncthreads();
    if (__syncthreads_and(start.i + __popc(fromA) == (threadIdx.x + 1 < threads ? starts[threadIdx.x + 1] : window.split))) return;
    start.i = min(int(threadIdx.x) * steps, window.split);
    fromA = lowBits(min(window.split - start.i, steps));
  }

  // each calls f on batches of the warp's moves. A set operation wants those to places below room.
  template <int most, class F> DEVICE void each(int room, F f) const {
    constexpr int batch = most < steps ? most : steps;
    if constexpr (isSet) eachKept<batch>(room, f);
    else eachMerged<batch>(f);
  }

  // eachMerged has a lane for each step, which finds its slot from the steps before it.
  template <int batch, class F> DEVICE void eachMerged(F f) const {
    const int first = warp() * 32 * steps;
    const u32 bit = 1u << lane() % steps;
#pragma unroll 1
    for (int row = 0; row < steps; row += batch) {
      Move moves[batch];
#pragma unroll
      for (int k = 0; k < batch; k++) {
        const int owner = (row + k) * (32 / steps) + lane() / steps, place = 32 * row + lane();
        const u32 a = __shfl_sync(allLanes, fromA, owner);
        const int i = __shfl_sync(allLanes, start.i, owner) + __popc(a & (bit - 1)), j = window.split + first + place + 32 * k - i;
        moves[k] = {a & bit ? i : j, place + 32 * k, 32 * k < window.count - first - place};
      }
      f(moves);
    }
  }

  // eachKept first has the lanes list the slots that they keep, as many as fit at a time, so that dropped rows cost nothing.
  template <int batch, class F> DEVICE void eachKept(int room, F f) const {
    u16* const list = keptSlots();
    const int total = min(__shfl_sync(allLanes, before + __popc(kept), 31), room);
    u32 unlisted = kept;
    int next = before;
#pragma unroll 1
    for (int lo = 0; lo < total; lo += listLen) {
#pragma unroll 1
      for (; unlisted != 0 && next < lo + listLen; next++) {
        const u32 bit = unlisted & -unlisted;
        const bool isA = fromA & bit;
        list[next - lo] = (isA ? start.i : start.j) + __popc((isA ? fromA : fromB) & (bit - 1));
        unlisted ^= bit;
      }
      __syncwarp();
      const int count = min(total - lo, int(listLen));
#pragma unroll 1
      for (int at = lane(); at < count; at += 32 * batch) {
        Move moves[batch];
#pragma unroll
        for (int k = 0; k < batch; k++) moves[k] = {32 * k < count - at ? list[at + 32 * k] : 0, lo + at + 32 * k, 32 * k < count - at};
        f(moves);
      }
      __syncwarp();
    }
  }

  static constexpr int listLen = 32 * (steps < 16 ? steps : 16);
  static DEVICE u16* keptSlots() {
    __shared__ u16 lists[warps][listLen];
    return lists[warp()];
  }
};

// Outputs is where rows go, and where their values come from.
struct Outputs {
  void *keys, *vals;
  const void *aVals, *bVals;
  Layout layout;

  // write puts a warp's rows from index lo on, as far as there is room.
  template <class S> DEVICE void write(const S& share, i64 lo, int room) const {
    const auto& w = share.window;
    auto* const dst = opaque((decltype(w.key(0))*)keys + lo);
    share.template each<S::keyBatch>(room, [&](const auto& moves) {
#pragma unroll
      for (const Move m : moves)
        if (m.wanted) dst[m.place] = w.key(m.slot);
    });
    layout.apply([&](auto unit) {
      using U = decltype(unit);
      const u32 units = layout.units;
      const U *const a = opaque((const U*)aVals + w.firstA * units), *const b = opaque((const U*)bVals + w.firstB * units);
      U* const to = opaque((U*)vals + lo * units);
      share.template each<(sizeof(U) > 1 ? 4 : 1)>(room, [&](const auto& moves) {
        constexpr int batch = sizeof moves / sizeof(Move);
#pragma unroll 1
        for (u32 u = 0; u < units; u++) {
          U got[batch] = {};
#pragma unroll
          for (int k = 0; k < batch; k++)
            if (const Move m = moves[k]; m.wanted) got[k] = (m.slot < w.split ? a : b)[u64(u32(m.slot)) * units + u];
#pragma unroll
          for (int k = 0; k < batch; k++)
            if (moves[k].wanted) to[u64(u32(moves[k].place)) * units + u] = got[k];
        }
      });
    });
  }
};

// Tiles is what CheckOrder has left for the second kernel. A single tile has no cuts and no gate, and checks itself, which saves a launch.
struct Tiles {
  Inputs in;
  Gate gate;
  const Cut<i64>* cuts;

  DEVICE Cut<i64> cut(u32 t) const { return cuts ? cuts[t] : Cut<i64>{t * in.lenA, in.lenA + t * in.lenB}; }

  // prefetch has each thread ask the L2 cache for a line of a later tile, which then keeps the tiles after it waiting for less.
  template <class K> DEVICE void prefetch(u32 tile) const {
    constexpr int tilesAhead = 256, perLine = mergeSteps<K>;
    if (tile + tilesAhead >= gridDim.x) return;
    const Cut<i64> start = cuts[tile + tilesAhead], stop = cuts[tile + tilesAhead + 1];
    const i64 i = start.i + threadIdx.x * perLine, j = start.j + (i - stop.i);
    if (j < stop.j) asm volatile("prefetch.global.L2 [%0];" ::"l"(i < stop.i ? (const K*)in.a + i : (const K*)in.b + (j - in.lenA)));
  }

  template <class W> DEVICE bool refusesOwn(const W& window) const {
    if (cuts) return false;
    const u32 noted = window.firstDescent();
    if (threadIdx.x == 0) *gate.report = noted;
    return noted != 0;
  }
};

// MergeTiles loses no row even if the order is not consistent: where cuts do not meet, rows are passed on unmerged.
struct MergeTiles {
  static constexpr int resident = 5;
  Tiles tiles;
  Outputs out;
  const u64* crossed;  // set by check_cuts

  template <class Order> DEVICE void run(const Order& order) const {
    using W = Window<Order>;
    const Inputs& in = tiles.in;
    const i64 lo = i64(blockIdx.x) * W::size;
    Cut<i64> start = tiles.cut(blockIdx.x), stop = tiles.cut(blockIdx.x + 1);
    const bool shut = tiles.gate.isShut();
    const auto unmerged = [&](i64 place) { return Cut<i64>{min(place, in.lenA), max(place, in.lenA)}; };
    if (!Order::consistent && *crossed) start = unmerged(lo), stop = unmerged(min(lo + W::size, in.lenA + in.lenB));
    const W window(order, in, start, stop);
    if (shut || tiles.refusesOwn(window)) return;
    Share<W, false> share(window);
    if constexpr (!Order::consistent) share.keepAll();
    out.write(share, lo + warp() * 32 * W::steps, W::size);
  }
};

// CombineTiles is a set operation. With an order that is not consistent it keeps any rows, but at most so many.
struct CombineTiles {
  static constexpr int resident = 4;  // on an H200 a fifth block was slower, since it spills registers
  Tiles tiles;
  Outputs out;
  Chain* chain;
  u64* total;
  i64 rule, most;

  template <class Order> DEVICE void run(const Order& order) const {
    using W = Window<Order>;
    const u32 tile = takeTicket(&chain->tickets);
    const Cut<i64> start = tiles.cut(tile), stop = tiles.cut(tile + 1);
    const bool shut = tiles.gate.isShut();
    const W window(order, tiles.in, start, stop);
    if (shut || tiles.refusesOwn(window)) return;
    tiles.prefetch<typename W::K>(tile);
    Share<W, true> share(window);
    constexpr int matched = 1, onlyA = 2, onlyB = 4;  // the bits of a merge.Rule
    const u32 a = share.fromA, b = share.fromB, kept = (rule & matched ? a & b : 0) | (rule & onlyA ? a & ~b : 0) | (rule & onlyB ? b & ~a : 0);
    const int through = warpInclusiveSum(__popc(kept));
    share.kept = kept, share.before = through - __popc(kept);
    const u64 lo = findPrefix<true>(chain, tile, Xor<u32>{{0}}, 0u, 0u, kept).marks;
    out.write(share, lo, remaining(lo, most, W::size));
    if (tile == gridDim.x - 1 && threadIdx.x == threads - 1) *total = lo + through;
  }
};

// MatchTiles finds where each key of a starts in b, and sets ends[i + 1] to the number of matches of key i.
struct MatchTiles {
  static constexpr int resident = 5;
  Tiles tiles;
  Unsigneds firsts;
  u64* ends;

  template <class Order> DEVICE void run(const Order& order) const {
    using W = Window<Order>;
    if (tiles.gate.isShut()) return;
    const W w(order, tiles.in, tiles.cut(blockIdx.x), tiles.cut(blockIdx.x + 1));
    if (tiles.refusesOwn(w)) return;
    const auto* const b = (const typename W::K*)tiles.in.b;
    const i64 lo = i64(blockIdx.x) * W::size + warp() * 32 * W::steps;
    Share<W, false>(w).template each<1>(W::size, [&](const auto& moves) {
      const Move m = moves[0];
      if (!m.wanted || m.slot >= w.split) return;
      const i64 index = w.firstA + m.slot, first = lo + m.place - index;
      const auto key = w[m.slot];
      firsts.set(index, first);
      ends[index + 1] = gallop(tiles.in.lenB - first, [&](i64 j) { return !order.less(key, order.encode(b[first + j])); });
    });
  }
};

}  // namespace sorting

#define CHECK_CUTS_KERNEL()                                                                        \
  KERNEL(threads) check_cuts(u64* crossed, const sorting::Cut<i64>* cuts, i64 tiles) {             \
    FOR_EACH(t, tiles) if (cuts[t + 1].i < cuts[t].i || cuts[t + 1].j < cuts[t].j) *crossed = 1;   \
  }

// list_pairs writes the n pairs of a join, once the host has summed the ends of MatchTiles.
#define LIST_PAIRS_KERNEL()                                                                                                     \
  KERNEL(threads) list_pairs(void* dstA, void* dstB, i64 width, i64 n, void* firsts, i64 firstsWidth, const u64* ends, i64 keys) { \
    sorting::forOwners(ends, keys, n, [=](i64 i, i64 owner) {                                                                   \
      sorting::Unsigneds{dstB, width}.set(i, sorting::Unsigneds{firsts, firstsWidth}.wide(owner) + (i - ends[owner]));          \
      sorting::Unsigneds{dstA, width}.set(i, owner);                                                                            \
    });                                                                                                                         \
  }
