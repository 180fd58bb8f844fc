#pragma once

#include "stepwatch/record/saved_files.h"

#include <set>

namespace stepwatch {

/// Decides, from the first steps that a launch logs, what becomes of the step files and final values that earlier
/// launches left:
///
/// - If training starts over, they are set aside, so that two attempts never mix.
/// - If it goes on, they are replaced as it reaches them.
/// - If the launch only evaluates, its final values are added to theirs.
class EarlierAttempt {
public:
    /// `files` must outlive it. Earlier launches have nothing after `lastStep`.
    EarlierAttempt(SavedFiles& files, std::string finalName, Step lastStep);

    /// Call it with each step of training before that is saved.
    Result<void> noteStep(Step step, const Metrics& metrics);

    /// The trainer says that it goes on from a checkpoint at that step.
    void noteResume(Step step);

    /// The text of the final values, with the earlier ones added unless this launch has trained.
    std::string withEarlierValues(std::string_view finalValues) const;

private:
    bool isStart(Step first, Step second) const;
    void stopWatchingForStart();

    SavedFiles& m_files;
    std::string m_finalName;
    Step m_lastStep;
    std::map<Step, std::string> m_stepFiles;
    Metrics m_finalValues;
    std::set<std::string> m_names;            ///< Of the final values and the last step file.
    std::map<std::string, Step> m_firstSteps; ///< Of this launch's metrics, until it has trained.
    bool m_mayStartOver = false;
    bool m_hasGoneBack = false;
    bool m_hasTrained = false;
};

} // namespace stepwatch
