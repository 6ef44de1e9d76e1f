#pragma once

#include <memory>

#include "proxbase/core/array/groups.hpp"
#include "proxbase/core/array/staging.hpp"
#include "proxbase/iterates/active_set.hpp"

namespace proxbase {

/// An array that stores only its active coordinates, and is zero elsewhere. A coordinate is a flat
/// index, or a group. The derived classes add `x[i]` and `x(r, c)`, which check no bounds.
template <Precision T>
class Iterate {
 public:
  using Scalar = T;

  virtual ~Iterate() = default;
  [[nodiscard]] virtual std::unique_ptr<Iterate> clone() const = 0;

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Shape& shape() const { return layout_.shape; }
  [[nodiscard]] Index size() const { return shape().size(); }
  /// The groups that are the coordinates, or null if the entries are.
  [[nodiscard]] virtual const Groups* groups() const { return nullptr; }

  [[nodiscard]] Index ncoordinates() const {
    return layout_.symmetric ? shape()[0] * (shape()[0] + 1) / 2 : index_count();
  }

  [[nodiscard]] std::vector<Index> coordinates() const {
    std::vector<Index> all;
    all.reserve(ncoordinates());
    for (Index k = 0; k < index_count(); ++k) {
      if (k >= mirror(k)) all.push_back(k);
    }
    return all;
  }

  /// The stored coordinates, zeros included, in the order of their activation.
  [[nodiscard]] std::span<const Index> active_coordinates() const { return active_.list(); }
  [[nodiscard]] Index nactive() const { return std::ssize(active_.list()); }
  [[nodiscard]] bool is_active(Index k) const { return active_.slot(checked_coordinate(k)) != 0; }

  /// Stores coordinate k, as zero if it was not stored.
  void activate(Index k) {
    if (!is_active(k)) store_zero(k);
  }

  /// Stops storing the coordinates that are zero.
  virtual void drop_zeros() = 0;

  [[nodiscard]] virtual T get(Index i) const = 0;
  /// Writing a zero stores nothing new, and drops nothing.
  virtual void set(Index i, T value) = 0;

  /// The entry that a symmetric iterate keeps equal to entry i; on the others, i itself.
  [[nodiscard]] Index mirror(Index i) const { return active_.mirror(i); }

  Index checked_coordinate(Index k) const {
    check_index(name_, "k", k, index_count(), groups() ? "groups" : "entries");
    return k;
  }

  /// A listed view of every stored entry, in place or in the `input` and `indices` of `staging`.
  [[nodiscard]] virtual View<const T> stored_entries(const Staging& staging) const = 0;

  /// Writes every entry, in C order.
  virtual void write_dense(T* out) const = 0;

  [[nodiscard]] View<const T> all_entries(const Staging& staging) const {
    T* const dense = staging.input.take<T>(size());
    write_dense(dense);
    return {dense, layout_};
  }

  /// Stores the nonzeros of a whole array in C order, and nothing else. `who` made the array.
  virtual void assign(const T* dense, std::string_view who) = 0;

  /// Stores the entries that `source` does, with new values, and nothing else. Only a symmetric
  /// source will do for a symmetric iterate.
  virtual void assign_stored(const Iterate& source, const View<const T>& values,
                             std::string_view who) = 0;

 protected:
  Iterate(std::string_view name, const Layout& layout, Index coordinates)
      : name_(name),
        layout_(layout),
        active_(coordinates, layout.symmetric ? layout.shape[0] : 0) {}
  Iterate(const Iterate&) = default;
  Iterate& operator=(const Iterate&) = default;

  static Shape checked_shape(std::string_view name, const Shape& shape) {
    if (shape.rank() == 0 || std::ranges::min(shape) < 0) {
      fail(name, "the shape needs at least one axis, and no negative extent, got ", shape);
    }
    return shape;
  }

  template <Array X>
  static Shape shape_of(const X& x) {
    return strided(stored(x)).shape;
  }

  template <Array X>
  void assign_array(const X& x) {
    const auto& source = stored(x);
    const Workspace workspace;
    assign(staged_input<T>(strided(source), layout_, workspace).data, name_);
  }

  static const ActiveSet& active_in(const Iterate& other) { return other.active_; }
  [[nodiscard]] const ActiveSet& active() const { return active_; }
  ActiveSet& active() { return active_; }

  virtual void store_zero(Index k) = 0;

 private:
  /// The number of indices that name a coordinate.
  [[nodiscard]] Index index_count() const { return groups() ? groups()->count(size()) : size(); }

  std::string_view name_;
  Layout layout_;
  ActiveSet active_;
};

/// What `x[i]` is on an iterate that may be written.
template <class X>
class EntryOf {
 public:
  using T = typename X::Scalar;

  EntryOf(X& x, Index i) : x_(x), i_(i) {}
  EntryOf(const EntryOf&) = default;

  // NOLINTNEXTLINE(google-explicit-constructor): stands for the number
  operator T() const { return x_.get(i_); }

  EntryOf& operator=(T value) {
    x_.set(i_, value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it writes the number back
  EntryOf& operator=(const EntryOf& other) { return *this = static_cast<T>(other); }
  EntryOf& operator+=(T change) { return *this = x_.get(i_) + change; }
  EntryOf& operator-=(T change) { return *this = x_.get(i_) - change; }

 private:
  X& x_;
  Index i_;
};

/// Gives a final class its subscripts and copies, which then need no virtual call.
template <class Derived, class Base>
class Subscripted : public Base {
  using T = typename Base::Scalar;

 public:
  T operator[](Index i) const { return self().get(i); }
  EntryOf<Derived> operator[](Index i) { return {static_cast<Derived&>(*this), i}; }
  T operator()(Index r, Index c) const { return (*this)[r * this->shape()[1] + c]; }
  EntryOf<Derived> operator()(Index r, Index c) { return (*this)[r * this->shape()[1] + c]; }

  [[nodiscard]] Derived copy() const { return self(); }
  [[nodiscard]] std::unique_ptr<Iterate<T>> clone() const override {
    return std::make_unique<Derived>(self());
  }

  /// An iterate for a result of the kind of x.
  friend Derived array_like(const Derived& x) { return x; }

 protected:
  using Base::Base;

 private:
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }
};

}  // namespace proxbase
