// The functions that a Julia package has too, as a C++ user would call them.

#include "contender.hpp"
#include "proxbase/proxbase.hpp"

namespace bench {
namespace {

using namespace proxbase;

/// Runs `call(x, out)`. `Columns` is 1 for vectors, and Dynamic for matrices.
template <class T, int Columns, class Call>
class Loop final : public Contender {
 public:
  Loop(const Inputs<T>& inputs, bool returns_value, Call call)
      : call_(std::move(call)),
        inputs_(inputs.begin(), inputs.end()),
        out_(inputs[0]),
        returns_value_(returns_value) {}

  void run(benchmark::State& state) override {
    const Array* const end = inputs_.data() + inputs_.size();
    const Array* x = inputs_.data() + next_;
    for ([[maybe_unused]] auto iteration : state) {
      call_(*x, out_);
      benchmark::ClobberMemory();
      if (++x == end) x = inputs_.data();
    }
    next_ = x - inputs_.data();
  }

  [[nodiscard]] std::string_view result() const override {
    return {reinterpret_cast<const char*>(out_.data()),
            sizeof(T) * (returns_value_ ? 1 : out_.size())};
  }

 private:
  using Array = Eigen::Matrix<T, Eigen::Dynamic, Columns>;

  Call call_;
  std::vector<Array> inputs_;
  Array out_;
  bool returns_value_;
  Index next_ = 0;
};

template <int Columns = 1, class Call>
std::unique_ptr<Contender> loop(const Request& request, const Call& call) {
  return std::visit(
      [&]<class T>(const Inputs<T>& inputs) -> std::unique_ptr<Contender> {
        return std::make_unique<Loop<T, Columns, Call>>(inputs, request.oracle == "value", call);
      },
      request.inputs);
}

template <int Columns = 1, class F>
std::unique_ptr<Contender> proximable(const Request& request, const F& f) {
  if (request.oracle == "value") {
    return loop<Columns>(request, [f](const auto& x, auto& out) { out(0) = f(x); });
  }
  if (request.oracle != "prox") return nullptr;
  return loop<Columns>(request, [f](const auto& x, auto& out) { f.prox(x, 1.0, out); });
}

template <int Columns = 1, class F>
std::unique_ptr<Contender> smooth(const Request& request, const F& f) {
  if (request.oracle != "gradient") return proximable<Columns>(request, f);
  return loop<Columns>(request, [f](const auto& x, auto& out) { f.gradient(x, out); });
}

template <class F>
std::unique_ptr<Contender> of_matrix(const Request& request, const F& f) {
  return proximable<Eigen::Dynamic>(request, f);
}

/// An argument as a matrix in the precision of the inputs.
LinearOperator matrix(const Request& request, int position) {
  const auto in_precision = [&]<class T>(const Inputs<T>& /*inputs*/) {
    return LinearOperator(Eigen::MatrixX<T>(request.arguments.at(position).cast<T>()));
  };
  return std::visit(in_precision, request.inputs);
}

std::unique_ptr<Contender> sweep(const Request& request) {
  const auto& inputs = std::get<Inputs<double>>(request.inputs);
  auto call = [f = NormL1(request.number(0)), z = SparseIterate(inputs[0].size())](
                  const auto& x, auto& out) mutable {
    for (Index i = 0; i < x.size(); ++i) {
      z[i] = x[i];
      out[i] = f.prox_coordinate(z, i)[0];
    }
  };
  return std::make_unique<Loop<double, 1, decltype(call)>>(inputs, false, call);
}

using R = const Request&;

const std::map<std::string, std::unique_ptr<Contender> (*)(R)> kFunctions = {
    {"NormL1(_)",
     [](R r) { return r.oracle == "sweep" ? sweep(r) : proximable(r, NormL1(r.number(0))); }},
    {"NormL1(_,_)", [](R r) { return proximable(r, NormL1(r.number(0), r.vector(1))); }},
    {"ElasticNet(_,_)", [](R r) { return proximable(r, ElasticNet(r.number(0), r.number(1))); }},
    {"HingeLoss(_)", [](R r) { return proximable(r, HingeLoss(r.vector(0))); }},
    {"NormL0(_)", [](R r) { return proximable(r, NormL0(r.number(0))); }},
    {"NegLog()", [](R r) { return proximable(r, NegLog()); }},
    {"IndBox(_,_)", [](R r) { return proximable(r, IndBox(r.number(0), r.number(1))); }},
    {"IndNonnegative()", [](R r) { return proximable(r, IndNonnegative()); }},
    {"IndBallLinf(_)", [](R r) { return proximable(r, IndBallLinf(r.number(0))); }},
    {"IndBinary()", [](R r) { return proximable(r, IndBinary()); }},
    {"ZeroFunction()", [](R r) { return smooth(r, ZeroFunction()); }},
    {"LinearFunction(_)", [](R r) { return smooth(r, LinearFunction(r.vector(0))); }},
    {"SqrNormL2(_)", [](R r) { return smooth(r, SqrNormL2(r.number(0))); }},
    {"NormL2(_)", [](R r) { return proximable(r, NormL2(r.number(0))); }},
    {"NormLinf(_)", [](R r) { return proximable(r, NormLinf(r.number(0))); }},
    {"GroupNormL2(_,_)", [](R r) { return proximable(r, GroupNormL2(r.number(0), r.count(1))); }},
    {"IndBallL0(_)", [](R r) { return proximable(r, IndBallL0(r.count(0))); }},
    {"IndBallL1(_)", [](R r) { return proximable(r, IndBallL1(r.number(0))); }},
    {"IndBallL2(_)", [](R r) { return proximable(r, IndBallL2(r.number(0))); }},
    {"IndSphereL2(_)", [](R r) { return proximable(r, IndSphereL2(r.number(0))); }},
    {"IndSimplex(_)", [](R r) { return proximable(r, IndSimplex(r.number(0))); }},
    {"IndHalfspace(_,_)",
     [](R r) { return proximable(r, IndHalfspace(r.vector(0), r.number(1))); }},
    {"TotalVariation1D(_)", [](R r) { return proximable(r, TotalVariation1D(r.number(0))); }},
    {"Scaled(NormL1(),_)", [](R r) { return proximable(r, Scaled(NormL1(), r.number(0))); }},
    {"Tilt(NormL1(),_)", [](R r) { return proximable(r, Tilt(NormL1(), r.vector(0))); }},
    {"Translate(NormL1(),_)", [](R r) { return proximable(r, Translate(NormL1(), r.vector(0))); }},
    {"Regularize(NormL1(),_)",
     [](R r) { return proximable(r, Regularize(NormL1(), r.number(0))); }},
    {"MoreauEnvelope(NormL1(),_)",
     [](R r) { return smooth(r, MoreauEnvelope(NormL1(), r.number(0))); }},
    {"Precompose(NormL1(),_,_)",
     [](R r) { return proximable(r, Precompose(NormL1(), matrix(r, 0), r.number(1))); }},
    {"PrecomposeDiagonal(NormL1(),_)",
     [](R r) { return proximable(r, PrecomposeDiagonal(NormL1(), r.vector(0))); }},
    {"LeastSquaresLoss(_,_)",
     [](R r) { return smooth(r, LeastSquaresLoss(r.vector(0), matrix(r, 1))); }},
    {"QuadraticFunction(_,_)",
     [](R r) { return smooth(r, QuadraticFunction(matrix(r, 0), r.vector(1))); }},
    {"IndAffine(_,_)", [](R r) { return proximable(r, IndAffine(matrix(r, 0), r.vector(1))); }},
    {"LogDetLoss(_)", [](R r) { return smooth<Eigen::Dynamic>(r, LogDetLoss(r.arguments.at(0))); }},
    {"NuclearNorm(_)", [](R r) { return of_matrix(r, NuclearNorm(r.number(0))); }},
    {"IndPSD()", [](R r) { return of_matrix(r, IndPSD()); }},
};

}  // namespace

std::unique_ptr<Contender> make_contender(const std::string& outline, const Request& request) {
  set_num_threads(1);
  if (request.oracle == "copy") {
    return loop<Eigen::Dynamic>(
        request, [](const auto& x, auto& out) { std::copy_n(x.data(), x.size(), out.data()); });
  }
  const auto found = kFunctions.find(outline);
  return found == kFunctions.end() ? nullptr : found->second(request);
}

}  // namespace bench
