#include "convert.hpp"
#include "proxbase/separable/ind_banded.hpp"

namespace proxbase::python {

template <>
struct Convert<Pattern> {
  static constexpr const char* accepts = "ArrayLike";
  static constexpr const char* returns = "NDArray[np.bool_]";

  static Pattern from(py::handle given, Argument argument) {
    const py::object dense = py::hasattr(given, "toarray")
                                 ? given.attr("toarray")()
                                 : py::reinterpret_borrow<py::object>(given);
    return Convert<Parameter>::from(dense, argument);
  }
  static py::object to(const Pattern& value) {
    return copied_array(value.flags()).attr("view")("bool");
  }
};

template <>
struct Convert<Band> {
  static constexpr const char* accepts = "int | tuple[int, int]";
  static constexpr const char* returns = accepts;

  static Band from(py::handle given, Argument argument) {
    const Shape widths = Convert<Shape>::from(given, argument);
    if (widths.rank() < 1 || widths.rank() > 2)
      fail(argument.who, "k must be a width or (kl, ku), got ", widths);
    return {widths[0], widths[widths.rank() - 1]};
  }
  static py::object to(const Band& value) {
    if (value.below == value.above) return py::int_(value.below);
    return py::make_tuple(value.below, value.above);
  }
};

template struct Bridge<Pattern>;
template struct Bridge<Band>;

}  // namespace proxbase::python
