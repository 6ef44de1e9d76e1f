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

/// The properties of a sum that it has if all its terms do. `visit_each(see)` shows it the terms.
template <class VisitEach>
Traits shared_properties(const VisitEach& visit_each) {
  const auto all = [&](bool Traits::* trait) {
    bool holds = true;
    visit_each([&](const Description& f) {
      // The groups of a term are not those of the sum.
      holds &= f.traits().*trait && (trait != &Traits::many_steps || !f.coordinate_groups());
    });
    return holds;
  };
  return {.smooth = all(&Traits::smooth),
          .proximable = all(&Traits::proximable),
          .convex = all(&Traits::convex),
          .indicator = all(&Traits::indicator),
          .sign_invariant = all(&Traits::sign_invariant),
          .homogeneous = all(&Traits::homogeneous),
          .many_steps = all(&Traits::many_steps),
          .differentiable_prox = all(&Traits::differentiable_prox)};
}

/// A function of a list of others.
template <class Derived, class List, template <class> class Base = Function>
class Combination : public Base<Derived> {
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
  Combination(std::string_view name, List fs) : Base<Derived>(name, {}), fs_(std::move(fs)) {
    for_each_part(fs_, [&](const Description& f, Index k) {
      this->declare_part(f);
      count_ = k + 1;
    });
    if (count_ == 0) fail(name, "there must be at least one function");
    this->declare_properties(shared_properties([&](const auto& see) {
      for_each_part(fs_, [&](const Description& f, Index /*k*/) { see(f); });
    }));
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
  List fs_;
  Index count_ = 0;
};

}  // namespace proxbase
