#pragma once

#include <span>
#include <string>
#include <string_view>

namespace stepwatch {

/// Matches like Python's `fnmatch`, and unlike libc's: `*` crosses `/`, a backslash is an ordinary character, and only
/// `!` negates a set. At worst, takes time proportional to the product of the two lengths.
bool globMatches(std::string_view pattern, std::string_view name);

bool anyGlobMatches(std::span<const std::string> patterns, std::string_view name);

/// A pattern that matches `name` and nothing else.
std::string escapeGlob(std::string_view name);

/// The matching rule of search boxes: ignoring case, `query` is a substring of `name` or a glob that matches it.
bool searchMatches(std::string_view query, std::string_view name);

} // namespace stepwatch
