#pragma once

#include <tuple>

#include "proxbase/core/array/staging.hpp"
#include "proxbase/core/function/oracle.hpp"
#include "proxbase/core/function/steps.hpp"

namespace proxbase {

// A tuple of arrays, which may hold tuples, reaches a kernel as one vector: its arrays joined, each
// in C order. Layout::parts tells them apart, and wrappers need not. A function that treats each
// array alone gets their addresses instead, if it can use them as they lie.

/// Calls `branch(size)` on each tuple and `leaf(strided)` on each array, parents first.
template <class... Parts, class Branch, class Leaf>
void unfold(const std::tuple<Parts...>& tuple, const Branch& branch, const Leaf& leaf) {
  branch(sizeof...(Parts));
  const auto descend = [&](auto& part) {
    if constexpr (Array<std::remove_cvref_t<decltype(part)>>) {
      leaf(strided(part));
    } else {
      unfold(part, branch, leaf);
    }
  };
  std::apply([&](auto&... parts) { (descend(parts), ...); }, tuple);
}

template <class X>
concept TupleType =
    !Array<X> && requires(const X& x, void (*branch)(std::size_t),
                          void (*leaf)(Strided<const double>)) { unfold(x, branch, leaf); };

/// The layout of a tuple, with those of its parts in a workspace.
class JoinedLayout {
 public:
  template <TupleType X>
  JoinedLayout(const X& x, const Workspace& workspace) {
    Index count = 0;
    unfold(x, [&](std::size_t /*size*/) { ++count; }, [&](const auto& /*array*/) { ++count; });
    Node* const nodes = workspace.take<Node>(count + 1 + count * sizeof(Layout) / sizeof(Node));
    root_ = reinterpret_cast<Layout*>(nodes + count);
    in_order_ = {nodes, static_cast<std::size_t>(count)};

    // The parts of a tuple must be neighbours, so they get their places when it is met.
    Layout* unused = root_ + 1;
    Index met = 0;
    Index parent = -1;
    const auto place = [&](const Layout& layout) {
      while (parent >= 0 && nodes[parent].filled == nodes[parent].layout->parts.size())
        parent = nodes[parent].parent;
      Layout* const where = parent < 0 ? root_
                                       : root_ + (nodes[parent].layout->parts.data() - root_) +
                                             nodes[parent].filled++;
      nodes[met++] = {new (where) Layout(layout), parent, 0};
    };
    unfold(
        x,
        [&](std::size_t size) {
          place({Shape{0}, Order::C, {std::exchange(unused, unused + size), size}});
          parent = met - 1;
        },
        [&](const auto& array) {
          place({array.shape});
          single_ &= sizeof(*array.data) == sizeof(float);
        });
    for (Index i = count - 1; i > 0; --i) {
      Shape& joined = nodes[nodes[i].parent].layout->shape;
      joined = {joined.size() + nodes[i].layout->shape.size()};
    }
  }

  [[nodiscard]] const Layout& layout() const { return *root_; }
  /// Whether every array holds float32.
  [[nodiscard]] bool is_single() const { return single_; }

  /// Calls `visit(array, layout, offset)` on each array of a tuple, which must be built like x.
  template <TupleType X, class Visit>
  void for_each_array(std::string_view who, const X& tuple, const Visit& visit) const {
    std::size_t met = 0;
    Index offset = 0;
    const auto next = [&](std::size_t parts) -> const Layout& {
      if (met == in_order_.size() || in_order_[met].layout->parts.size() != parts)
        fail(who, "out must be a tuple with the structure of x");
      return *in_order_[met++].layout;
    };
    unfold(tuple, next, [&](const auto& array) {
      const Layout& part = next(0);
      if (array.shape != part.shape)
        fail(who, "out must have an array of shape ", part.shape, ", got ", array.shape);
      visit(array, part, std::exchange(offset, offset + part.shape.size()));
    });
  }

  /// The addresses of the arrays of x and `out`, or null unless a kernel can use them as they lie:
  /// all of T, contiguous and not empty, and no result over any array but its own argument.
  template <class T, TupleType X, TupleType Out>
  const ArrayPair* addresses(const X& x, const Out& out, bool writes,
                             const Workspace& workspace) const {
    const auto count = std::ssize(root_->parts);
    // Comparing every pair must cost less than the copies that it saves.
    if (std::ssize(in_order_) != count + 1 || 64 * count * count > root_->shape.size())
      return nullptr;
    auto* const arrays = workspace.take<ArrayPair>(count);
    bool fits = true;
    const auto note = [&]<class S>(const Strided<S>& array) -> void* {
      fits &=
          std::same_as<const S, const T> && array.shape.size() > 0 && array.is_contiguous(Order::C);
      return const_cast<std::remove_const_t<S>*>(array.data);
    };
    ArrayPair* next = arrays;
    unfold(
        x, [](std::size_t /*size*/) {},
        [&](const auto& array) { *next++ = {note(array), nullptr}; });
    if (!writes) return fits ? arrays : nullptr;
    next = arrays;
    unfold(
        out, [](std::size_t /*size*/) {},
        [&]<class S>(const Strided<S>& array) {
          fits &= !std::is_const_v<S>;
          next++->out = note(array);
        });
    const auto at = [&](const void* data, Index k) {
      return Strided<const T>::contiguous(static_cast<const T*>(data),
                                          {{root_->parts[k].shape.size()}});
    };
    for (Index j = 0; j < count; ++j) {
      const Strided<const T> result = at(arrays[j].out, j);
      for (Index k = 0; fits && k < count; ++k) {
        const bool is_in_place = j == k && arrays[k].x == result.data;
        fits = (is_in_place || !may_overlap(result, at(arrays[k].x, k))) &&
               (j == k || !may_overlap(result, at(arrays[k].out, k)));
      }
    }
    return fits ? arrays : nullptr;
  }

 private:
  struct Node {
    Layout* layout;
    Index parent;
    std::size_t filled;
  };

  Layout* root_;
  std::span<const Node> in_order_;
  bool single_ = true;
};

/// An oracle at the tuple x, computed in float32 if all its arrays are. `run(size, work)` does the
/// work. `lasting` says that the arrays which `unfold` shows outlive that call.
template <class F, TupleType X, TupleType Out, class Run>
double on_tuple(const F& f, Oracle oracle, const X& x, double gamma, const Out& out, const Run& run,
                bool lasting = true) {
  const Staging& staging = f.staging();
  if (!f.traits().takes_tuples) fail<TypeError>(f.name(), "x must be an array, got a tuple");
  require_offered(f, oracle);
  checked_step(f, gamma);
  const auto monitor = f.monitor();
  const JoinedLayout joined(x, staging.layouts);
  f.check_real(joined.layout());
  joined.for_each_array(f.name(), out, [](const auto&... /*checked*/) {});

  const auto in_precision = [&]<class T>(T /*precision*/) {
    const Index size = joined.layout().shape.size();
    if (lasting && f.traits().takes_unjoined_tuples && !f.may_fail_midway()) {
      Layout unjoined = joined.layout();
      unjoined.arrays = joined.addresses<T>(x, out, oracle != Oracle::Value, staging.indices);
      const View<T> none(nullptr, unjoined);
      if (unjoined.arrays)
        return run(size, [&] { return run_oracle<T>(f, oracle, none, {gamma}, none); });
    }
    T* const data = staging.input.take<T>(size);
    joined.for_each_array(f.name(), x, [&](const auto& array, const Layout& part, Index offset) {
      gather(array, View<T>(data + offset, part));
    });
    const View<T> all(data, joined.layout());
    const double value = run(all.size, [&] { return run_oracle<T>(f, oracle, all, {gamma}, all); });
    joined.for_each_array(
        f.name(), out, [&]<class S>(const Strided<S>& array, const Layout& part, Index offset) {
          if constexpr (!std::is_const_v<S>) {
            if (oracle == Oracle::Value) return;
            scatter<T>({data + offset, part}, array);
          } else if (oracle != Oracle::Value) {
            fail<TypeError>(f.name(),
                            "out must be a tuple of references to arrays, as from std::tie");
          }
        });
    return value;
  };
  return joined.is_single() ? in_precision(0.0F) : in_precision(0.0);
}

template <TupleType X>
struct OraclesAt<X> {
  static double value(const auto& f, const X& x) { return map(f, Oracle::Value, x, 1, x); }
  static double map(const auto& f, Oracle oracle, const X& x, double gamma, const auto& out) {
    return on_tuple(f, oracle, x, gamma, out, [](Index /*size*/, auto work) { return work(); });
  }
};

}  // namespace proxbase
