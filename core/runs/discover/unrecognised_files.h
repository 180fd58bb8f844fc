#pragma once

#include "stepwatch/formats/format.h"

namespace stepwatch {

/// Whether a file of this name may hold metrics, so that failing to read it is worth reporting.
bool mayHoldMetrics(std::string_view name);

/// The problem to report for a file that no format recognised; nullopt if nothing suggests that it holds a run.
std::optional<Problem> problemOfUnrecognisedFile(Candidate& file, const FileInfo& info);

/// A log that holds no metrics, such as a job's standard error. It may still tell how a run beside it ended.
struct SideLog {
    std::string path;
    double modified = 0;
    std::string lastWords; ///< Empty if it does not end badly; see LastWords.
    std::vector<std::shared_ptr<const RankReport>> rankReports = {};
};

/// Reads the end of a file that no format recognised. Nothing unless it is named as a program's output is.
std::optional<SideLog> sideLogIn(Candidate& file, const FileInfo& info);

} // namespace stepwatch
