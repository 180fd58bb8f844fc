#pragma once

#include "stepwatch/engine/run_list.h"

namespace stepwatch {

struct RunOrder {
    enum class By { Start, Name, Result };

    By by = By::Start;
    bool isReversed = false; ///< Otherwise the newest, the first name or the best comes first.
};

/// The listed runs of one project or folder, or the archived ones. Its pointers are valid until the list changes.
struct RunSection {
    std::string title; ///< Empty if the runs make a flat list, which has no heading.
    bool isArchive = false;
    bool startsOpen = false;
    std::vector<const ListedRun*> runs = {};
    const ListedRun* newest = nullptr;
    const ListedRun* best = nullptr; ///< Null if no run that did not fail has a result.
};

/// Arranges the listed runs under their headings.
class RunTree {
public:
    /// The archive comes first, and then the section with the newest run.
    std::vector<RunSection> arrange(const RunList& list, const RunSettings& settings, RunOrder order);

    /// The metric that is a run's result: the one that runs are ranked by, or else the usual one of its section.
    /// Valid after `arrange`.
    std::string resultMetricOf(const ListedRun& entry) const;

private:
    struct Choice {
        RankRule rule;
        std::size_t names = 0; ///< The most metrics and final values that one run had when the choice was made.
        std::string metric;
        Direction better = {};
    };

    void chooseResults(const RunList& list, const RankRule& rule);
    void rank(RunSection& section, RunOrder order) const;

    TextMap<Choice> m_results; ///< By section.
};

/// The last value of a metric, or the final value of that name.
std::optional<double> lastValueOf(const Run& run, std::string_view metric);

/// When a run started, in few characters: `14:02` today, `Mar 14` in recent months, and `Mar 2025` before. `~` marks
/// the time of its last write, for a run that logs no times. `now` is in Unix seconds.
std::string startText(const Run& run, double now);

/// A ready-made run filter.
struct QuickFilter {
    std::string title;
    std::string filter;
    std::size_t runs = 0;
};

/// Three groups of filters, by state, by section and by month, each of which keeps some run that is not archived.
std::vector<std::vector<QuickFilter>> quickFilters(const RunList& list);

} // namespace stepwatch
