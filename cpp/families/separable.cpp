#include "proxbase/separable.hpp"

#include "../registry.hpp"

namespace proxbase::python {

template <>
struct Convert<Pattern> {
  static constexpr const char* accepts = "ArrayLike";
  static constexpr const char* returns = "NDArray[np.bool_]";

  static Pattern from(py::handle given, Argument argument) {
    const py::object dense = py::hasattr(given, "toarray") ? given.attr("toarray")() : py::reinterpret_borrow<py::object>(given);
    return Convert<Parameter>::from(dense, argument);
  }
  static py::object to(const Pattern& value) { return copied_array(value.flags()).attr("view")("bool"); }
};

template <>
struct Convert<Band> {
  static constexpr const char* accepts = "int | tuple[int, int]";
  static constexpr const char* returns = accepts;

  static Band from(py::handle given, Argument argument) {
    const Shape widths = Convert<Shape>::from(given, argument);
    if (widths.rank() < 1 || widths.rank() > 2) fail(argument.who, "k must be a width or (kl, ku), got ", widths);
    return {widths[0], widths[widths.rank() - 1]};
  }
  static py::object to(const Band& value) {
    if (value.below == value.above) return py::int_(value.below);
    return py::make_tuple(value.below, value.above);
  }
};

void bind_separable() {
  bind<ZeroFunction>("ZeroFunction", "");
  bind<LinearFunction>("LinearFunction", "[1, 0, -1]", arg("c", &LinearFunction::c), arg("d", &LinearFunction::d, "0.0"));
  bind<SqrNormL2>("SqrNormL2", "1.0", arg("lam", &SqrNormL2::lam, "1.0"), arg("center", &SqrNormL2::center, "None"));
  bind<NormL1>("NormL1", "1.0", arg("lam", &NormL1::lam, "1.0"), arg("weights", &NormL1::weights, "None"));
  bind<NormL1Nonneg>("NormL1Nonneg", "1.0", arg("lam", &NormL1Nonneg::lam, "1.0"), arg("weights", &NormL1Nonneg::weights, "None"));
  bind<ElasticNet>("ElasticNet", "1.0, 1.0", arg("lam1", &ElasticNet::lam1), arg("lam2", &ElasticNet::lam2), arg("weights", &ElasticNet::weights, "None"));
  bind<Berhu>("Berhu", "1.0, M=1.0", arg("lam", &Berhu::lam), arg("M", &Berhu::M), arg("weights", &Berhu::weights, "None"));
  bind<CheckLoss>("CheckLoss", "0.25", arg("tau", &CheckLoss::tau), arg("weights", &CheckLoss::weights, "None"));
  bind<HingeLoss>("HingeLoss", "[1, -1, 1]", arg("y", &HingeLoss::y, "None"), arg("weights", &HingeLoss::weights, "None"));
  bind<EpsInsensitiveLoss>("EpsInsensitiveLoss", "1.5", arg("eps", &EpsInsensitiveLoss::eps), arg("weights", &EpsInsensitiveLoss::weights, "None"));
  bind<IndBox>("IndBox", "0, [1, 2, 3]", arg("lower", &IndBox::lower), arg("upper", &IndBox::upper));
  bind<IndNonnegative>("IndNonnegative", "");
  bind<IndBallLinf>("IndBallLinf", "1.0", arg("r", &IndBallLinf::r));
  bind<IndPattern>("IndPattern", "[True, False, True]", arg("P", &IndPattern::P));
  bind<IndBanded>("IndBanded", "(0, 1), 2 | [[1, 2], [3, 4]]", arg("k", &IndBanded::k), arg("shape", &IndBanded::matrix_shape));
  bind<NegEntropy>("NegEntropy", "1.0", arg("lam", &NegEntropy::lam, "1.0"));
  bind<KLDivergence>("KLDivergence", "[1, 2, 3]", arg("q", &KLDivergence::q), keyword("lam", &KLDivergence::lam, "1.0"));
  bind<NegLog>("NegLog", "1.0", arg("lam", &NegLog::lam, "1.0"), arg("weights", &NegLog::weights, "None"));
}

}  // namespace proxbase::python
