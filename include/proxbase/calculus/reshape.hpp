#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// f of a flat vector, read in C order as an array of the given shape.
///
/// It lets a function of matrices into a solver that works on vectors, and copies nothing.
template <FunctionType F>
class Reshape : public Forwarding<Reshape<F>> {
 public:
  Reshape(F f, const Shape& shape) : Reshape(std::move(f), shape, {shape.size()}) {}

  /// For an x of the shape `outer`, which has as many entries.
  Reshape(F f, const Shape& shape, const Shape& outer)
      : Forwarding<Reshape>("Reshape", {}), f_(std::move(f)), inner_{shape} {
    f_.check(inner_);
    this->declare_shape(outer);
    this->declare_part(f_);
    this->declare_groups_of(f_);
    this->declare_predictor(f_.predictor_shape(shape));
    // The numbers are those of f, so it is easier to say what is lost.
    Traits kept = f_.traits();
    kept.of_singular_values = kept.takes_tuples = kept.takes_unjoined_tuples = false;
    this->declare_properties(kept);
  }

  [[nodiscard]] const F& f() const { return f_; }
  /// The shape that f sees. `shape()` is that of the vector.
  [[nodiscard]] const Shape& inner_shape() const { return inner_.shape; }

  template <class T>
  double do_at_nonzeros(AtNonzeros<T> at) const {
    reshape(at.call);
    return f_.do_at_nonzeros(at);
  }

  template <class T>
  PROXBASE_INLINE double forward(KernelCall<T> call) const {
    reshape(call);
    return call.run(f_);
  }

  void do_terms(View<const double> x, View<double> out) const { f_.do_terms(seen(x), seen(out)); }
  [[nodiscard]] double do_lipschitz() const { return f_.do_lipschitz(); }

  [[nodiscard]] Restricted<F> do_restrict(const Entries& kept) const {
    return f_.do_restrict(seen(kept));
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return f_.do_omitted_terms(seen(kept));
  }

  [[nodiscard]] AnyFunction do_on_pairs(ToPairs convert) const {
    return Reshape<AnyFunction>(convert(f_), with_pairs(inner_.shape), with_pairs(*this->shape()));
  }

 private:
  template <class Some>
  [[nodiscard]] Some seen(Some entries) const {
    entries.layout = &inner_;
    return entries;
  }

  /// A predictor has a shape of its own.
  template <class T>
  void reshape(KernelCall<T>& call) const {
    call.x.layout = &inner_;
    if (call.writes() != Writes::Predictor) call.out.layout = &inner_;
  }

  F f_;
  Layout inner_;
};

}  // namespace proxbase
