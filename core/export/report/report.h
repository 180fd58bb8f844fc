#pragma once

#include "stepwatch/export/presentation.h"
#include "stepwatch/model/problem.h"

namespace stepwatch {

/// Fails if the file name's extension is that of a format other than HTML.
Result<void> checkReportName(const std::string& path);

/// One page that needs no other file and no network: the charts, the ranking, the differing config, incidents and
/// notes, with a switch for each run or group. `problems` say what could not be read.
std::string reportPage(const Presentation& presentation, const std::string& title, std::span<const Problem> problems);

} // namespace stepwatch
