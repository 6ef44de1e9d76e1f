#pragma once

#include "fast_method.hpp"
#include "function_object.hpp"
#include "iterate_object.hpp"
#include "proxbase/complex.hpp"

namespace proxbase::python {

/// Counts the wrappers between the Python methods that are running on this thread. Each keeps
/// blocks on the C stack, which would overflow long before Python's own limit on recursion is
/// reached.
class Nesting {
 public:
  explicit Nesting(const Description& f)
      : levels_(f.traits().calls_back ? f.traits().depth + 1 : 0) {
    if (levels_ == 0) return;
    if (depth + levels_ > kMost) {
      const std::string message = f.name() +
                                  ": functions that call each other may be nested at most " +
                                  to_text(kMost) + " deep";
      py::set_error(PyExc_RecursionError, message.c_str());
      throw py::error_already_set();
    }
    depth += levels_;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() {
    if (levels_ > 0) depth -= levels_;
  }

 private:
  static constexpr int kMost = 3 * kMaxDepth;
  static inline thread_local int depth = 0;
  int levels_;
};

/// One call of an oracle: the leased function, and the conversions that name it in their errors.
class Call {
 public:
  explicit Call(py::handle self) : lease_(FunctionObject::of(self)), nesting_(*lease_) {}

  const AnyFunction& operator*() const { return *lease_; }
  const AnyFunction* operator->() const { return &*lease_; }

  [[nodiscard]] Argument named(std::string_view name) const { return {lease_->name(), name}; }

  template <class Value>
  [[nodiscard]] Value get(py::handle given, std::string_view name) const {
    return Convert<Value>::from(given, named(name));
  }

  [[nodiscard]] double scalar_step(py::handle gamma) const {
    return gamma ? get<double>(gamma, "gamma") : 1;
  }

  /// Calls `use` with the step: a number, or a Strided of them.
  template <class Use>
  auto with_step(py::handle gamma, const Use& use) const {
    if (!gamma || PyFloat_Check(gamma.ptr()) || PyLong_Check(gamma.ptr()))
      return use(scalar_step(gamma));
    return InputArray(gamma, named("gamma")).visit(use);
  }

  /// Does `work` on an array of `size` entries, letting other threads run if it will take long.
  /// `other_cost` is that of any other function which it calls.
  template <class Work>
  auto run(Index size, const Work& work, double other_cost = 0) const {
    const auto unlocking = [&] {
      constexpr double kLongCall = 30'000;
      std::optional<WithoutGil> unlocked;
      if (static_cast<double>(size) * (lease_->traits().cost + other_cost) > kLongCall)
        unlocked.emplace();
      return work();
    };
    const Index failures = lease_->convergence().failures;
    if constexpr (std::is_void_v<decltype(work())>) {
      unlocking();
      report(failures);
    } else {
      auto result = unlocking();
      report(failures);
      return result;
    }
  }

  /// Records how the iterations went, and warns if the failures are more than they were.
  void report(Index failures) const { lease_.report(failures); }

  /// Whether x stands for several arrays, and not for the one that NumPy would make of it.
  [[nodiscard]] bool takes_as_tuple(py::handle x) const {
    return lease_->traits().takes_tuples && PyTuple_Check(x.ptr());
  }

  [[nodiscard]] bool takes_as_complex(py::handle x) const {
    return lease_->traits().complex_data || holds_complex(x);
  }

  /// The number of entries that a call at x works on.
  template <class X>
  [[nodiscard]] Index extent(const X& x) const {
    if constexpr (IterateType<X>) {
      return lease_->preserves_zeros() ? x.nactive() : x.size();
    } else {
      return x.shape.size();
    }
  }

 private:
  FunctionObject::Lease lease_;
  Nesting nesting_;
};

py::object call_on_tuple(const Call& f, Oracle oracle, py::handle x, py::handle gamma,
                         py::handle out);

py::object call_on_complex(const Call& f, Oracle oracle, py::handle x, py::handle gamma,
                           py::handle out);

}  // namespace proxbase::python
