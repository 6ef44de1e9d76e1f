#pragma once

#include <atomic>
#include <memory>
#include <typeinfo>

#include "proxbase/core/function/forwarding.hpp"

namespace proxbase {

class AnyFunction;

/// Turns a function of a complex array into the real function of its pairs.
using ToPairs = AnyFunction (*)(const AnyFunction&);

/// A function that takes complex arrays by making that real function itself, with `convert` for its
/// parts. One of magnitudes or singular values needs none.
template <class F>
concept HasFormOnPairs = requires(const F& f, ToPairs convert) { f.do_on_pairs(convert); };

namespace detail {

template <class T>
struct ErasedKernels {
  virtual ~ErasedKernels() = default;
  virtual double value(const View<const T>& x, double slack) const = 0;
  virtual double prox(const View<const T>& x, Step<T> gamma, const View<T>& out,
                      bool with_value) const = 0;
  virtual std::optional<double> on_fibers(const FibersCall<T>& call) const = 0;
  virtual double gradient(const View<const T>& x, const View<T>& out, bool with_value) const = 0;
  virtual void other(const KernelCall<T>& call) const = 0;
  virtual double at_nonzeros(const AtNonzeros<T>& at) const = 0;
};

struct Erased : ErasedKernels<float>, ErasedKernels<double> {
  [[nodiscard]] virtual std::unique_ptr<Erased> clone() const = 0;
  [[nodiscard]] virtual const std::type_info& type() const = 0;
  [[nodiscard]] virtual bool is(const std::type_info& type) const = 0;
  [[nodiscard]] virtual const Description& held() const = 0;
  virtual void check(const Layout& x) const = 0;

  [[nodiscard]] virtual std::optional<FramedLoop> framed_loop() const = 0;
  [[nodiscard]] virtual double lipschitz() const = 0;
  virtual void terms(const View<const double>& x, const View<double>& out) const = 0;

  [[nodiscard]] virtual double prox_entry(double v, Index i, const Shape& shape,
                                          double gamma) const = 0;

  [[nodiscard]] virtual AnyFunction restrict(const Entries& kept) const = 0;
  [[nodiscard]] virtual double omitted_terms(const Entries& kept) const = 0;
  [[nodiscard]] virtual std::optional<AnyFunction> on_pairs(ToPairs convert) const = 0;
};

template <class F>
struct Holder : Erased {
  explicit Holder(const F& f) : f(f) {}
  F f;
};

// Each precision hides the other's kernels here, which is harmless: all calls go through Erased.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverloaded-virtual"
#endif
template <class T, class Base>
struct InPrecision : Base {
  using Base::Base;
  using Base::f;

  double value(const View<const T>& x, double slack) const final { return f.do_value(x, slack); }
  double prox(const View<const T>& x, Step<T> gamma, const View<T>& out,
              bool with_value) const final {
    return prox_of<T>(f, x, gamma, out, with_value);
  }
  std::optional<double> on_fibers(const FibersCall<T>& call) const final {
    return f.do_on_fibers(call);
  }
  double gradient(const View<const T>& x, const View<T>& out, bool with_value) const final {
    return gradient_of<T>(f, x, out, with_value);
  }
  void other(const KernelCall<T>& call) const final { call.run_other(f); }
  double at_nonzeros(const AtNonzeros<T>& at) const final { return f.do_at_nonzeros(at); }
};
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

template <class F>
struct Model final : InPrecision<float, InPrecision<double, Holder<F>>> {
  using InPrecision<float, InPrecision<double, Holder<F>>>::InPrecision;

  [[nodiscard]] std::unique_ptr<Erased> clone() const override {
    return std::unique_ptr<Erased>(new Model(this->f));
  }
  [[nodiscard]] const std::type_info& type() const override { return typeid(F); }
  [[nodiscard]] bool is(const std::type_info& type) const override {
    return type == typeid(F) ||
           (!std::same_as<F, typename F::Self> && type == typeid(typename F::Self));
  }
  [[nodiscard]] const Description& held() const override { return this->f; }
  void check(const Layout& x) const override { this->f.check(x); }

  [[nodiscard]] std::optional<FramedLoop> framed_loop() const override {
    return this->f.do_framed_loop();
  }
  [[nodiscard]] double lipschitz() const override { return this->f.do_lipschitz(); }
  void terms(const View<const double>& x, const View<double>& out) const override {
    this->f.do_terms(x, out);
  }

  [[nodiscard]] double prox_entry(double v, Index i, const Shape& shape,
                                  double gamma) const override {
    return this->f.do_prox_entry(v, i, shape, gamma);
  }

  [[nodiscard]] AnyFunction restrict(const Entries& kept) const override;
  [[nodiscard]] std::optional<AnyFunction> on_pairs(ToPairs convert) const override;
  [[nodiscard]] double omitted_terms(const Entries& kept) const override {
    return this->f.do_omitted_terms(kept);
  }
};

/// An erased function with value semantics. Copies share an original that is never called, and each
/// clones it at its first use. So a copy costs the same however deep the function is, and a part
/// that a wrapper holds but never calls is never cloned.
class LazyClone {
 public:
  explicit LazyClone(std::shared_ptr<const Erased> original) : original_(std::move(original)) {}
  LazyClone(const LazyClone& other) : original_(other.original_) {}
  LazyClone(LazyClone&& other) noexcept
      : original_(std::move(other.original_)), clone_(other.clone_.exchange(nullptr)) {}
  LazyClone& operator=(LazyClone other) noexcept {
    original_.swap(other.original_);
    other.clone_ = clone_.exchange(other.clone_);
    return *this;
  }
  PROXBASE_NOINLINE ~LazyClone() { delete clone_.load(); }

  /// For what uses no workspace.
  [[nodiscard]] const Erased& original() const { return *original_; }

  const Erased& operator*() const { return *operator->(); }
  const Erased* operator->() const {
    const Erased* const clone = clone_.load(std::memory_order_acquire);
    return clone ? clone : make_clone();
  }

 private:
  /// The threads that share the blocks of an array may race here, and the first wins.
  PROXBASE_NOINLINE const Erased* make_clone() const {
    std::unique_ptr<Erased> made = original_->clone();
    const Erased* first = nullptr;
    return clone_.compare_exchange_strong(first, made.get()) ? made.release() : first;
  }

  std::shared_ptr<const Erased> original_;
  mutable std::atomic<const Erased*> clone_{nullptr};
};

/// A function whose every kernel is that of an erased one.
template <class Derived>
class ErasedFunction : public Forwarding<Derived> {
 public:
  void check(const Layout& x) const { erased_.original().check(x); }

  // The three kernels that are called in a loop skip the KernelCall, which takes time to fill.
  template <class T>
  double do_value(View<const T> x, double slack) const {
    return kernels<T>().value(x, slack);
  }
  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return kernels<T>().prox(x, gamma, out, with_value);
  }
  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    return kernels<T>().gradient(x, out, with_value);
  }
  template <class T>
  double forward(const KernelCall<T>& call) const {
    kernels<T>().other(call);
    return 0;
  }
  template <class T>
  std::optional<double> do_on_fibers(const FibersCall<T>& call) const {
    return kernels<T>().on_fibers(call);
  }
  template <class T>
  double do_at_nonzeros(const AtNonzeros<T>& at) const {
    return kernels<T>().at_nonzeros(at);
  }

  [[nodiscard]] double do_lipschitz() const { return erased_->lipschitz(); }
  void do_terms(View<const double> x, View<double> out) const { erased_->terms(x, out); }

  [[nodiscard]] double do_prox_entry(double v, Index i, const Shape& shape, double gamma) const {
    return erased_->prox_entry(v, i, shape, gamma);
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return erased_->omitted_terms(kept);
  }

 protected:
  /// It is described as the erased function is.
  PROXBASE_NOINLINE explicit ErasedFunction(LazyClone erased)
      : Forwarding<Derived>(erased.original().held()), erased_(std::move(erased)) {}

  /// It has yet to declare its parts, properties and arguments.
  template <std::same_as<AnyFunction> Any>
  ErasedFunction(std::string_view name, const Any& f)
      : Forwarding<Derived>(name, {}), erased_(f.erased_) {}

  [[nodiscard]] const LazyClone& erased() const { return erased_; }

  /// The function inside, if it is an F.
  template <class F>
  [[nodiscard]] const F* as() const {
    return erased_.original().is(typeid(F)) ? static_cast<const F*>(&erased_->held()) : nullptr;
  }

 private:
  template <class>
  friend class ErasedFunction;

  template <class T>
  [[nodiscard]] const ErasedKernels<T>& kernels() const {
    return *erased_;
  }

  LazyClone erased_;
};

}  // namespace detail

/// Any function, by value, chosen at run time. It costs one virtual call per array or block.
class AnyFunction : public detail::ErasedFunction<AnyFunction> {
 public:
  template <class F>
    requires(!std::same_as<F, AnyFunction> && std::derived_from<F, Description>)
  // NOLINTNEXTLINE(google-explicit-constructor): every function is one
  AnyFunction(const F& f) : AnyFunction(std::unique_ptr<detail::Erased>(new detail::Model<F>(f))) {}

  PROXBASE_NOINLINE AnyFunction(const AnyFunction&) = default;
  PROXBASE_NOINLINE AnyFunction(AnyFunction&&) noexcept = default;
  AnyFunction& operator=(const AnyFunction&) = default;
  AnyFunction& operator=(AnyFunction&&) noexcept = default;
  PROXBASE_NOINLINE ~AnyFunction() = default;

  [[nodiscard]] const std::type_info& type() const { return erased().original().type(); }

  using ErasedFunction::as;

  [[nodiscard]] std::optional<FramedLoop> do_framed_loop() const {
    return erased().original().framed_loop();
  }
  [[nodiscard]] AnyFunction do_restrict(const Entries& kept) const {
    return erased()->restrict(kept);
  }

  /// See HasFormOnPairs.
  [[nodiscard]] std::optional<AnyFunction> own_form_on_pairs(ToPairs convert) const {
    return erased().original().on_pairs(convert);
  }

 private:
  PROXBASE_NOINLINE explicit AnyFunction(std::unique_ptr<detail::Erased> erased)
      : ErasedFunction(detail::LazyClone(std::move(erased))) {}
};

/// f if it is a G, or holds one.
template <class G, FunctionType F>
const G* as(const F& f) {
  if constexpr (std::same_as<F, G>) return &f;
  if constexpr (std::same_as<F, AnyFunction>) return f.template as<G>();
  return nullptr;
}

template <class F>
AnyFunction detail::Model<F>::restrict(const Entries& kept) const {
  return this->f.do_restrict(kept);
}

template <class F>
std::optional<AnyFunction> detail::Model<F>::on_pairs([[maybe_unused]] ToPairs convert) const {
  if constexpr (HasFormOnPairs<F>) {
    return this->f.do_on_pairs(convert);
  } else {
    return std::nullopt;
  }
}

}  // namespace proxbase
