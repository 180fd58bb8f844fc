#pragma once

#include "stepwatch/model/rank_report.h"

/// One rank's failure sets off the others'. These find the one that came first.
namespace stepwatch {

/// Whether an error says only that another rank has gone, or that the launcher ended this one.
bool isConsequence(std::string_view error);

/// The rank that failed first for a reason of its own, a collective's timeout included; null if none did.
RankReportPtr firstFailureAmong(std::span<const RankReportPtr> reports);

/// The `reason` for which a job ended, told as its first failure and naming the rank. It stays as it is for a single
/// process, if the ranks add nothing, and if the job was ended from outside. `reports` come from `reportsOfLaunch`.
std::string withFirstFailure(const std::string& reason, std::span<const RankReportPtr> reports);

/// Whether `withFirstFailure` has named a rank in `reason`.
bool namesFirstRank(std::string_view reason);

/// The ranks below the job's size that have no report.
std::vector<int> ranksWithoutReport(std::span<const RankReportPtr> reports);

} // namespace stepwatch
