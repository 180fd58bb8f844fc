#pragma once

#include "stepwatch/runs/merge/merge.h"

namespace stepwatch {

/// The metrics of one file, or of a chain of them. Sorted by name.
struct Layer {
    std::vector<MetricPtr> metrics = {};
    StepRange steps = {};
    const Contribution* origin = nullptr; ///< The layer's first file.
    std::vector<Resume> resumes = {};
    bool isJoined = true; ///< False if its steps count something different from those of a better layer.
    /// The entries of `metrics` that a later file has changed. The chain owns these copies and each further file edits
    /// them in place, so the cost of a file does not depend on how many came before.
    std::unordered_map<const MetricHistory*, std::shared_ptr<MetricHistory>> drafts = {};
};

/// Continues `chain` with the next file of its format, and returns the resume if that file goes back to a lower step.
///
/// It is no resume if both writers were alive at once, if the file is a copy, or if it only adds closing values without
/// a step. A launch that counts its calls from 0 again is appended.
std::optional<Resume> continueChain(Layer& chain, const Contribution& next, MergeState& state);

/// Abandons all that `chain` holds if the next file is the journal of a launch that trains from the beginning again.
/// Call it before anything else is done with that file.
std::optional<Resume> abandonIfRestarted(Layer& chain, const Contribution& next, MergeState& state);

/// Inserts the evaluation points of the next file among the chain's own. Call it before `continueChain` with that file.
void addEvaluations(Layer& chain, const ParsedRun& next);

/// Completes a chain. Call it after its last file has been added.
void finishChain(Layer& chain);

} // namespace stepwatch
