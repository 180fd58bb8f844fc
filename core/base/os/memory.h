#pragma once

namespace stepwatch {

/// Throws `std::bad_alloc` if this process has a memory limit and is close to it.
///
/// Readers call this regularly so that they are the first to run out of memory. A reader can abandon one file and
/// report that, whereas a failed allocation inside Qt or a destructor would end the program.
void requireSpareMemory();

} // namespace stepwatch
