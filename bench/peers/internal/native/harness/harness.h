// The part that every peer's harness shares.
//
// With no arguments a harness prints its library's version. With
//
//   TASK N INPUTS LEAD_IN CALLS OFFSET:BYTES...
//
// it maps those arrays from descriptor 3, and for each line of its input
// makes LEAD_IN calls and then CALLS more, and prints the nanoseconds of those.
// The calls take turns with INPUTS inputs of N elements, which lie end to end.
#pragma once

#include <sys/mman.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

[[noreturn]] inline void fail(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::exit(1);
}

struct Problem {
  std::string task;
  size_t n, inputs;
  std::vector<void*> arrays;

  template <class T>
  T* array(size_t i) const { return static_cast<T*>(arrays.at(i)); }
};

// Only call is timed. Its argument is the index at which its input starts.
struct Task {
  std::function<void(size_t)> call;
  std::function<void()> before = [] {};
  std::function<void()> after = [] {};
};

// Each harness defines these. prepare returns no call for a task that it lacks.
std::string version();
Task prepare(const Problem& p);

inline std::string dotted(int major, int minor, int patch) {
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

// A Record has the layout of Highway's K64V64.
struct Record {
  uint64_t value, key;
  bool operator<(const Record& other) const { return key < other.key; }
};

template <class T, class Sort>
Task sorting(const Problem& p, Sort sort) {
  return {[=, data = p.array<T>(0), n = p.n](size_t at) { sort(data + at, data + at + n); }};
}

template <class Sort>
Task sorting_keys(const Problem& p, Sort sort) {
  if (p.task == "sort/uint32") return sorting<uint32_t>(p, sort);
  if (p.task == "sort/uint64") return sorting<uint64_t>(p, sort);
  if (p.task == "sort/float64") return sorting<double>(p, sort);
  return {};
}

inline void* map_array(const char* place) {
  size_t offset, bytes;
  if (std::sscanf(place, "%zu:%zu", &offset, &bytes) != 2) fail("an array is not given as OFFSET:BYTES");
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, 3, offset);
  if (data == MAP_FAILED) fail("an array cannot be mapped");
  return data;
}

int main(int argc, char** argv) {
  if (argc == 1) return std::puts(version().c_str()) < 0;
  if (argc < 7) fail("the arguments are TASK N INPUTS LEAD_IN CALLS OFFSET:BYTES...");
  Problem problem{argv[1], std::stoul(argv[2]), std::stoul(argv[3]), {}};
  const size_t lead_in = std::stoul(argv[4]), calls = std::stoul(argv[5]);
  for (int i = 6; i < argc; i++) problem.arrays.push_back(map_array(argv[i]));
  const Task task = prepare(problem);
  if (!task.call) fail("there is no task " + problem.task);

  const auto make_calls = [&](size_t count) {
    const size_t end = problem.inputs * problem.n;
    for (size_t at = 0; count > 0; count--, at = at + problem.n == end ? 0 : at + problem.n) task.call(at);
  };
  while (std::getchar() == '\n') {
    task.before();
    make_calls(lead_in);
    const auto start = std::chrono::steady_clock::now();
    make_calls(calls);
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
    task.after();
    std::printf("%lld\n", static_cast<long long>(elapsed.count()));
    std::fflush(stdout);
  }
}
