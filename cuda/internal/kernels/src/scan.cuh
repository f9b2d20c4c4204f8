// Reduce, scan and reduce by key, for any operator.
#pragma once
#include "lookback.cuh"
#include "operators.cuh"
#include "strip.cuh"

// Six tiles fill a multiprocessor's shared memory. A float sum needs more registers, and its
// look-back is slower: on an H200 a scan takes 0.82 ms with five blocks, and 0.69 with four.
constexpr int resident = 6;
template <class Op> constexpr int residentScans = Op::monotone || isScaled<typename Op::Partial> ? 4 : resident;

// foldItems combines a thread's items in a strip of count, going back to start at each head.
template <class Op, class T, class P> DEVICE P foldItems(Strip<T>& strip, int count, Op op, u32 heads, P start) {
  P total = op.neutral;
#pragma unroll(unrolling<P, Strip<T>::rows>)
  for (int r = 0; r < strip.rows; r++) {
    const Chunk<T> chunk = strip.mine(r);
#pragma unroll
    for (int c = 0; c < chunk.size; c++) {
      const int item = r * chunk.size + c;
      total = op(heads >> item & 1 ? start : total, operand<Op>(chunk.at[c], lane() * strip.items + item < count));
    }
  }
  return total;
}

// foldColumns combines a thread's share of a strip in the order that it is quickest to read.
template <class Op, class T> DEVICE T foldColumns(const T* src, int count, Op op) {
  constexpr int rows = Strip<T>::rows, perChunk = Chunk<T>::size;
  T total = op.neutral;
  if (count == Strip<T>::size && isAligned(src)) {
    Chunk<T> loaded[rows];
#pragma unroll
    for (int r = 0; r < rows; r++) loaded[r] = bitCast<Chunk<T>>(((const uint4*)src)[r * 32 + lane()]);
#pragma unroll
    for (int i = 0; i < rows * perChunk; i++) total = op(total, loaded[i / perChunk].at[i % perChunk]);
  } else {
#pragma unroll 2
    for (int i = lane() * perChunk; i < count; i += 32 * perChunk)
#pragma unroll
      for (int c = 0; c < perChunk; c++) total = op(total, i + c < count ? src[i + c] : op.neutral);
  }
  return total;
}

// foldBlock combines the threads' totals in order, and writes the result.
template <class Op, class T, class P> DEVICE void foldBlock(T* dst, Op op, P total) {
  __shared__ P totals[warps];
#pragma unroll
  for (int step = 1; step < 32; step *= 2) total = op(total, fromLane(total, lane() + step));
  if (lane() == 0) totals[warp()] = total;
  __syncthreads();
  if (threadIdx.x > 0) return;
#pragma unroll
  for (int w = 1; w < warps; w++) total = op(total, totals[w]);
  *dst = T(total);
}

// reduceTiles sets dst[t] to the total of tile t, for a built-in operator.
template <class Op, class T> DEVICE void reduceTiles(T* dst, const T* src, i64 n, Op op) {
  const i64 lo = i64(blockIdx.x) * Strip<T>::tile + warp() * Strip<T>::size;
  foldBlock(dst + blockIdx.x, op, foldColumns(src + lo, remaining(lo, n, Strip<T>::size), op));
}

// A Prefix is all that precedes a thread's items in their segment. Its parts are
// added from the nearest outwards. That way each total passed on is exactly the
// last result before it, and so a sum of non-negative floats never decreases.
template <class Op> struct Prefix {
  using T = typename Op::Partial;
  using C = typename Op::Carry;
  T parts[6];  // the levels of a Sklansky scan of the lanes, then the earlier warps
  C carry;     // the earlier tiles
  u64 marks;   // before the warp's strip

  DEVICE T before(Op op, T x) const {
#pragma unroll
    for (T part : parts) x = op(part, x);
    return T(op(carry, C(x)));
  }
};

// findPrefix is called by the whole block, with each thread's total since its last head.
template <bool counted, class Op, class T>
DEVICE Prefix<Op> findPrefix(Chain* chain, u32 tile, Op op, T start, T total, u32 heads) {
  using C = typename Op::Carry;
  __shared__ T totals[warps];
  __shared__ u32 counts[warps];
  __shared__ Running<C> earlier;

  Prefix<Op> prefix;
  const u32 restarts = __ballot_sync(allLanes, heads != 0), restartsBelow = restarts & lanesBelow();
#pragma unroll
  for (int level = 0; level < 5; level++) {
    const int half = lane() >> level << level;
    const T lower = fromLane(total, half - 1);
    const bool reaches = (lane() >> level & 1) && restartsBelow >> half == 0;
    prefix.parts[level] = reaches ? lower : op.neutral;
    if (reaches && heads == 0) total = op(lower, total);
  }
  const u32 count = counted ? warpSum(__popc(heads)) : restarts != 0;
  if (lane() == 31) totals[warp()] = total, counts[warp()] = count;
  __syncthreads();

  T value = op.neutral;
  u32 marks = 0, marksBefore = 0;
  prefix.parts[5] = op.neutral;
#pragma unroll(unrolling<T, warps>)
  for (int w = 0; w < warps; w++) {
    if (w == warp() && restartsBelow == 0) prefix.parts[5] = value;
    if (w == warp()) marksBefore = marks;
    value = counts[w] > 0 ? totals[w] : op(value, totals[w]);
    marks += counts[w];
  }
  if (warp() == 0) {
    Running<C> found{C(value), marks};
    if constexpr (Op::builtin) found = lookBack<counted>(chain, tile, op, C(start), found);
    else found = lookBackInGroups(chain, tile, op, C(start), found);
    if (lane() == 0) earlier = found;
  }
  __syncthreads();
  prefix.carry = marksBefore == 0 && restartsBelow == 0 ? earlier.value : C(op.neutral);
  prefix.marks = earlier.marks + marksBefore;
  return prefix;
}

// scanItems replaces each of a thread's items with pick(result before it, result
// through it, whether it is a head). It returns the result through the last.
template <class Op, class T, class P, class Pick>
DEVICE T scanItems(Strip<T>& strip, int count, Op op, const Prefix<Op>& prefix, u32 heads, P start, Pick pick) {
  P result = prefix.before(op, op.neutral), local = op.neutral;
  bool open = true;
#pragma unroll(unrolling<P, 2>)
  for (int r = 0; r < strip.rows; r++, heads >>= strip.perChunk) {
    Chunk<T> chunk = strip.mine(r);
#pragma unroll
    for (int c = 0; c < chunk.size; c++) {
      const bool head = heads >> c & 1;
      const P previous = result, x = operand<Op>(chunk.at[c], lane() * strip.items + r * chunk.size + c < count);
      if constexpr (Op::monotone) {
        open &= !head;
        local = op(head ? start : local, x);
        result = open ? prefix.before(op, local) : local;
      } else {
        result = op(head ? start : result, x);
      }
      chunk.at[c] = T(pick(previous, result, head));
    }
    strip.mine(r) = chunk;
  }
  return T(result);
}

// scanTile starts every segment of an exclusive scan from init. A product of floats may have no dst.
template <bool segmented, class Op, class T>
DEVICE void scanTile(Chain* chain, T* dst, const T* src, i64 n, Op op, T init, bool exclusive, T* last, Marks marks) {
  using P = typename Op::Partial;
  const P start = exclusive ? P(init) : op.neutral;
  __shared__ Strip<T> strips[warps];
  Strip<T>& strip = strips[warp()];
  const u32 tile = takeTicket(&chain->tickets);
  const i64 lo = i64(tile) * strip.tile + warp() * strip.size;
  const int count = remaining(lo, n, strip.size);
  if (!segmented) prefetchStrip(src, lo + tilesAhead * strip.tile, n);
  const u32 heads = segmented ? marks.load<Strip<T>::items>(lo, count) : 0;
  strip.load(src + lo, count, T(op.neutral));
  const auto prefix = findPrefix<false>(chain, tile, op, start, foldItems(strip, count, op, heads, start), heads);
  const T result = scanItems(strip, count, op, prefix, heads, start,
                             [=](P before, P through, bool head) { return !exclusive ? through : head ? start : before; });
  if (!isScaled<P> || dst) strip.store(dst + lo, count);
  if (last && count > 0 && lo + count == n && lane() == (count - 1) / strip.items) *last = result;
}

// reduceRuns has each head write its own key, and the total of the run before it.
template <class Op, class T>
DEVICE void reduceRuns(Chain* chain, void* dstKeys, T* dst, const T* src, i64 n, Op op, u64* runs, Marks keys) {
  using P = typename Op::Partial;
  __shared__ Strip<T> strips[warps];
  Strip<T>& strip = strips[warp()];
  const u32 tile = takeTicket(&chain->tickets);
  const i64 lo = i64(tile) * strip.tile + warp() * strip.size;
  const int count = remaining(lo, n, strip.size);
  prefetchStrip(src, lo, n);  // while the keys are read
  const u32 heads = keys.load<Strip<T>::items>(lo, count);
  strip.load(src + lo, count, T(op.neutral));
  const auto prefix = findPrefix<true>(chain, tile, op, op.neutral, foldItems(strip, count, op, heads, op.neutral), heads);
  const T result = scanItems(strip, count, op, prefix, heads, op.neutral, [](P before, P, bool) { return before; });
  __syncwarp();
  forEachMarked<Strip<T>::items>(heads, [&](int j, int i) {
    const u64 run = prefix.marks + j;
    if (run > 0) dst[run - 1] = strip[i];
    if (keys.width == 4) ((u32*)dstKeys)[run] = ((const u32*)keys.data)[lo + i];
    else ((u64*)dstKeys)[run] = ((const u64*)keys.data)[lo + i];
  });
  if (count > 0 && lo + count == n) {
    const u64 all = prefix.marks + warpSum(__popc(heads));
    if (lane() == (count - 1) / strip.items) dst[all - 1] = result, *runs = all;
  }
}

#define REDUCE_KERNEL(name, Op, T) \
  KERNEL(threads) reduce_##name(T* dst, const T* src, i64 n, T neutral) { reduceTiles(dst, src, n, makeOperator<Op>(neutral)); }

#define SCAN_KERNEL(name, Op, T)                                                                                  \
  KERNEL(threads, residentScans<Op>)                                                                              \
  scan_##name(Chain* chain, T* dst, const T* src, i64 n, T neutral, T init, int exclusive, T* last) {            \
    scanTile<false>(chain, dst, src, n, makeOperator<Op>(neutral), init, exclusive, last, Marks{});                          \
  }

#define SEGMENTS_KERNEL(name, Op, T)                                                                              \
  KERNEL(threads, residentScans<Op>)                                                                              \
  segments_##name(Chain* chain, T* dst, const T* src, i64 n, T neutral, T init, int exclusive, const void* marks, \
                  int width, int isFloat) {                                                                       \
    scanTile<true>(chain, dst, src, n, makeOperator<Op>(neutral), init, exclusive, (T*)nullptr, Marks{marks, width, isFloat != 0}); \
  }

#define RUNS_KERNEL(name, Op, T)                                                                                  \
  KERNEL(threads, resident)                                                                                       \
  runs_##name(Chain* chain, void* dstKeys, T* dst, const T* src, i64 n, T neutral, u64* runs, const void* keys,   \
              int width, int isFloat) {                                                                           \
    reduceRuns(chain, dstKeys, dst, src, n, makeOperator<Op>(neutral), runs, Marks{keys, width, isFloat != 0});               \
  }
