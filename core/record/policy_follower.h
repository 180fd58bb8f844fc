#pragma once

#include "stepwatch/control/recorder_status.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// The recorder's side of policy.json: notices edits, and accepts or rejects them.
class PolicyFollower {
public:
    /// Evaluates any policy file left from before this launch, so that it applies from the first step.
    PolicyFollower(const Storage& storage, const std::string& folder, CapturePolicy launchPolicy, double now);

    /// Polls the policy file. An accepted edit applies from `nextStep`. Returns whether there is a new verdict.
    bool poll(double now, Step nextStep);

    const PolicyVerdict& verdict() const { return m_verdict; }

private:
    bool wasMadeForAnotherLaunch(const std::string& text, const std::optional<RecorderStatus>& previous) const;

    const Storage& m_storage;
    std::string m_folder;
    CapturePolicy m_launchPolicy;
    PolicyVerdict m_verdict;
    std::string m_doubtedHash; ///< The hash of a policy text that does not parse, and may be half written.
    double m_doubtedSince = 0;
};

} // namespace stepwatch
