#pragma once

#include <span>
#include <string>
#include <vector>

/// Choosing runs and metrics by the globs that a request gives.
namespace stepwatch {

/// Whether `name` matches one of the globs, or is one of them.
bool isSelectedBy(std::span<const std::string> patterns, std::string_view name);

/// "no metric matches 'los'; did you mean 'loss'?"
std::string noMatchMessage(std::string_view kind, const std::string& pattern, std::span<const std::string> names);

/// One such message for each pattern that matches none of the names.
std::vector<std::string> noMatchMessages(std::string_view kind, std::span<const std::string> patterns,
                                         std::span<const std::string> names);

/// False only if the patterns can select no name that starts with `start`.
bool maySelectFrom(std::span<const std::string> patterns, std::string_view start);

/// The first dozen names, with commas between them, and an ellipsis if there are more.
std::string firstFew(std::vector<std::string> names);

} // namespace stepwatch
