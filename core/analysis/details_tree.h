#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

struct DetailItem {
    std::string label;
    std::string value;
    std::vector<DetailItem> children = {};
};

/// A run's details as text: launches, tags, notes, commands, config, final values, checkpoints, data paths, artifacts,
/// sources. Keeps the items whose label or value matches `search`, with what is above and below them.
std::vector<DetailItem> detailsTreeOf(const Run& run, std::string_view search);

/// The path of the run's first console log; empty if it has none.
std::string consoleLogOf(const Run& run);

/// One sentence that says what the run's steps count; empty for a run without curves.
std::string whatTheStepIs(const Run& run);

/// Why a run has no curves; empty if it has some.
std::string whyNoCurves(const Run& run);

} // namespace stepwatch
