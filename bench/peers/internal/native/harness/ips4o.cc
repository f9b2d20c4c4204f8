// IPS4o, the in-place parallel super scalar samplesort, on OpenMP.
#include <ips4o.hpp>

#include "harness.h"

std::string version() { return "as packaged; its headers give no version"; }

// A sorter keeps its buffers from call to call. Short inputs get one thread, by IPS4o's own rule.
template <class T>
void sort_reusing(T* lo, T* hi) {
  if (ips4o::Config<>::numThreadsFor(lo, hi, ips4o::DefaultThreadPool::maxNumThreads()) < 2) {
    static auto sorter = ips4o::make_sorter<T*>();
    sorter(lo, hi);
  } else {
    static auto sorter = ips4o::parallel::make_sorter<T*>();
    sorter(lo, hi);
  }
}

Task prepare(const Problem& p) {
  const auto sort = [](auto* lo, auto* hi) { sort_reusing(lo, hi); };
  return p.task == "sort/records" ? sorting<Record>(p, sort) : sorting_keys(p, sort);
}
