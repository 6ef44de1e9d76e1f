#pragma once

#include "proxbase/calculus/detail/parts/function_list.hpp"

namespace proxbase {

/// The sum of functions of one x, also written `f + g`.
///
/// It has a value, and a gradient if every term has, but no prox: see IterativeSum for that.
template <class List>
class Sum : public Combination<Sum<List>, List> {
 public:
  explicit Sum(List fs) : Combination<Sum, List>("Sum", std::move(fs)) {
    this->share_argument();
    Traits& traits = this->declared_traits();
    const bool all_proximable = traits.proximable;
    traits.proximable = traits.many_steps = traits.differentiable_prox = false;
    bool has_set = false;
    for_each_part(this->fs(), [&](const auto& f, Index /*k*/) {
      entrywise_ = entrywise_ && f.works_in_blocks();
      has_set = has_set || f.is_indicator();
    });
    this->advise_for_prox(advice(all_proximable, has_set && this->count() == 2));
  }

  template <FunctionType... Fs>
  explicit Sum(Fs... fs) : Sum(List{std::move(fs)...}) {}

  void check(const Layout& x) const { this->check_with_each(x); }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return in_cache(x.size, [&](Index offset, Index count) {
      return this->total_value(x.part(offset, count), slack);
    });
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    return in_cache(x.size, [&](Index offset, Index count) {
      double value = 0;
      add_up(out.part(offset, count), [&](const auto& f, View<T> to) {
        value += gradient_of<T>(f, x.part(offset, count), to, with_value);
      });
      return value;
    });
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    add_up(out, [&](const auto& f, View<T> to) { f.do_gradient_entries(x, to); });
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    add_up(out, [&](const auto& f, View<T> to) { f.do_hessian_vec(x, v, to); });
  }

  void do_coordinate_lipschitz(View<double> out) const {
    add_up(out, [&](const auto& f, View<double> to) { f.do_coordinate_lipschitz(to); });
  }

  [[nodiscard]] double do_lipschitz() const {
    double total = 0;
    for_each_part(this->fs(), [&](const auto& f, Index /*k*/) { total += f.do_lipschitz(); });
    return total;
  }

  [[nodiscard]] Sum<std::vector<AnyFunction>> do_restrict(const Entries& kept) const {
    std::vector<AnyFunction> restricted;
    for_each_part(this->fs(), [&](const auto& f, Index /*k*/) {
      restricted.emplace_back(f.do_restrict(kept));
    });
    return Sum<std::vector<AnyFunction>>(std::move(restricted));
  }

  [[nodiscard]] AnyFunction do_on_pairs(ToPairs convert) const {
    std::vector<AnyFunction> real;
    for_each_part(this->fs(), [&](const auto& f, Index /*k*/) { real.push_back(convert(f)); });
    return Sum<std::vector<AnyFunction>>(std::move(real));
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    double total = 0;
    for_each_part(this->fs(),
                  [&](const auto& f, Index /*k*/) { total += f.do_omitted_terms(kept); });
    return total;
  }

 private:
  [[nodiscard]] std::string_view advice(bool all_proximable, bool is_on_a_set) const {
    const bool can_iterate = all_proximable && this->is_convex();
    if (all_proximable && is_on_a_set) {
      return can_iterate ? "Constrained(f, C) has the exact prox of many functions on a set, "
                           "IterativeSum that of any convex terms, and minimize takes the sum"
                         : "Constrained(f, C) has the exact prox of many functions on a set, and "
                           "minimize takes the sum";
    }
    return can_iterate ? "IterativeSum has the prox of these terms, and minimize takes the sum"
                       : "minimize takes a sum term by term";
  }

  /// Separable terms take turns on each block, and any others get all `n` entries at once.
  double in_cache(Index n, FunctionRef<double(Index, Index)> visit) const {
    return entrywise_ ? sum_blocks(n, this->traits().cost, visit) : visit(0, n);
  }

  /// Writes the sum of what `write(f, to)` gives for each term, once all of them have read x.
  template <class T, class Write>
  void add_up(const View<T>& out, const Write& write) const {
    const Temporary<T> total_space(total_, out.size);
    const Temporary<T> addend_space(addend_, out.size);
    const View<T> total(total_space.data(), out);
    const View<T> addend(addend_space.data(), out);
    for_each_part(this->fs(), [&](const auto& f, Index k) {
      write(f, k == 0 ? total : addend);
      if (k > 0) combine<T>(k + 1 < this->count() ? total : out, 1, total, 1, addend);
    });
    if (this->count() == 1) assign<T>(out, total);
  }

  bool entrywise_ = true;
  Workspace total_;
  Workspace addend_;
};

template <FunctionType... Fs>
Sum(Fs...) -> Sum<std::tuple<Fs...>>;

template <FunctionType F, FunctionType G>
Sum<std::tuple<F, G>> operator+(F f, G g) {
  return Sum<std::tuple<F, G>>(std::move(f), std::move(g));
}

}  // namespace proxbase
