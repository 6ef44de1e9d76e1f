#pragma once

#include <atomic>
#include <memory>

#include "proxbase/simd/pack.hpp"

namespace proxbase {

/// A value that is made at its first use and never changes, such as a factorization. Copies share
/// it. There is no lock for a fork to leave held: threads that race each make it, and the first
/// wins.
template <class Value>
class MadeOnce {
 public:
  /// The value, or null if it has not been made.
  [[nodiscard]] const Value* peek() const { return slot_->value.load(); }

  template <class Make>
  const Value& get(const Make& make) const {
    const Value* known = peek();
    return known ? *known : install(make);
  }

 private:
  template <class Make>
  PROXBASE_NOINLINE const Value& install(const Make& make) const {
    const Value* known = nullptr;
    auto made = std::make_unique<const Value>(make());
    return slot_->value.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  struct Slot {
    std::atomic<const Value*> value{nullptr};
    ~Slot() { delete value.load(); }
  };

  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
};

}  // namespace proxbase
