#pragma once

#include <string>

namespace stepwatch::demo {

/// Generates at least `bytes` of training text: a lighthouse keeper's log made of stock phrases, which vary with
/// `seed`.
std::string writeLogbook(std::size_t bytes, unsigned seed);

} // namespace stepwatch::demo
