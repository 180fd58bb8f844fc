#pragma once

#include "stepwatch/plot/chart.h"

#include <set>

namespace stepwatch {

struct MetricSection {
    std::string title;
    std::vector<std::string> charts; ///< By id.

    bool operator==(const MetricSection&) const = default;
};

constexpr std::string_view overviewSection = "Overview";

/// The places of `names`, which are in natural order, as the grid and the list show them: by their first prefix, with
/// the `leading` ones and their prefixes first, and deeply nested names last in theirs.
std::vector<std::size_t> gridOrderOf(std::span<const std::string> names, std::span<const std::string> leading);

/// Groups the names that `filter` matches by their first prefix, below an overview of those that matter most. Charts
/// that would each have a section to themselves share one.
///
/// A family that the filter leaves whole is one layer map, in the place of its first member. If its pattern is among
/// `unfolded`, its members follow.
std::vector<MetricSection> sectionsOf(std::span<const std::string> names, std::string_view filter,
                                      const std::set<std::string>& unfolded = {});

/// Adds a card for each of the media that `filter` matches, after the charts of its prefix.
void addMediaCards(std::span<const MediaName> media, std::string_view filter, std::vector<MetricSection>& sections);

} // namespace stepwatch
