#pragma once

#include <cstddef>
#include <memory>

namespace stepwatch {

/// Maps the start of a file for reading, which may reach past its end. Null if the system refuses.
///
/// If someone cuts the file short, a read of what has gone does not end the program: the whole mapping turns to zeros,
/// and `lostMappings` rises.
std::shared_ptr<const char> mapForReading(int descriptor, std::size_t bytes);

std::size_t lostMappings();

} // namespace stepwatch
