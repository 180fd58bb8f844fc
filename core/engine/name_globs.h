#pragma once

#include <span>
#include <string>

/// Choosing runs and metrics by the globs that a request gives.
namespace stepwatch {

/// Whether `name` matches one of the globs, or is one of them.
bool isSelectedBy(std::span<const std::string> patterns, std::string_view name);

/// "no metric matches 'los'; did you mean 'loss'?"
std::string noMatchMessage(std::string_view kind, const std::string& pattern, std::span<const std::string> names);

} // namespace stepwatch
