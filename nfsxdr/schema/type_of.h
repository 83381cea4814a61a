// Leads from a generated C++ type to its entry in the schema.

#ifndef NFSXDR_SCHEMA_TYPE_OF_H_
#define NFSXDR_SCHEMA_TYPE_OF_H_

#include <string_view>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/schema/type_list.h"

namespace nfsxdr::internal {

template <class T>
inline constexpr std::string_view kRfcName;

#define NFSXDR_DEFINE_RFC_NAME(type, name) \
  template <>                              \
  inline constexpr std::string_view kRfcName<type> = name;
NFSXDR_FOR_EACH_ENUM(NFSXDR_DEFINE_RFC_NAME)
NFSXDR_FOR_EACH_STRUCT_AND_UNION(NFSXDR_DEFINE_RFC_NAME)
#undef NFSXDR_DEFINE_RFC_NAME

}  // namespace nfsxdr::internal

namespace nfsxdr::schema {

// Whether T is a struct, union or enum of the protocol. Typedefs are aliases in C++, so find those
// with FindType().
template <class T>
concept Described = !internal::kRfcName<T>.empty();

// The description of T.
template <Described T>
const Type& TypeOf() {
  return *FindType(internal::kRfcName<T>);
}

}  // namespace nfsxdr::schema

#endif  // NFSXDR_SCHEMA_TYPE_OF_H_
