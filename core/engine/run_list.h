#pragma once

#include "stepwatch/analysis/episodes.h"
#include "stepwatch/analysis/sweep/groups.h"
#include "stepwatch/plot/sketch.h"
#include "stepwatch/workspace/notebook.h"
#include "stepwatch/workspace/run_choices.h"
#include "stepwatch/workspace/run_fingerprint.h"
#include "stepwatch/workspace/view_settings.h"

namespace stepwatch {

struct ListedRun {
    RunPtr run;
    bool hidden = false;
    bool passesFilter = true; ///< And is not hidden from the list.
    bool listed = true;       ///< It lies inside every brush too.
    std::size_t category = 0; ///< Its place in the list's grouping, if there is one.
    Colour colour = 0;        ///< Its own, or its group's.
    std::shared_ptr<const FlatConfig> config;
    std::shared_ptr<const std::vector<Episode>> episodes;
    std::optional<std::pair<double, Step>> firstSeen; ///< Steady seconds, and its step then.
    double startedAt = 0; ///< Unix seconds. For a run without times, when it was first seen live.

    /// See progressText.
    std::string progress() const;
};

/// The runs that have come through the pipeline, and those of them that are drawn.
class RunList {
public:
    /// Returns whether runs have come, gone or changed their names.
    bool update(const RunSnapshots& snapshots);
    /// Lists and colours the runs, and returns those that are ticked and listed. `kept` has the ids that pass the
    /// filter, and is null if there is none. Of those whose colours look alike, only the first keeps its own.
    std::vector<ShownRun> show(const ViewSettings& view, const RunChoices& choices, const Notebook& notes,
                               const std::set<std::string>* kept);

    /// In natural order of their names.
    const std::vector<ListedRun>& entries() const { return m_entries; }

    std::vector<RunPtr> runs() const { return transformed(m_entries, &ListedRun::run); }

    /// All of them, or those for which `which` is set.
    std::vector<Subject> subjects(bool ListedRun::*which = nullptr) const;
    std::vector<Subject> subjectsOf(std::span<const ShownRun> shown) const;
    RunColours colours() const;

    /// What the runs are grouped or coloured by, or why they cannot be. It has no groups if neither is asked for, and
    /// no members: see ListedRun::category.
    const Result<Grouping>& grouping() const { return m_grouping; }

    const ListedRun* find(const std::string& id) const;
    /// The one that started last, of those that are not hidden; null if there is none.
    const ListedRun* newest() const;
    /// The config keys in which the listed runs differ.
    std::vector<std::string> differingKeys() const;

private:
    void sortByName();
    void categorise(const std::string& keys);
    void applyBrushes(const ViewSettings& view);
    void makeColoursDistinct(std::span<ShownRun> shown);
    void makeCategoryColoursDistinct(std::span<ShownRun> shown);

    std::vector<ListedRun> m_entries;
    TextMap<std::size_t> m_placeById;
    std::optional<std::string> m_groupedBy; ///< Nothing while the grouping is out of date.
    Result<Grouping> m_grouping;

    /// What a brush on the result goes by.
    struct Results {
        std::vector<RunPtr> runs;
        RankRule rule;
        XAxis axis;
        Ranking ranking;
    } m_results;
};

} // namespace stepwatch
