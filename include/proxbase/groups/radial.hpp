#pragma once

#include "proxbase/groups/group_penalty.hpp"

namespace proxbase {

/// Σₖ rule(‖x[Gₖ]‖₂, wₖ), for the ScalarRule of a weighted penalty. The prox of the rule at a
/// group's norm is the norm of the group's prox.
template <class Derived, class Rule>
class Radial : public GroupPenalty<Derived> {
 public:
  template <class T>
  double batch_value(const Batch& batch, const T* in, double slack) const {
    const auto of_group = [rule = rule_, slack = batch.norm_of(slack)](auto... v) {
      return term::penalty_value(rule, slack, v...);
    };
    if (batch.size == 1)
      return of_group(norm_l2<T>(batch.members(in, 0)), this->weight(batch.first));
    BlockBuffer<T> buffer;
    return sum_of(group_norms(batch, in, buffer), of_group, this->group_weights());
  }

  template <class T>
  double batch_prox(const Batch& batch, const T* in, Step<T> gamma, T* out,
                    bool /*with_value*/) const {
    const auto factor = [rule = rule_]<class V>(V norm, V step, V weight) {
      const V shrunk = rule.prox(bounded(norm), step, weight);
      return Evaluated<V>{term::penalty_value(rule, 0, min(norm, shrunk), weight),
                          shrunk / bounded(norm)};
    };
    if (batch.size == 1) {
      const auto [value, ratio] =
          factor(norm_l2<T>(batch.members(in, 0)), gamma[0], this->weight(batch.first));
      scale<T>(batch.members(in, 0), ratio, batch.members(out, 0));
      return value;
    }
    BlockBuffer<T> buffer;
    const View<T> factors = group_norms(batch, in, buffer);
    const double value = transform_and_sum(factors, factor, factors, gamma, this->group_weights());
    scale_groups(batch, in, factors.data, out);
    return value;
  }

  [[nodiscard]] auto group_prox_in_lanes() const {
    return [rule = rule_]<class V>(auto& x, V step, V weight) {
      return map_lengths(x, [&](V norm) {
        const V shrunk = rule.prox(norm, step, weight);
        return Evaluated<V>{term::penalty_value(rule, 0, shrunk, weight), shrunk};
      });
    };
  }

  /// v is scaled as the group is, and its part along the group follows the rule's own derivative.
  template <class T>
  void batch_prox_jvp(const Batch& batch, const T* x, const T* v, Step<T> gamma, T* out) const {
    std::array<BlockBuffer<T>, 2> buffers;
    const View<T> ratios = group_norms(batch, x, buffers[0]);
    const View<T> extras(buffers[1].data(), batch);
    group_sums(batch, extras.data, [x, v](auto lanes) { return lanes.load(x) * lanes.load(v); });
    const auto ratio = [rule = rule_](auto norm, auto step, auto weight) {
      return rule.prox(bounded(norm), step, weight) / bounded(norm);
    };
    const auto extra = [rule = rule_, ratio](auto product, auto norm, auto step, auto weight) {
      const auto slope =
          term::prox_derivative(rule, rule.prox(bounded(norm), step, weight), step, weight);
      return (slope - ratio(norm, step, weight)) * (product / bounded(norm)) / bounded(norm);
    };
    transform(extras, extra, extras, ratios, gamma, this->group_weights());
    transform(ratios, ratio, ratios, gamma, this->group_weights());
    const auto mix = [x, v](auto lanes, auto of_v, auto of_x) {
      return multiply_add(lanes.load(x), of_x, lanes.load(v) * of_v);
    };
    map_groups(batch, out, mix, ratios.data, extras.data);
  }

  template <class T>
  void batch_kkt_violation(const Batch& batch, const T* in, const View<T>& out) const {
    BlockBuffer<T> buffer;
    const auto violation = [rule = rule_](auto norm, auto weight) {
      return norm - rule.slopes(Pack<T>(0), weight).upper;
    };
    transform(out, violation, group_norms(batch, in, buffer), this->group_weights());
  }

  template <class T>
  void do_group_descent(View<const T> x, View<const T> g, T* out) const {
    const double norm = norm_l2<T>(x);
    if (norm == 0) return GroupPenalty<Derived>::do_kkt_violation(g, out);
    const double slope = term::slopes(rule_, norm, this->weight(x.group)).upper;
    const Temporary<T> space(total_, x.size);
    const View<T> total(space.data(), x);
    transform(total, [=](auto own, auto v) { return multiply_add(v / norm, slope, own); }, g, x);
    *out = static_cast<T>(slope == kInfinity ? slope : norm_l2<T>(total));
  }

  template <class T>
  void do_lla_weights(View<const T> x, T* out) const {
    if (x.group != Entries::kNoGroup) {
      *out = static_cast<T>(term::slopes(rule_, norm_l2<T>(x), this->weight(x.group)).upper);
      return;
    }
    this->for_each_group(x, out, [&](const Batch& batch, const T* in, const View<T>& to) {
      BlockBuffer<T> buffer;
      const auto slope = [rule = rule_](auto... v) { return term::slopes(rule, v...).upper; };
      transform(to, slope, group_norms(batch, in, buffer), this->group_weights());
    });
  }

 protected:
  Radial(std::string_view name, const Traits& traits, const Rule& rule, const Groups& groups,
         const Parameter& weights)
      : GroupPenalty<Derived>(name, traits, rule.lam, groups, weights), rule_(rule) {
    this->declared_traits().cost = 3;
  }

  [[nodiscard]] const Rule& rule() const { return rule_; }

 private:
  /// A group too small or too large to square is treated as the nearest that is not.
  template <Real V>
  static V bounded(V norm) {
    using Limits = std::numeric_limits<typename ScalarOf<V>::type>;
    return clamp(norm, Limits::min(), Limits::max());
  }

  Rule rule_;
  Workspace total_;
};

}  // namespace proxbase
