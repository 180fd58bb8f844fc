#pragma once

#include "stepwatch/plot/shown_run.h"

#include <map>
#include <set>

namespace stepwatch {

/// What the user has chosen for a run. It is kept after the run is closed.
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

    /// Moves the choice for `oldId`, if there is one, to `newId`. See KnownRuns.
    void followRename(const std::string& oldId, const std::string& newId);

    /// Moves the tick of a run that has become part of `lead`, and a colour that a person gave it, to `lead`.
    void followJoin(const std::string& part, const std::string& lead);

    /// Gives the least used colours to runs that have no choice yet, and ticks the first few below each root. Until
    /// `settle`, each call chooses for those runs afresh, so that the order in which runs load does not matter.
    void chooseForNew(std::span<const RunPtr> runs);

    void settle() { m_provisionalIds.clear(); }

private:
    TextMap<RunChoice> m_choices;
    std::set<std::string> m_provisionalIds;
};

} // namespace stepwatch
