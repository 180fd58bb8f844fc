#pragma once

#include "stepwatch/base/types.h"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stepwatch {

/// What one rank's own file, or a console log, says of where the rank hung and how it ended.
///
/// Frames read like `train.py:41 in step`, outermost first. Only a library's frames have a folder.
struct RankReport {
    enum class Ending {
        Unknown,    ///< It runs, or it was killed by a signal that cannot be caught.
        Failed,     ///< By an exception or a fatal signal.
        Terminated, ///< By SIGTERM.
        Exited,
        Outlived, ///< It still ran after the run had ended.
    };

    int rank = 0;
    int worldSize = 1;                  ///< Zero for a job of unknown size.
    std::optional<std::int64_t> launch; ///< Nothing if a console log tells it.
    std::int64_t restart = 0;           ///< How often the launcher had restarted its ranks.
    /// Of the processes that take themselves for one rank, the most certain counts. Zero is a guess.
    std::int64_t certainty = 0;
    double started = 0;

    std::vector<std::string> stalledFrames;
    std::optional<Step> stalledAtStep;
    bool holdsGil = false; ///< `stalledFrames` are then up to date, whatever the step.

    Ending ending = Ending::Unknown;
    double endedAt = 0; ///< Unix seconds, or the order in a console log. Only for comparing.
    std::string error;
    std::vector<std::string> lastFrames;

    bool isOfJob() const { return worldSize != 1; }

    bool operator==(const RankReport&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(rank, worldSize, launch, restart, certainty, started, stalledFrames, stalledAtStep, holdsGil, ending,
                endedAt, error, lastFrames);
    }
};

using RankReportPtr = std::shared_ptr<const RankReport>;

constexpr std::size_t mostFrames = 100;
constexpr int mostRanks = 1'000'000;

/// The frame in a line of a traceback or of faulthandler, such as `File "/a/train.py", line 41, in step`.
std::optional<std::string> frameIn(std::string_view line);

/// An error as it is kept: one line, redacted and short.
std::string errorLine(std::string_view text);

/// One report for each rank of `launch`, by rank. A console log's fills in where a rank's own tells of no failure.
std::vector<RankReportPtr> reportsOfLaunch(std::span<const RankReportPtr> reports, std::optional<std::int64_t> launch);

/// "rank 3", "ranks 0 and 2" or "ranks 0-2, 5 and 8-15". `ranks` must rise.
std::string rankList(std::span<const int> ranks);

} // namespace stepwatch
