#pragma once

#include "stepwatch/plot/chart.h"

#include <set>

namespace stepwatch {

struct MetricSection {
    std::string title;
    std::vector<std::string> charts; ///< By id.

    bool operator==(const MetricSection&) const = default;
};

/// Groups the names that `filter` matches by their first prefix. `names` are in natural order, and stay so, except
/// that the training loss and its section come first, and deeply nested names last in theirs.
///
/// A family that the filter leaves whole is one layer map, in the place of its first member. If its pattern is among
/// `unfolded`, its members follow. Families that would each have a section to themselves share one.
std::vector<MetricSection> sectionsOf(std::span<const std::string> names, std::string_view filter,
                                      const std::set<std::string>& unfolded = {});

/// Adds a card for each of the media that `filter` matches, after the charts of its prefix.
void addMediaCards(std::span<const MediaName> media, std::string_view filter, std::vector<MetricSection>& sections);

} // namespace stepwatch
