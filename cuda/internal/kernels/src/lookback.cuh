// Decoupled look-back (Merrill and Garland, 2016), with a result whose bits do
// not depend on which tiles had finished.
#pragma once
#include "operators.cuh"

// A Running sums up a range of elements: the number of marked ones, which are segment heads
// or selected elements, and the combined value of those from the last mark on.
template <class C> struct Running {
  C value;
  u64 marks;
};

enum Status : u32 { pending, aggregate, inclusive };

// A Link is what a tile publishes. Each word has the status, so a torn read shows, and no fence
// is needed. Below that, low has 30 bits of the marks and half of the value. high has 16 bits
// for the exponent of a Scaled, 14 more of the marks, and the other half.
struct alignas(16) Link {
  u64 low, high;

  template <class C> DEVICE void publish(Status status, Running<C> r) {
    const u64 tag = u64(status) << 62;
    u64 value, exponent = 0;
    if constexpr (isScaled<C>) value = bitCast<Word<Plain<C>>>(r.value.fraction), exponent = u16(r.value.exponent);
    else value = bitCast<Word<Plain<C>>>(Plain<C>(r.value));
    asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(this), "l"(tag | r.marks % (1 << 30) << 32 | u32(value)),
                 "l"(tag | exponent << 46 | r.marks >> 30 << 32 | value >> 32)
                 : "memory");
  }

  DEVICE Link read() const {
    Link seen;
    asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];" : "=l"(seen.low), "=l"(seen.high) : "l"(this) : "memory");
    return seen;
  }

  DEVICE Status status() const { return low >> 62 == high >> 62 ? Status(low >> 62) : pending; }
  DEVICE u64 marks() const { return high << 18 >> 50 << 30 | low << 2 >> 34; }
  template <class C> DEVICE C value() const {
    const auto plain = bitCast<Plain<C>>(Word<Plain<C>>(high << 32 | u32(low)));
    if constexpr (isScaled<C>) return {plain, short(high >> 46)};
    else return plain;
  }
};

// A Chain is the tiles' shared state for one scan. The host clears it before the first launch.
struct Chain {
  u32 tickets;
  Link links[1];  // one for each tile

  // Before the chain there is also a link for each group of 32 tiles.
  DEVICE Link& group(u32 g) { return ((Link*)this)[-1 - i64(g)]; }
};

// lookBack publishes a tile's aggregate, and returns all that precedes the tile,
// from start on. One whole warp calls it. Unless counted, marks only restart the value.
template <bool counted, class Op, class C = typename Op::Carry>
DEVICE Running<C> lookBack(Chain* chain, u32 tile, Op op, C start, Running<C> own) {
  constexpr int windows = 2;  // of 32 links, which was quicker on an H200 than 1 or 4
  Link* const link = chain->links + tile;
  const bool complete = !counted && own.marks > 0;
  if (lane() == 0) link->publish(complete ? inclusive : aggregate, own);

  // Wait until the windows hold an inclusive result with only aggregates after it.
  Link seen[windows];
  int from;
  for (;;) {
#pragma unroll
    for (int w = 0; w < windows; w++) {
      const int back = 32 * (windows - w) - lane();
      seen[w] = back <= tile ? link[-back].read() : Link{u64(inclusive) << 62, u64(inclusive) << 62};
    }
    int lastPending = from = -1;
#pragma unroll
    for (int w = 0; w < windows; w++) {
      if (u32 b = __ballot_sync(allLanes, seen[w].status() == inclusive)) from = 32 * w + 31 - __clz(b);
      if (u32 b = __ballot_sync(allLanes, seen[w].status() == pending)) lastPending = 32 * w + 31 - __clz(b);
    }
    if (from > lastPending) break;
    __nanosleep(100);
  }

  Running<C> before{C(op.neutral), 0};
  if constexpr (counted) {
    int restart = from;
#pragma unroll
    for (int w = 0; w < windows; w++) {
      const u64 marks = 32 * w + lane() >= from ? seen[w].marks() : 0;
      if (u32 b = __ballot_sync(allLanes, marks > 0)) restart = 32 * w + 31 - __clz(b);
      before.marks += marks;
    }
    before.marks = warpSum(before.marks);
    from = restart;
  }
#pragma unroll
  for (int w = 0; w < windows; w++) {
    const int back = 32 * (windows - w) - lane();
    const C value = 32 * w + lane() < from ? C(op.neutral) : back <= tile ? seen[w].template value<C>() : start;
    if constexpr (Op::exact) {
      before.value = op(before.value, value);
    } else {  // left to right, as the tiles themselves would have
#pragma unroll 1
      for (int eight = max(from - 32 * w, 0) & ~7; eight < 32; eight += 8)
#pragma unroll(unrolling<C, 8>)
        for (int l = 0; l < 8; l++) before.value = op(before.value, fromLane(value, eight + l));
    }
  }
  if constexpr (Op::exact) {
#pragma unroll
    for (int step = 1; step < 32; step *= 2) before.value = op(before.value, __shfl_xor_sync(allLanes, before.value, step));
  }
  if (lane() == 0 && !complete)
    link->publish(inclusive, Running<C>{own.marks > 0 ? own.value : op(before.value, own.value), before.marks + own.marks});
  return before;
}

// lookBackInGroups is lookBack for a user's operator. Applying that to tile after tile would
// hold up the scan, so the tiles of a group are combined in a fixed tree, and only groups from left to right.
template <class Op, class C> DEVICE Running<C> lookBackInGroups(Chain* chain, u32 tile, Op op, C start, Running<C> own) {
  const u32 group = tile / 32, rank = tile % 32, back = 32 - lane();
  const Link first{u64(inclusive) << 62, u64(inclusive) << 62};
  const auto join = [&](Running<C> a, Running<C> b) { return Running<C>{b.marks > 0 ? b.value : op(a.value, b.value), a.marks + b.marks}; };
  const auto ofLane = [](Running<C> r, int source) { return Running<C>{C(fromLane(r.value.value, source)), fromLane(r.marks, source)}; };
  const auto readGroups = [&] { return back <= group ? chain->group(group - back).read() : first; };
  if (lane() == 0) chain->links[tile].publish(aggregate, own);

  Link near, far;
  for (;; __nanosleep(100)) {
    near = lane() < rank ? chain->links[32 * group + lane()].read() : first;
    far = readGroups();
    if (__all_sync(allLanes, near.status() != pending)) break;
  }
  Running<C> through = lane() < rank ? Running<C>{near.value<C>(), near.marks()} : Running<C>{C(own.value.value), own.marks};
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    const Running<C> below = ofLane(through, lane() - step);
    if (step <= lane() && lane() <= rank) through = join(below, through);
  }
  const bool closes = rank == 31 && lane() == 31;
  if (closes) chain->group(group).publish(aggregate, through);

  // Wait for an inclusive result with only aggregates after it.
  u32 done;
  while ((done = __ballot_sync(allLanes, far.status() == inclusive)) <= __ballot_sync(allLanes, far.status() == pending)) far = readGroups();
  const int from = 31 - __clz(done);
  const Running<C> seen{far.value<C>(), far.marks()};
  Running<C> before = ofLane(seen, from);
  if (32 - from > group) before.value = start;
#pragma unroll 1
  for (int l = from + 1; l < 32; l++) before = join(before, ofLane(seen, l));
  if (closes) chain->group(group).publish(inclusive, join(before, through));
  return rank == 0 ? before : join(before, ofLane(through, rank - 1));
}
