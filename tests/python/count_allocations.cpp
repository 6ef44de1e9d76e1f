// Preloaded into Python to count the calls of glibc's allocator, which C++ and Eigen both end in.

#include <atomic>
#include <cstddef>

namespace {
std::atomic<long> count{0};
}

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names
extern "C" {

void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

long allocations() { return count; }

void* malloc(std::size_t size) noexcept {
  ++count;
  return __libc_malloc(size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++count;
  return __libc_memalign(alignment, size);
}
}
// NOLINTEND(bugprone-reserved-identifier)
