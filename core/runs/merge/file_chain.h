#pragma once

#include "stepwatch/runs/merge/merge.h"

namespace stepwatch {

/// The metrics of one file, or of a chain of them. Sorted by name.
struct Layer {
    std::vector<MetricPtr> metrics = {};
    StepRange steps = {};
    const Contribution* origin = nullptr; ///< Its first file.
    std::vector<Resume> resumes = {};
    bool isJoined = true; ///< False if it counts other steps than a better layer.
    /// Those of `metrics` that a later file has changed. They are the chain's own, and each further file changes them
    /// in place, so that it costs its own size however many came before.
    std::unordered_map<const MetricHistory*, std::shared_ptr<MetricHistory>> drafts = {};
};

/// Continues `chain` with the next file of its format, and returns the resume if that file goes back.
///
/// It does not if both writers were alive at once, if it is a copy, or if it only adds closing values without a step.
std::optional<Resume> continueChain(Layer& chain, const Contribution& next, MergeState& state);

/// Abandons all that `chain` holds if the next file is the journal of a launch that trains from the beginning again.
/// Call it before anything else is done with that file.
std::optional<Resume> abandonIfRestarted(Layer& chain, const Contribution& next, MergeState& state);

/// Sets the points that the next file adds among the chain's own. Call it before continuing with that file.
void addEvaluations(Layer& chain, const ParsedRun& next);

/// For when its last file has been added.
void finishChain(Layer& chain);

} // namespace stepwatch
