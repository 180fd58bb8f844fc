#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace stepwatch {

/// Metrics whose names differ in one number, as `grad_norm/layer_0` to `grad_norm/layer_31` do.
struct Family {
    std::string prefix;
    std::string suffix;
    std::vector<std::size_t> members = {}; ///< Places in the names that it was found among.

    /// `grad_norm/layer_{N}`.
    std::string pattern() const { return prefix + "{N}" + suffix; }

    /// From a pattern, with no members.
    static Family named(std::string_view pattern);

    /// `grad_norm/layer_N`.
    std::string title() const { return prefix + "N" + suffix; }

    /// Nothing for a name that is not of this family.
    std::optional<int> numberIn(std::string_view name) const;
};

/// A name is in one family at most: that of its layer, or else the largest. A family has six members or more, or four
/// if they are called layers or blocks, and their numbers are about evenly spaced, which those of `pass@1` to `pass@64`
/// are not.
std::vector<Family> familiesAmong(std::span<const std::string> names);

} // namespace stepwatch
