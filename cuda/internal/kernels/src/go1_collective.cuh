// Package device/collective, and the built-in operators of package op. This is a part of
// go1_device.cuh. Threads that have returned take no part, so each function first finds the live ones.
#pragma once

namespace go::op {

// An Op is a constant wherever it is used, so choosing costs nothing.
enum class Op { zero, Sum, Prod, Min, Max, And, Or, Xor };

template <class F> GO_FUNC Complex<F> apply(Op o, Complex<F> a, Complex<F> b) { return o == Op::Sum ? a + b : a * b; }

template <class T> GO_FUNC T apply(Op o, T a, T b) {
  if (o == Op::Min || o == Op::Max) return o == Op::Min ? go::min(a, b) : go::max(a, b);
  if constexpr (atomic::isFloat<T>) {
    return o == Op::Sum ? a + b : a * b;
  } else {
    return o == Op::Sum ? add(a, b) : o == Op::Prod ? mul(a, b) : T(o == Op::And ? a & b : o == Op::Or ? a | b : a ^ b);
  }
}

}  // namespace go::op

namespace go::collective {

using device::barrier, device::blockSize, device::laneID, device::Lanes, device::shuffle, device::Thread, device::threadID, device::warpCount;
using op::Op;

GO_FUNC i32 highestLane(u32 lanes) { return i32(bits::Len(lanes)) - 1; }
GO_FUNC u32 lanesBefore(u32 lanes) { return lanes & device::lowLanes(laneID()); }

// A Group is the live threads of a warp or a block.
struct WarpGroup {
  u32 live;

  GO_FUNC explicit WarpGroup(u32 mask) : live(__ballot_sync(mask, true) & mask) {}
  GO_FUNC void sync() const { __syncwarp(live); }
  GO_FUNC u32 index() const { return bits::OnesCount(lanesBefore(live)); }
  GO_FUNC u32 count() const { return bits::OnesCount(live); }
};

struct BlockGroup {
  u32* live;  // for each warp, after the next sync

  // join is a barrier, so the last collective is done with its shared memory.
  GO_FUNC WarpGroup join() {
    __shared__ u32 lanes[warpCount];
    live = lanes;
    const bool someReturned = device::barrierCount(true) != blockSize;
    const WarpGroup own(device::existingLanes());
    if (someReturned) {  // perhaps a whole warp, which cannot say so
      for (u32 w = own.index(); w < warpCount; w += own.count()) live[w] = 0;
      barrier();
    }
    if (own.index() == 0) live[threadID() / 32] = own.live;
    return own;
  }
  GO_FUNC void sync() const { barrier(); }
  GO_FUNC u32 inWarpsBelow(u32 end) const {
    u32 n = 0;
    for (u32 w = 0; w < end; w++) n += bits::OnesCount(live[w]);
    return n;
  }
  GO_FUNC u32 index() const { return inWarpsBelow(threadID() / 32) + bits::OnesCount(lanesBefore(live[threadID() / 32])); }
  GO_FUNC u32 count() const { return inWarpsBelow(warpCount); }
};

// A Partial is some values combined, or none.
template <class T> struct Partial {
  T value;
  bool any;

  GO_FUNC T then(Op o, T x) const { return any ? op::apply(o, value, x) : x; }
  GO_FUNC T after(Op o, T x) const { return any ? op::apply(o, x, value) : x; }
};

// scan doubles the run of live lanes that each has combined, and its link to the lane before that run.
template <class T> GO_FUNC T scan(WarpGroup g, T v, Op o) {
  i32 link = highestLane(lanesBefore(g.live));
#pragma unroll
  for (i32 run = 1; run < 32; run *= 2) {
    const u32 source = link >= 0 ? link : laneID();
    const T earlier = shuffle(g.live, v, source);
    if (link >= 0) v = op::apply(o, earlier, v);
    link = g.live == ~0u ? i32(laneID()) - 2 * run : shuffle(g.live, link, source);
  }
  return v;
}

template <class T> GO_FUNC T last(WarpGroup g, T v) { return shuffle(g.live, v, highestLane(g.live)); }

template <class T> GO_FUNC Partial<T> previous(WarpGroup g, T v) {
  const i32 lane = highestLane(lanesBefore(g.live));
  return {shuffle(g.live, v, lane >= 0 ? lane : laneID()), lane >= 0};
}

template <class T> GO_FUNC T WarpInclusiveScan(Lanes l, T v, Op o) { return scan(WarpGroup(l.mask), v, o); }

template <class T> GO_FUNC T WarpReduce(Lanes l, T v, Op o) {
  const WarpGroup g(l.mask);
  return last(g, scan(g, v, o));
}

template <class T> GO_FUNC Tuple<T, T> WarpExclusiveScan(Lanes l, T v, T init, Op o) {
  const WarpGroup g(l.mask);
  v = scan(g, v, o);
  return {previous(g, v).after(o, init), op::apply(o, init, last(g, v))};
}

template <class T> struct BlockScan {
  WarpGroup own;
  T inWarp;
  Partial<T> earlierWarps, all;
};

template <class T> GO_FUNC BlockScan<T> scanBlock(T v, Op o) {
  __shared__ T totals[warpCount];
  BlockGroup g;
  BlockScan<T> s = {g.join()};
  s.inWarp = scan(s.own, v, o);
  if (i32(laneID()) == highestLane(s.own.live)) totals[threadID() / 32] = s.inWarp;
  g.sync();
  for (u32 w = 0; w < warpCount; w++) {
    if (w == threadID() / 32) s.earlierWarps = s.all;
    if (g.live[w] != 0) s.all = {s.all.then(o, totals[w]), true};
  }
  return s;
}

template <class T> GO_FUNC T BlockReduce(Thread, T v, Op o) { return scanBlock(v, o).all.value; }

template <class T> GO_FUNC T BlockInclusiveScan(Thread, T v, Op o) {
  const BlockScan<T> s = scanBlock(v, o);
  return s.earlierWarps.then(o, s.inWarp);
}

template <class T> GO_FUNC Tuple<T, T> BlockExclusiveScan(Thread, T v, T init, Op o) {
  const BlockScan<T> s = scanBlock(v, o);
  return {previous(s.own, s.inWarp).after(o, s.earlierWarps.after(o, init)), s.all.after(o, init)};
}

// To sort, each thread counts the keys that go before its own.
template <class K> GO_FUNC bool goesBefore(K key, u32 id, K own, u32 ownID) { return id < ownID ? !cmp::Less(own, key) : cmp::Less(key, own); }

template <class K, class V> GO_FUNC Tuple<K, V> WarpSortPairs(Lanes l, K key, V val) {
  const WarpGroup g(l.mask);
  u32 rank = 0, source = 0;
  for (u32 left = g.live; left != 0; left &= left - 1) {
    const u32 lane = bits::TrailingZeros(left);
    rank += goesBefore(shuffle(g.live, key, lane), lane, key, laneID());
  }
  for (u32 left = g.live; left != 0; left &= left - 1) {
    const u32 lane = bits::TrailingZeros(left);
    if (shuffle(g.live, rank, lane) == g.index()) source = lane;
  }
  return shuffle(g.live, Tuple<K, V>{key, val}, source);
}

template <class K, class V> GO_FUNC Tuple<K, V> BlockSortPairs(Thread, K key, V val) {
  __shared__ Tuple<K, V> pairs[blockSize];
  BlockGroup g;
  g.join();
  pairs[threadID()].v0 = key;
  g.sync();
  u32 rank = 0;
  for (u32 id = 0; id < blockSize; id++)
    if (g.live[id / 32] >> id % 32 & 1) rank += goesBefore(pairs[id].v0, id, key, threadID());
  g.sync();
  pairs[rank] = {key, val};
  g.sync();
  return pairs[g.index()];
}

template <class K> GO_FUNC K WarpSort(Lanes l, K key) { return WarpSortPairs(l, key, Empty{}).v0; }
template <class K> GO_FUNC K BlockSort(Thread t, K key) { return BlockSortPairs(t, key, Empty{}).v0; }

template <class Group, class C, class I> GO_FUNC void histogram(Group g, Slice<C> counts, I bin) {
  g.sync();
  for (i64 i = g.index(), step = g.count(); i < counts.len; i += step) counts[i] = 0;
  g.sync();
  if (u64(bin) < u64(counts.len)) atomic::Add<false>(&counts[bin], C(1));
  g.sync();
}

template <class C, class I> GO_FUNC void WarpHistogram(Lanes l, Slice<C> counts, I bin) { histogram(WarpGroup(l.mask), counts, bin); }

template <class C, class I> GO_FUNC void BlockHistogram(Thread, Slice<C> counts, I bin) {
  BlockGroup g;
  g.join();
  histogram(g, counts, bin);
}

}  // namespace go::collective
