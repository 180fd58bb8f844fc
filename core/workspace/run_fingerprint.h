#pragma once

#include "stepwatch/model/run.h"

#include <map>

namespace stepwatch {

/// The open runs as they were read, by id.
using OpenRuns = TextMap<RunPtr>;
/// The newest snapshot of each run that has changed, by id; null for a run that has gone.
using RunSnapshots = std::map<std::string, RunPtr>;

/// Recognises a run after its path has changed, or after another run has taken its path. It is computed from what the
/// run has logged, so it works for every format and nothing is written into the run.
///
/// Workspaces store it, so the way in which its hashes are computed must never change.
struct RunFingerprint {
    /// One logged point.
    struct Sample {
        std::string metric;
        Step step = 0;
        std::size_t index = 0; ///< The point's index in its curve, which still finds it if a reader revises the steps.
        std::uint32_t value = 0; ///< A hash of the value; see sampleHash.
        std::int64_t time = 0;   ///< In Unix milliseconds; zero if the point has none.

        bool operator==(const Sample&) const = default;
    };

    std::vector<Sample> samples = {}; ///< Spread over the run. The first sample is the first point of its metric.
    std::size_t points = 0;
    std::uint64_t results = 0;  ///< A hash of the final values and media of a run that has no curves, or zero.
    std::uint64_t config = 0;   ///< A hash of the config; zero if the run has none.
    std::uint64_t identity = 0; ///< See Run::identity. Zero for a remote run.
    std::string name = {};      ///< See Run::name.
    std::string format = {};    ///< The format of the run's best source.
    bool hasLookalike = false;  ///< Another run had the same samples, so they alone prove nothing.

    static RunFingerprint of(const Run& run);

    /// The sample by which to search for the run; `samples` must not be empty. Its index is a power of two, so that
    /// thousands of runs need few distinct steps to be checked. It is in the run's second half, where runs that started
    /// alike differ.
    const Sample& searchKey() const;

    /// Whether the run has grown by enough for a new fingerprint to be worth storing, or differs from it.
    bool isOutdatedBy(const Run& run) const;

    /// Whether `run` has the fingerprint's config. Also true if the run had no config when the fingerprint was taken.
    bool hasConfigOf(const Run& run) const;

    bool operator==(const RunFingerprint&) const = default;
};

/// How much of a fingerprint a run matches.
struct FingerprintEvidence {
    std::size_t found = 0;       ///< The number of samples that the run has, on its curves or on abandoned branches.
    bool isWhole = false;        ///< The run has every sample, or the same results.
    bool isTimed = false;        ///< The run has a sample with exactly the same time.
    bool isVaried = false;       ///< The matching samples have too many different values to agree by chance.
    std::size_t values = 0;      ///< How many different values it has among the samples of the first metric.
    bool survives = false;       ///< A sample of the first metric lies on its curve, and not on an abandoned branch.
    bool isContradicted = false; ///< It lacks a sample although its curve reaches that step.

    static FingerprintEvidence of(const RunFingerprint& fingerprint, const Run& run);
};

/// See RunFingerprint::Sample::value.
std::uint32_t sampleHash(double value);

/// See RunFingerprint::identity.
std::uint64_t localIdentityOf(const Run& run);

/// See RunFingerprint::results.
std::uint64_t resultsHashOf(const Run& run);

} // namespace stepwatch
