#pragma once

// One entry per constructor. The package makes a class of each, with its signature, properties,
// repr and pickle. The families include this and not pybind11, which takes seconds to parse.

#include <typeindex>

#include "proxbase/core/any_function.hpp"

struct _object;  // NOLINT(bugprone-reserved-identifier): Python's PyObject

namespace proxbase::python {

/// Convert<T> on bare pointers. A file in `bindings/` instantiates it for each type of argument.
template <class T>
struct Bridge {
  static T from(_object* given, const char* who, const char* name);
  /// A new reference.
  static _object* to(const T& value);
  static const char* accepts();
  static const char* returns();
};

/// An argument of a constructor, which is also a read-only property.
struct FieldEntry {
  enum class Kind : std::uint8_t { Positional, Keyword, Variadic };

  const char* name;
  const char* accepts;
  const char* returns;
  /// The default, as Python source; null if the argument is required.
  const char* fallback;
  Kind kind;
  _object* (*read)(const AnyFunction& f);
};

struct ClassEntry {
  const char* name;
  const char* example;
  std::type_index type;
  std::vector<FieldEntry> fields;
  AnyFunction (*construct)(const ClassEntry& entry, _object* const* arguments);
};

const std::vector<ClassEntry>& registry();

/// Names an argument after the method that returns it, whose type picks the conversion.
template <auto Getter>
struct FieldOf {
  const char* name;
  const char* fallback;
  FieldEntry::Kind kind;
};

template <auto Getter>
FieldOf<Getter> arg(const char* name, const char* fallback = nullptr) {
  return {name, fallback, FieldEntry::Kind::Positional};
}

template <auto Getter>
FieldOf<Getter> keyword(const char* name, const char* fallback) {
  return {name, fallback, FieldEntry::Kind::Keyword};
}

template <auto Getter>
FieldOf<Getter> variadic(const char* name) {
  return {name, nullptr, FieldEntry::Kind::Variadic};
}

template <class F, auto Getter>
using BridgeOf = Bridge<std::remove_cvref_t<decltype((std::declval<const F&>().*Getter)())>>;

template <class F, class... Bridges>
AnyFunction construct(const ClassEntry& entry, _object* const* arguments) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return F{Bridges::from(arguments[I], entry.name, entry.fields[I].name)...};
  }(std::index_sequence_for<Bridges...>());
}

template <class F, auto Getter>
_object* read(const AnyFunction& f) {
  return BridgeOf<F, Getter>::to((f.as<F>()->*Getter)());
}

void add_class(const char* name, const char* example, const std::type_info& type,
               std::initializer_list<FieldEntry> fields, decltype(ClassEntry::construct) construct);

/// Makes F a class of the package, with one field for each argument of its constructor. Its
/// description is the comment on the C++ class of the same name. `example` is the arguments that
/// help() shows, and after " | " a point for the prox or a whole call of f, if [3, −0.5, 2] will
/// not do.
template <class F, auto... Getters>
void bind(const char* name, const char* example, FieldOf<Getters>... fields) {
  add_class(name, example, typeid(F),
            {{fields.name, BridgeOf<F, Getters>::accepts(), BridgeOf<F, Getters>::returns(),
              fields.fallback, fields.kind, &read<F, Getters>}...},
            &construct<F, BridgeOf<F, Getters>...>);
}

// The families, each in a file of its own.
void bind_separable();
void bind_norms();
void bind_sets();
void bind_ordered();
void bind_smooth();
void bind_spectral();
void bind_calculus();

}  // namespace proxbase::python
