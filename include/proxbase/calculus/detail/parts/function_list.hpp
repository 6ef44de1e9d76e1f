#pragma once

#include <tuple>
#include <vector>

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

// The parts of a sum are a std::tuple of functions of any types, or a std::vector of one type.

/// Calls `visit(f, k)` on the parts from `first` to `end`.
template <class... Fs, class Visit>
void for_parts(const std::tuple<Fs...>& parts, Index first, Index end, const Visit& visit) {
  Index k = 0;
  std::apply(
      [&](const auto&... f) { ((k >= first && k < end ? void(visit(f, k)) : void(), ++k), ...); },
      parts);
}

template <class F, class Visit>
void for_parts(const std::vector<F>& parts, Index first, Index end, const Visit& visit) {
  for (Index k = first; k < std::min(end, std::ssize(parts)); ++k) visit(parts[k], k);
}

template <class List, class Visit>
void for_each_part(const List& parts, const Visit& visit) {
  for_parts(parts, 0, kAnyLength, visit);
}

/// The traits of a function of some parts: those that they share, but none about coordinates.
inline Traits in_common(const Traits& a, const Traits& b) {
  return {.smooth = a.smooth && b.smooth,
          .proximable = a.proximable && b.proximable,
          .convex = a.convex && b.convex,
          .indicator = a.indicator && b.indicator,
          .sign_invariant = a.sign_invariant && b.sign_invariant,
          .homogeneous = a.homogeneous && b.homogeneous,
          .many_steps = a.many_steps && b.many_steps,
          .calls_back = a.calls_back || b.calls_back,
          .warm_started = a.warm_started || b.warm_started,
          .may_throw = a.may_throw || b.may_throw,
          .differentiable_prox = a.differentiable_prox && b.differentiable_prox,
          .iterative = a.iterative || b.iterative,
          .depth = std::max(a.depth, b.depth),
          .cost = std::max(a.cost, b.cost)};
}

/// The traits of f as a part, where its groups are not those of the whole.
inline Traits as_part(const Description& f) {
  Traits traits = in_common(f.traits(), f.traits());
  traits.many_steps &= !f.coordinate_groups();
  return traits;
}

/// A function of a list of others.
template <class Derived, class List>
class Combination : public Composite<Derived> {
 public:
  [[nodiscard]] const List& fs() const { return fs_; }

  /// The bound for parts that act on different entries.
  [[nodiscard]] double do_lipschitz() const {
    double largest = 0;
    for_each_part(fs_,
                  [&](const auto& f, Index /*k*/) { largest = max(f.do_lipschitz(), largest); });
    return largest;
  }

 protected:
  Combination(std::string_view name, List fs)
      : Composite<Derived>(name, shared_traits(name, fs)), fs_(std::move(fs)) {
    for_each_part(fs_, [&](const auto& /*f*/, Index /*k*/) { ++count_; });
  }

  [[nodiscard]] Index count() const { return count_; }

  /// For parts that all take the whole of x.
  void share_argument() {
    Traits& traits = this->declared_traits();
    traits.permutation_invariant = traits.takes_tuples = traits.of_singular_values =
        traits.nondecreasing = true;
    traits.cost *= static_cast<double>(count_);
    for_each_part(fs_, [&](const Description& f, Index /*k*/) {
      this->declare_arguments_of(f);
      traits.permutation_invariant &= f.is_permutation_invariant();
      traits.of_singular_values &= f.traits().of_singular_values;
      traits.nondecreasing &= f.is_nondecreasing();
      traits.takes_tuples &= f.traits().takes_tuples;
    });
  }

  void check_with_each(const Layout& x) const {
    for_each_part(fs_, [&](const auto& f, Index /*k*/) { f.check(x); });
  }

  template <class T>
  double total_value(const View<const T>& x, double slack) const {
    double total = 0;
    for_each_part(fs_, [&](const auto& f, Index /*k*/) { total += f.do_value(x, slack); });
    return total;
  }

 private:
  static Traits shared_traits(std::string_view name, const List& fs) {
    std::optional<Traits> shared;
    for_each_part(fs, [&](const Description& f, Index /*k*/) {
      shared = in_common(shared.value_or(as_part(f)), as_part(f));
    });
    if (!shared) fail(name, "there must be at least one function");
    return *shared;
  }

  List fs_;
  Index count_ = 0;
};

}  // namespace proxbase
