#pragma once

#include "stepwatch/analysis/sweep/sweep.h"
#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/workspace/view_settings.h"

namespace stepwatch {

/// Which run or group is ahead: what `rank`, a report and the window all display.
struct RankAnswer {
    Sweep sweep;
    bool isGrouped = false;
    std::optional<std::vector<KeyImportance>> importance = {}; ///< Nothing unless it was asked for.
    std::vector<std::string> warnings = {}; ///< One for each run that is left out, and then the `cautions`.

    /// Ranks `subjects` by the view's rule and axis, keeps those inside its brushes, and groups them. So a brush does
    /// not change how a run is judged. Fails only for a grouping that cannot be used.
    static Result<RankAnswer> of(std::span<const Subject> subjects, const ViewSettings& view,
                                 bool withImportance = false);
    /// The same where `whole` is the ranking of `subjects`.
    static Result<RankAnswer> within(const Ranking& whole, std::span<const Subject> subjects,
                                     const RunSettings& settings, bool withImportance);

    /// "By loss, the mean of the last 10 points at step 1,000. Lower is better, going by the metric's name."
    std::string heading() const;
    /// The warnings about the ranking as a whole: a doubtful grouping, and a close call.
    std::vector<std::string> cautions() const;

    struct Rows {
        std::vector<std::string> headers;
        /// By the id of a run, or the label of a group.
        std::vector<std::pair<std::string, std::vector<std::string>>> rows = {};
        std::size_t keysLeftOut = 0;
    };

    /// Its groups, or else its runs with at most `mostKeys` of their differing keys. The last column is for remarks.
    Rows rows(std::size_t mostKeys) const;

    Json json() const;
    TableForm table() const;
};

/// A group's value of a key, in the type that its config has; null if it lacks the key.
Json configValueJson(const std::optional<ConfigValue>& value);

/// Fails, offering the nearest name, if the view ranks by a metric or along an axis that none of the runs has.
Result<void> checkRankable(std::span<const Subject> subjects, const ViewSettings& view);

} // namespace stepwatch
