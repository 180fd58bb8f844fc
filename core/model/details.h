#pragma once

#include "stepwatch/base/text/numbers.h"

#include <memory>
#include <vector>

namespace stepwatch {

struct CapturePolicy;
struct Provenance;
struct RankReport;
struct RecorderStatus;

/// Parses an outcome as journals and exports spell it. Any word but `finished` and `crashed` means stopped.
Outcome outcomeNamed(std::string_view name);

struct Marker {
    /// A `Launch` holds the policy that a journal starts with. A `StepBack` holds the step that training went back to
    /// without declaring a resume. Merging consumes those two and `Resume`, so a merged run has none of them.
    enum class Kind { Resume, Policy, Command, Artifact, Note, Launch, StepBack };

    Kind kind = Kind::Resume;
    Step step = 0;
    std::string text;
    std::shared_ptr<const CapturePolicy> policy = {};
};

struct Checkpoint {
    Step step = 0;
    std::string folder;
    std::shared_ptr<const Json> config;
    std::shared_ptr<const std::string> dataPaths; ///< The paths of the training data, one per line.
};

/// What a source's steps count.
struct StepMeaning {
    enum class Unit { Step, Epoch, LogCall, Position };

    Unit unit = Unit::Step;
    std::string words; ///< Completes the sentence "The step is …", and gives the reason.
};

/// The place in another run from which a run was forked.
struct ForkPoint {
    std::string trackerId; ///< That of the parent; empty if the run is no fork.
    Step step = 0;         ///< The last step that the fork takes from its parent.
};

/// What is known of a run apart from its curves. It changes rarely.
struct RunDetails {
    std::string ownName; ///< The name that the tracker gave the run. The next five come from it too.
    std::string project;
    std::string group;
    std::vector<std::string> tags;
    std::string notes;
    ForkPoint forkedFrom;
    /// The id that the tracker gave the run, if any. The archives of one folder that hold the same id hold one run.
    std::string trackerId;
    /// What produced each launch, oldest first. None is null.
    std::vector<std::shared_ptr<const Provenance>> launches;
    /// What the ranks said of themselves when they hung or failed. None is null.
    std::vector<std::shared_ptr<const RankReport>> rankReports;
    /// Pairs of a device, such as `system/gpu/13`, and the words that tell a person which one it is.
    std::vector<std::pair<std::string, std::string>> deviceLabels;
    std::shared_ptr<const Json> config;
    std::vector<std::pair<std::string, double>> finalValues;
    std::vector<Checkpoint> checkpoints;
    std::vector<Marker> markers;
    std::optional<Outcome> outcome; ///< How the run ended; nullopt while no source reports an end.
    std::string outcomeReason;
    /// The line with which a console log tells of a bad end. In a merged run, it is set only if the outcome rests on
    /// it.
    std::string lastWords = {};
    bool stoppedEarlyOnPurpose = false;
    bool unfinished = false; ///< The run ended before its planned steps, with no sign that this was intended.
    std::optional<Step> totalSteps;

    /// The data paths of the newest checkpoint that has any, one per line; null if none has.
    const std::string* newestDataPaths() const;
};

} // namespace stepwatch
