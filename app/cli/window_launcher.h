#pragma once

#include <string>
#include <vector>

namespace stepwatch::cli {

/// Whether a window can open. If not, it says so and what to do instead.
bool checkDisplay();

/// Replaces this process with `stepwatch-gui`. Returns, with a message printed and an exit status, only if it cannot.
int execWindowProgram(const std::vector<std::string>& arguments);

} // namespace stepwatch::cli
