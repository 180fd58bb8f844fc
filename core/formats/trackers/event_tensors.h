#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace stepwatch {

/// The value of an IEEE half-precision number.
double halfValue(std::uint64_t bits);

/// The one number in a TensorProto of any real, integer or boolean type. Throws protozero's exceptions.
std::optional<double> scalarInTensor(std::string_view tensor);

/// The numbers of a repeated field of floats or doubles, packed or not.
std::vector<double> floatsOf(std::string_view message, std::uint32_t field, bool areDoubles);

/// The numbers of a tensor of floats or doubles, row by row; empty for any other type.
std::vector<double> floatsInTensor(std::string_view tensor);
std::vector<std::string_view> stringsInTensor(std::string_view tensor);
std::vector<std::int64_t> shapeOfTensor(std::string_view tensor);

} // namespace stepwatch
