// Package device, for the kernels that cmd/godppgen translates. As in go1.cuh, a name keeps its meaning.
//
// A kernel is compiled for one block size, which GO_BLOCK gives as "x, y, z". The
// compiler then knows the range of a thread's index, and drops most bounds checks.
#pragma once
#include "go1.cuh"

namespace go::device {

struct Dim { i64 X, Y, Z; };
GO_FUNC bool operator==(Dim a, Dim b) { return a.X == b.X && a.Y == b.Y && a.Z == b.Z; }

constexpr Dim block = {GO_BLOCK};
constexpr u32 sizeX = block.X, sizeY = block.Y, sizeZ = block.Z, blockSize = sizeX * sizeY * sizeZ, warpCount = (blockSize + 31) / 32;

GO_FUNC u32 knownBelow(u32 i, u32 n) {
  __builtin_assume(i < n);
  return n == 1 ? 0 : i;
}

GO_FUNC u32 threadX() { return knownBelow(threadIdx.x, sizeX); }
GO_FUNC u32 threadY() { return knownBelow(threadIdx.y, sizeY); }
GO_FUNC u32 threadZ() { return knownBelow(threadIdx.z, sizeZ); }
GO_FUNC u32 threadID() { return (threadZ() * sizeY + threadY()) * sizeX + threadX(); }
GO_FUNC u32 laneID() { return threadID() % 32; }
GO_FUNC u32 lowLanes(u32 n) { return n >= 32 ? ~0u : (1u << n) - 1; }
// existingLanes leaves out those that a short last warp lacks.
GO_FUNC u32 existingLanes() { return blockSize % 32 == 0 ? ~0u : lowLanes(blockSize - threadID() / 32 * 32); }

// Unlike __syncthreads, these barriers let a warp's threads arrive apart, or never if they have returned or panicked.
#ifdef __CUDACC__
GO_FUNC void barrier() { asm volatile("barrier.sync 0;" ::: "memory"); }
GO_FUNC u32 barrierCount(bool pred) {
  u32 count;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.popc.u32 %0, 0, p; }" : "=r"(count) : "r"(u32(pred)) : "memory");
  return count;
}
extern __shared__ __align__(16) u8 sharedMemory[];
#endif

// shuffle returns the v of a lane in mask.
template <class T> GO_FUNC T shuffle(u32 mask, T v, u32 lane) {
  u32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &v, sizeof v);
#pragma unroll
  for (u32& word : words) word = __shfl_sync(mask, word, lane);
  memcpy(&v, words, sizeof v);
  return v;
}

// Scope, ThreadBlock and Thread stand for device.Scope, *device.Block and *device.Thread.
struct Scope {
  GO_FUNC Dim BlockIdx() const { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  GO_FUNC Dim BlockDim() const { return {sizeX, sizeY, sizeZ}; }
  GO_FUNC Dim GridDim() const { return {gridDim.x, gridDim.y, gridDim.z}; }
};

struct ThreadBlock : Scope {
  GO_FUNC i64 ID() const { return i64(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  GO_FUNC i64 Size() const { return blockSize; }
  GO_FUNC Tuple<i64, i64> Range(i64 n) const {
    n = go::max(n, 0LL);
    return {go::min(ID() * blockSize, n), go::min((ID() + 1) * blockSize, n)};
  }
};

struct Thread;

// The caller of an operation on Lanes has checked hasCaller, and that of Tile, canTile.
struct Lanes {
  u32 mask;   // the lanes that an operation waits for
  u32 whole;  // mask before any cut into tiles
  u32 size;
  bool hasCaller;

  GO_FUNC u32 first() const { return laneID() & ~(size - 1); }
  GO_FUNC bool canTile(i64 n) const { return n >= 1 && n <= size && (n & (n - 1)) == 0; }

  GO_FUNC Lanes Tile(i64 n) const { return {mask & lowLanes(n) << (laneID() & ~u32(n - 1)), whole, u32(n), hasCaller}; }
  GO_FUNC i64 Rank() const { return laneID() & (size - 1); }
  GO_FUNC i64 Size() const { return size; }
  GO_FUNC i64 Index() const { return threadID() / size; }
  GO_FUNC device::Thread Thread() const;
  GO_FUNC void Sync() const { __syncwarp(mask); }
  GO_FUNC u32 Ballot(bool pred) const { return (__ballot_sync(mask, pred) & mask) >> first(); }
  GO_FUNC bool Any(bool pred) const { return Ballot(pred) != 0; }
  GO_FUNC bool All(bool pred) const { return Ballot(!pred) == 0; }
};

struct Thread : Scope {
  GO_FUNC ThreadBlock Block() const { return {}; }
  GO_FUNC i64 ID() const { return threadID(); }
  GO_FUNC i64 GlobalID() const { return Block().ID() * blockSize + ID(); }
  GO_FUNC i64 GridSize() const { return i64(gridDim.z * gridDim.y) * gridDim.x * blockSize; }
  GO_FUNC Dim ThreadIdx() const { return {threadX(), threadY(), threadZ()}; }
  GO_FUNC Dim GlobalIdx() const {
    return {i64(blockIdx.x) * sizeX + threadX(), blockIdx.y * sizeY + threadY(), blockIdx.z * sizeZ + threadZ()};
  }
  GO_FUNC i64 Lane() const { return laneID(); }
  GO_FUNC i64 WarpID() const { return threadID() / 32; }
  GO_FUNC void Sync() const { barrier(); }
  GO_FUNC i64 SyncCount(bool pred) const { return barrierCount(pred); }
  GO_FUNC bool SyncAny(bool pred) const { return barrierCount(pred) > 0; }
  GO_FUNC bool SyncAll(bool pred) const { return barrierCount(!pred) == 0; }
  GO_FUNC void Yield() const { __nanosleep(20); }
  GO_FUNC Lanes Warp(u32 mask) const {
    return {mask & existingLanes(), mask & existingLanes(), 32, mask == ~0u || (mask >> laneID() & 1) != 0};
  }
};

GO_FUNC Thread Lanes::Thread() const { return {}; }

// fromRank returns the v of a rank, or the caller's own if there is no such lane.
template <class T> GO_FUNC T fromRank(Lanes l, T v, i64 rank) {
  const u32 lane = l.first() + u32(rank);
  return shuffle(l.mask, v, u64(rank) < l.size && (l.mask == ~0u || l.mask >> lane & 1) ? lane : laneID());
}

template <class T> GO_FUNC T Shuffle(Lanes l, T v, i64 rank) { return fromRank(l, v, rank & (l.size - 1)); }
template <class T> GO_FUNC T ShuffleUp(Lanes l, T v, i64 delta) { return fromRank(l, v, sub(l.Rank(), delta)); }
template <class T> GO_FUNC T ShuffleDown(Lanes l, T v, i64 delta) { return fromRank(l, v, add(l.Rank(), delta)); }
template <class T> GO_FUNC T ShuffleXor(Lanes l, T v, i64 flip) {
  if (flip < l.size || flip >= 32) return fromRank(l, v, l.Rank() ^ flip);
  const u32 lane = laneID() ^ u32(flip);  // in another tile, which is read only if it is an earlier one
  return shuffle(l.whole, v, lane < laneID() && (l.whole >> lane & 1) ? lane : laneID());
}

// MatchAny compares bytes, so T has no padding.
template <class T> GO_FUNC u32 MatchAny(Lanes l, T v) {
  u32 words[(sizeof(T) + 3) / 4] = {}, same = l.mask;
  memcpy(words, &v, sizeof v);
#pragma unroll
  for (u32 word : words) same &= __match_any_sync(l.mask, word);
  return same >> l.first();
}
template <class T> GO_FUNC bool MatchAll(Lanes l, T v) {
  const u32 same = MatchAny(l, v);
  return same == l.Ballot(true);
}

// Shared memory

// sharedAt returns an array that the translator has placed.
template <class T> GO_FUNC Slice<T> sharedAt(u32 offset, i64 n) { return {(T*)(sharedMemory + offset), n, n}; }

// If some slot or length is not a constant, shared memory starts with Slots, and a block places its arrays as it asks for them.
struct Slots {
  u64 arrays[256];  // the type, the length and the offset, in 16, 24 and 24 bits; 0 before the first use
  u64 used, unused;
};
static_assert(sizeof(Slots) == 2064);

// sharedSlot returns a slot's array. That has no data if it does not fit in room bytes, or
// if the slot has another type or length. Types are numbered from 1.
template <class T> GO_FUNC Slice<T> sharedSlot(i64 slot, i64 n, u64 type, u32 room) {
  constexpr u64 placing = 1, noRoom = 2;
  if (u64(slot) >= 256 || u64(n) > room / sizeof(T)) return {};
  Slots& slots = *(Slots*)sharedMemory;
  const u64 kind = type << 24 | n, bytes = (n * sizeof(T) + 15) / 16 * 16;
  u64 array = atomic::Load<false>(&slots.arrays[slot]);
  if (array == 0 && atomic::CAS<false>(&slots.arrays[slot], 0ULL, placing) == 0) {
    const u64 offset = atomic::Add<false>(&slots.used, bytes);
    atomic::Store<false>(&slots.arrays[slot], offset + bytes <= room ? kind << 24 | offset : noRoom);
  }
  while (array <= placing) array = atomic::Load<false>(&slots.arrays[slot]);
  return array >> 24 == kind ? sharedAt<T>(sizeof(Slots) + (array & 0xFFFFFF), n) : Slice<T>{};
}

// run is the body of a kernel. Its shared memory, a multiple of 16 bytes, starts as zeros.
template <u32 sharedBytes, class Function> GO_FUNC void run(const Function& f, Fault* first) {
  if constexpr (sharedBytes > 0) {
    struct alignas(16) Zeros { u32 words[4]; };
    for (u32 i = threadID(); i < sharedBytes / 16; i += blockSize) ((Zeros*)sharedMemory)[i] = {};
    barrier();
  }
  Fault fault{0, i64(first)};
  f(fault, Thread{});
  report(fault, first);
}

}  // namespace go::device

#include "go1_collective.cuh"
