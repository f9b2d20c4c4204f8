// What go1_device.cuh needs of CUDA, for g++. The threads of a block are coroutines.
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define __shared__ static
#define __builtin_assume(x)

struct { unsigned x, y, z; } threadIdx, blockIdx, gridDim;

namespace emulator {

enum State { ready, atBarrier, inWarp, done };

struct Thread {
  ucontext_t context;
  State state;
  unsigned mask, given;
  unsigned peers, got[32];  // after a warp operation; after a barrier, got[0] is the count
  char stack[1 << 16];
} threads[128], *self;

ucontext_t scheduler;

void wait(State state, unsigned mask, unsigned given) {
  self->state = state, self->mask = mask, self->given = given;
  swapcontext(&self->context, &scheduler);
}

// releaseWarp completes the operation that thread id waits in, if every live lane of its mask is there.
bool releaseWarp(int id, int size) {
  Thread* warp = threads + id / 32 * 32;
  unsigned mask = threads[id].mask, peers = 0;
  for (int lane = 0; lane < 32 && warp + lane < threads + size; lane++) {
    if (!(mask >> lane & 1) || warp[lane].state == done) continue;
    if (warp[lane].state != inWarp || warp[lane].mask != mask) return false;
    peers |= 1u << lane;
  }
  for (int lane = 0; lane < 32; lane++) {
    if (!(peers >> lane & 1)) continue;
    warp[lane].state = ready, warp[lane].peers = peers;
    for (int i = 0; i < 32; i++) warp[lane].got[i] = peers >> i & 1 ? warp[i].given : 0xBAD;
  }
  return peers >> id % 32 & 1;
}

void runBlock(int x, int y, int z, void (*kernel)()) {
  const int size = x * y * z;
  for (Thread* t = threads; t < threads + size; t++) {
    getcontext(&t->context);
    t->context.uc_stack = {t->stack, 0, sizeof t->stack}, t->context.uc_link = &scheduler, t->state = ready;
    makecontext(&t->context, kernel, 0);
  }
  for (;;) {
    bool moved = false;
    int waiting = 0, live = 0, count = 0;
    for (int id = size - 1; id >= 0; id--) {
      self = &threads[id];
      while (self->state == ready || (self->state == inWarp && releaseWarp(id, size))) {
        threadIdx = {unsigned(id % x), unsigned(id / x % y), unsigned(id / x / y)};
        moved = true, self->state = done;
        swapcontext(&scheduler, &self->context);
      }
      live += self->state != done;
      if (self->state == atBarrier) waiting++, count += self->given;
    }
    if (live == 0) return;
    if (waiting == live) {
      for (Thread* t = threads; t < threads + size; t++)
        if (t->state == atBarrier) t->state = ready, t->got[0] = count;
    } else if (!moved) {
      fputs("deadlock\n", stderr), exit(1);
    }
  }
}

}  // namespace emulator

unsigned __shfl_sync(unsigned mask, unsigned v, unsigned lane) { return wait(emulator::inWarp, mask, v), emulator::self->got[lane % 32]; }
unsigned __match_any_sync(unsigned mask, unsigned v) {
  wait(emulator::inWarp, mask, v);
  unsigned same = 0;
  for (int lane = 0; lane < 32; lane++) same |= unsigned(emulator::self->got[lane] == v) << lane;
  return same & emulator::self->peers;
}
unsigned __ballot_sync(unsigned mask, bool pred) {
  const unsigned same = __match_any_sync(mask, pred);
  return pred ? same : emulator::self->peers & ~same;
}
void __syncwarp(unsigned mask) { wait(emulator::inWarp, mask, 0); }
void __nanosleep(unsigned) {}

namespace go::device {
alignas(16) unsigned char sharedMemory[1 << 16];
unsigned barrierCount(bool pred) { return wait(emulator::atBarrier, 0, pred), emulator::self->got[0]; }
void barrier() { barrierCount(false); }
}  // namespace go::device
