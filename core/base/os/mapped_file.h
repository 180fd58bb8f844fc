#pragma once

#include <cstddef>
#include <memory>

namespace stepwatch {

/// Maps the first `bytes` of a file for reading; `bytes` may exceed the file's size. Returns null if mapping fails.
///
/// If the file is truncated later, reading the lost part does not crash the program: the whole mapping turns to zeros,
/// and `lostMappings` is incremented.
std::shared_ptr<const char> mapForReading(int descriptor, std::size_t bytes);

std::size_t lostMappings();

} // namespace stepwatch
