#include "convert.hpp"
#include "proxbase/calculus/detail/parts/diagonal.hpp"

namespace proxbase::python {

template <>
struct Convert<std::vector<AnyFunction>> {
  static constexpr const char* accepts = "Function | Sequence[Function]";
  static constexpr const char* returns = "tuple[Function, ...]";

  /// From the tuple of a call's arguments, which may hold just one list.
  static std::vector<AnyFunction> from(py::handle given, Argument argument) {
    py::tuple items = py::reinterpret_borrow<py::object>(given);
    if (items.size() == 1 && py::isinstance<py::iterable>(items[0]))
      items = py::tuple(py::object(items[0]));
    std::vector<AnyFunction> functions;
    for (const py::handle item : items)
      functions.push_back(Convert<AnyFunction>::from(item, argument));
    return functions;
  }

  static py::object to(const std::vector<AnyFunction>& value) {
    py::tuple functions(value.size());
    for (std::size_t k = 0; k < value.size(); ++k)
      functions[k] = Convert<AnyFunction>::to(value[k]);
    return functions;
  }
};

template <>
struct Convert<Diagonal> {
  static constexpr const char* accepts = "Function | None";
  static constexpr const char* returns = accepts;

  static Diagonal from(py::handle given, Argument argument) {
    if (given.is(py::ellipsis())) return {};
    if (given.is_none()) return std::nullopt;
    return Convert<AnyFunction>::from(given, argument);
  }

  static py::object to(const Diagonal& value) {
    return value.is_apart ? Convert<std::optional<AnyFunction>>::to(value.f) : py::ellipsis();
  }
};

using IndexedFunctions = std::vector<std::pair<AnyFunction, std::vector<Index>>>;

template <>
struct Convert<IndexedFunctions> {
  static constexpr const char* accepts = "Iterable[tuple[Function, ArrayLike | slice]]";
  static constexpr const char* returns = "list[tuple[Function, NDArray[np.intp]]]";

  static IndexedFunctions from(py::handle given, Argument argument) {
    constexpr const char* needed = "a list of pairs (f, indices)";
    if (!py::isinstance<py::iterable>(given)) wrong_type(argument, needed, given);
    IndexedFunctions terms;
    for (const py::handle item : given) {
      if (!py::isinstance<py::sequence>(item) || py::len(item) != 2)
        wrong_type(argument, needed, item);
      const auto pair = py::reinterpret_borrow<py::sequence>(item);
      const py::tuple selection =
          package_helper("_arrays", "as_selection")(pair[1], argument.who, argument.name);
      terms.emplace_back(Convert<AnyFunction>::from(py::object(pair[0]), argument),
                         index_vector(selection[0]));
    }
    return terms;
  }

  static py::object to(const IndexedFunctions& value) {
    py::list terms;
    for (const auto& [f, indices] : value)
      terms.append(py::make_tuple(Convert<AnyFunction>::to(f), copied_array(strided(indices))));
    return terms;
  }
};

template <>
struct Convert<std::vector<Index>> {
  static constexpr const char* accepts = "ArrayLike";
  static constexpr const char* returns = "NDArray[np.intp]";

  static std::vector<Index> from(py::handle given, Argument argument) {
    return index_vector(
        package_helper("_arrays", "as_indices")(given, argument.who, argument.name));
  }
  static py::object to(const std::vector<Index>& value) { return copied_array(strided(value)); }
};

template struct Bridge<std::vector<Index>>;
template struct Bridge<IndexedFunctions>;
template struct Bridge<std::vector<AnyFunction>>;
template struct Bridge<Diagonal>;

}  // namespace proxbase::python
