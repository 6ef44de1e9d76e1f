#pragma once

// One entry per constructor. The package makes a class of each, with its signature, properties,
// repr and pickle.

#include <functional>
#include <typeindex>

#include "convert.hpp"

namespace proxbase::python {

/// An argument of a constructor, which is also a read-only property.
struct FieldEntry {
  enum class Kind : std::uint8_t { Positional, Keyword, Variadic };

  const char* name;
  const char* accepts;
  const char* returns;
  /// The default, as Python source; null if the argument is required.
  const char* fallback;
  Kind kind;
  std::function<py::object(const AnyFunction&)> read;
};

struct ClassEntry {
  const char* name;
  /// The arguments of a call that help() shows, and the point that it is tried on.
  const char* example;
  std::type_index type;
  std::vector<FieldEntry> fields;
  AnyFunction (*construct)(const ClassEntry& entry, const py::tuple& arguments);
};

std::vector<ClassEntry>& registry();

/// Names an argument after the method that returns it, whose type picks the Convert.
template <class Value, class Owner>
struct FieldOf {
  using Type = std::remove_cvref_t<Value>;

  const char* name;
  Value (Owner::*getter)() const;
  const char* fallback;
  FieldEntry::Kind kind;
};

template <class Value, class Owner>
FieldOf<Value, Owner> arg(const char* name, Value (Owner::*getter)() const, const char* fallback = nullptr) {
  return {name, getter, fallback, FieldEntry::Kind::Positional};
}

template <class Value, class Owner>
FieldOf<Value, Owner> keyword(const char* name, Value (Owner::*getter)() const, const char* fallback) {
  return {name, getter, fallback, FieldEntry::Kind::Keyword};
}

template <class Value, class Owner>
FieldOf<Value, Owner> variadic(const char* name, Value (Owner::*getter)() const) {
  return {name, getter, nullptr, FieldEntry::Kind::Variadic};
}

template <class F, class... Values>
AnyFunction construct(const ClassEntry& entry, const py::tuple& arguments) {
  [[maybe_unused]] std::size_t next = 0;
  [[maybe_unused]] const auto convert = [&]<class Value>(std::type_identity<Value>) {
    const std::size_t i = next++;
    return Convert<Value>::from(arguments[i], {entry.name, entry.fields[i].name});
  };
  return F{convert(std::type_identity<Values>())...};  // braces evaluate from left to right
}

template <class F, class Field>
FieldEntry entry_of(const Field& field) {
  using Converter = Convert<typename Field::Type>;
  return {field.name, Converter::accepts, Converter::returns, field.fallback, field.kind,
          [getter = field.getter](const AnyFunction& f) { return Converter::to((f.as<F>()->*getter)()); }};
}

/// Makes F a class of the package, with one field for each argument of its constructor. Its
/// description is the comment on the C++ class of the same name. `example` is "arguments | x".
template <class F, class... Fields>
void bind(const char* name, const char* example, const Fields&... fields) {
  registry().push_back({name, example, typeid(F), {entry_of<F>(fields)...}, &construct<F, typename Fields::Type...>});
}

// The families, each in a file of its own.
void bind_separable();
void bind_nonconvex();

}  // namespace proxbase::python
