#pragma once

#include <variant>

#include "convert.hpp"
#include "proxbase/iterates.hpp"

namespace proxbase::python {

/// What a Python iterate holds.
class IterateObject {
 public:
  template <class T>
  explicit IterateObject(std::unique_ptr<Iterate<T>> iterate) : iterate_(std::move(iterate)) {}
  IterateObject(IterateObject&& other) noexcept : iterate_(std::move(other.iterate_)) {}

  /// The object behind `given`, or null if that is no iterate.
  static IterateObject* in(py::handle given) {
    return given && PyObject_TypeCheck(given.ptr(), type) != 0 ? &given.cast<IterateObject&>()
                                                               : nullptr;
  }

  /// A new Python iterate of the class of `self`, with its entries.
  static py::object copy_of(py::handle self);

  /// Calls `use` with the iterate. It may release the GIL, so a thread that would write what
  /// another uses, or read what another writes, is refused.
  template <class Use>
  auto read(const Use& use) {
    const Access access(*this, false);
    return std::visit([&](const auto& x) { return use(std::as_const(*x)); }, iterate_);
  }

  template <class Use>
  auto write(const Use& use) {
    const Access access(*this, true);
    return std::visit([&](const auto& x) { return use(*x); }, iterate_);
  }

  /// `write` for a result of precision T.
  template <class T, class Use>
  auto write_as(Argument argument, const Use& use) {
    const auto* const x = std::get_if<std::unique_ptr<Iterate<T>>>(&iterate_);
    if (!x) {
      constexpr bool single = std::same_as<T, float>;
      fail<TypeError>(argument.who, argument.name, " must have dtype ",
                      single ? "float32" : "float64", ", got ", single ? "float64" : "float32");
    }
    const Access access(*this, true);
    return use(**x);
  }

  static inline PyTypeObject* type = nullptr;

 private:
  class Access {
   public:
    Access(IterateObject& object, bool writes) : object_(object), change_(writes ? -1 : 1) {
      const std::scoped_lock guard(object_.mutex_);
      if (writes ? object_.users_ != 0 : object_.users_ < 0)
        throw std::runtime_error("this iterate is in use by another call");
      object_.users_ += change_;
    }
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access() {
      const std::scoped_lock guard(object_.mutex_);
      object_.users_ -= change_;
    }

   private:
    IterateObject& object_;
    int change_;
  };

  std::variant<std::unique_ptr<Iterate<double>>, std::unique_ptr<Iterate<float>>> iterate_;
  /// The number of readers, or −1 for a writer.
  int users_ = 0;
  MutexWithoutGil mutex_;
};

/// Calls `use` with an Iterate, or with a Strided of anything else.
template <class Use>
auto visit_point(py::handle given, Argument argument, const Use& use) {
  if (IterateObject* const iterate = IterateObject::in(given)) return iterate->read(use);
  return InputArray(given, argument).visit(use);
}

/// The layout of a new array for a result at x.
template <class T>
Layout layout_of(const Iterate<T>& x) {
  return {x.shape()};
}
using proxbase::layout_of;

template <class X>
using PrecisionOf = typename std::remove_cvref_t<X>::Scalar;

/// Adds the base class of the iterates, and `matvec`.
void define_iterates(py::module_& module);

}  // namespace proxbase::python
