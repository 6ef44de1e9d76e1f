#pragma once

#include "proxbase/calculus/detail/parts/function_list.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// The least of some functions of one x, which is not convex; of sets, their union.
///
/// If all have a prox, its prox is the best of theirs. Of equally good ones the shortest wins, and
/// then the first.
template <class List>
class PointwiseMinimum : public Combination<PointwiseMinimum<List>, List> {
 public:
  explicit PointwiseMinimum(List fs)
      : Combination<PointwiseMinimum, List>("PointwiseMinimum", std::move(fs)) {
    this->share_argument();
    Traits& traits = this->declared_traits();
    traits.smooth = traits.nondecreasing = false;
    traits.convex &= this->count() == 1;
    this->advise_for_prox("each function needs one; minimize them one by one, and keep the best");
  }

  template <FunctionType... Fs>
  explicit PointwiseMinimum(Fs... fs) : PointwiseMinimum(List{std::move(fs)...}) {}

  void check(const Layout& x) const { this->check_with_each(x); }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    double least = kInfinity;
    for_each_part(this->fs(), [&](const auto& f, Index /*k*/) {
      const double value = f.do_value(x, slack);
      if (value < least || std::isnan(value)) least = value;
    });
    return least;
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    const Candidate<T> best = best_candidate(x, gamma);
    if (best.is_nan()) return fill_nan(out);
    assign<T>(out, best.point);
    return best.value;
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const Candidate<T> best = best_candidate(x, gamma);
    if (best.is_nan()) return void(fill_nan(out));
    for_parts(this->fs(), best.k, best.k + 1,
              [&](const auto& f, Index /*k*/) { f.do_prox_jvp(x, v, gamma, out); });
  }

 private:
  /// The proximal point of function k, its value, and its distance from x.
  template <class T>
  struct Candidate {
    View<T> point;
    Index k = 0;
    double value = 0;
    double distance = 0;

    [[nodiscard]] bool is_nan() const { return std::isnan(value) || std::isnan(distance); }

    /// Values are compared with values: beside a large constant, the distances would be lost.
    [[nodiscard]] bool beats(const Candidate& other, double gamma) const {
      const double dearer = 2 * (gamma * (value - other.value));
      const double nearer = (other.distance - distance) * (other.distance + distance);
      if (dearer != nearer) return dearer < nearer;
      if (value == other.value && distance != other.distance) return distance < other.distance;
      return norm_l2<T>(point) < norm_l2<T>(other.point);
    }
  };

  template <class T>
  Candidate<T> best_candidate(const View<const T>& x, Step<T> gamma) const {
    T* const memory = points_.take<T>(3 * x.size);
    Candidate<T> best{{memory, x}};
    Candidate<T> next{{memory + x.size, x}};
    for_each_part(this->fs(), [&](const auto& f, Index k) {
      next.k = k;
      // A separable f is measured block by block, while its result is in the cache.
      const auto of_block = [&](Index first, Index count) {
        const View<T> z = next.point.part(first, count);
        const double value = prox_of<T>(f, x.part(first, count), gamma.part(first), z, true);
        return TwoSums{value,
                       sum_of(z, [](auto p, auto v) { return (v - p) * (v - p); }, x.data + first)};
      };
      const auto [value, squares] =
          reduce_blocks<TwoSums>(x.size, f.traits().cost, of_block, std::plus<>(),
                                 f.works_in_blocks() ? kBlock : kAnyLength);
      next.value = value;
      next.distance = gamma.is_scalar() && is_safe_square<T>(squares)
                          ? std::sqrt(squares)
                          : distance<T>(x, next.point, gamma, {memory + 2 * x.size, x});
      if (k == 0 || next.is_nan() || next.beats(best, gamma.scalar)) std::swap(best, next);
    });
    return best;
  }

  /// With a step per entry, it is in their metric.
  template <class T>
  static double distance(const Input<T>& x, const Input<T>& z, Step<T> gamma,
                         const View<T>& scratch) {
    const auto move = [](auto v, auto p, auto step) { return displacement(v, p) / sqrt(step); };
    transform(scratch, move, x, z, Step<T>{1, gamma.entries});
    return norm_l2<T>(scratch);
  }

  Workspace points_;
};

template <FunctionType... Fs>
PointwiseMinimum(Fs...) -> PointwiseMinimum<std::tuple<Fs...>>;

}  // namespace proxbase
