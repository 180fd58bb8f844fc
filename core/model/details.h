#pragma once

#include "stepwatch/base/text/numbers.h"

#include <memory>
#include <vector>

namespace stepwatch {

struct CapturePolicy;
struct RecorderStatus;

/// As journals and exports spell it. Any word but `finished` and `crashed` means stopped.
Outcome outcomeNamed(std::string_view name);

struct Marker {
    /// A `Launch` has the policy that a journal starts with, and a `StepBack` the step to which training went back
    /// without declaring a resume. Merging uses those two and `Resume`, and leaves them out of the run.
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
    std::shared_ptr<const std::string> dataPaths; ///< One a line.
};

/// What a source's steps count.
struct StepMeaning {
    enum class Unit { Step, Epoch, LogCall, Position };

    Unit unit = Unit::Step;
    std::string words; ///< Completes "The step is", with the reason.
};

/// What is known of a run apart from its curves. It changes rarely.
struct RunDetails {
    std::string ownName; ///< Given by the tracker that wrote it, as are the next three.
    std::string group;
    std::vector<std::string> tags;
    std::string notes;
    std::shared_ptr<const Json> config;
    std::vector<std::pair<std::string, double>> finalValues;
    std::vector<Checkpoint> checkpoints;
    std::vector<Marker> markers;
    std::optional<Outcome> outcome; ///< Nothing while it has not ended, as far as anyone has said.
    std::string outcomeReason;
    /// The line with which a console log tells of a bad end. In a merged run, it is set only if the outcome rests on
    /// it.
    std::string lastWords = {};
    bool stoppedEarlyOnPurpose = false;
    bool unfinished = false; ///< It closed short of its plan, with no word that this was meant.
    std::optional<Step> totalSteps;

    /// Those of the newest checkpoint that has any, one a line; null if none has.
    const std::string* newestDataPaths() const;
};

} // namespace stepwatch
