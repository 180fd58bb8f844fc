#pragma once

#include "stepwatch/plot/shown_run.h"

#include <map>
#include <set>

namespace stepwatch {

/// What the user has chosen for a run. It outlives the run's being open.
struct RunChoice {
    bool ticked = false;
    Colour colour = 0;

    bool operator==(const RunChoice&) const = default;
};

/// Ticks and colours, by run id.
class RunChoices {
public:
    RunChoice of(const std::string& id) const;

    void set(const std::string& id, RunChoice choice);

    const TextMap<RunChoice>& all() const { return m_choices; }

    /// For a choice from a workspace whose run is not open: it may turn up under another id.
    void awaitRun(const std::string& id) { m_unclaimedIds.insert(id); }

    /// A run's id is its path, so what was chosen for it must follow a rename or a new grouping of its files.
    /// Call for each run that appears. Returns the id that it had before, if it had another.
    std::optional<std::string> inherit(const Run& run);

    /// Gives those that have no choice yet the least used colours, and ticks the first few below each root.
    /// Until `settle`, each call chooses for them afresh, so that the order in which runs load does not matter.
    void chooseForNew(std::span<const RunPtr> runs);

    void settle() { m_provisionalIds.clear(); }

private:
    TextMap<RunChoice> m_choices;
    std::unordered_map<std::uint64_t, std::string> m_idByIdentity;
    std::set<std::string> m_unclaimedIds;
    std::set<std::string> m_provisionalIds;
};

} // namespace stepwatch
