#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/plot/shown_run.h"

#include <string>
#include <string_view>

namespace stepwatch {

/// Text that stays text, in an element or a quoted attribute of HTML or SVG. Line ends are kept.
std::string escapedMarkup(std::string_view text);
/// Formats a colour for CSS, as in `#0f7fc4`.
std::string cssColour(Colour colour);

/// The CSS classes with which a report shows or hides the elements of a run, or of a group.
class Switches {
public:
    /// Each of `keys` is the id of a run or the name of a group. Returns the class that they share.
    std::string add(std::span<const std::string> keys);
    /// The class for a run or a group; empty if it has no switch.
    std::string classOf(std::string_view key) const;

private:
    TextMap<std::string> m_classes;
    int m_count = 0;
};

} // namespace stepwatch
