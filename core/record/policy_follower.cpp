#include "stepwatch/record/policy_follower.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/control/policy_control.h"
#include "stepwatch/control/policy_json.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

PolicyFollower::PolicyFollower(const Storage& storage, const std::string& folder, CapturePolicy launchPolicy,
                               double now)
    : m_storage(storage), m_folder(folder), m_launchPolicy(std::move(launchPolicy))
{
    m_verdict.effective = m_launchPolicy;
    const std::optional<RecorderStatus> previous = readRecorderStatus(storage, folder).value_or(std::nullopt);
    const std::optional<std::string> text = readPolicyText(storage, folder).value_or(std::nullopt);
    if (text && parsePolicyFields(*text) && wasMadeForAnotherLaunch(*text, previous)) {
        m_verdict.hash = policyHash(text);
        m_verdict.state = PolicyState::Superseded;
        m_verdict.reason = "the trainer was started with other settings than this edit was made against";
        return;
    }
    // If the file turns out to be invalid, what was in force before the restart stays in force.
    if (text && previous && previous->launchPolicy == m_launchPolicy)
        m_verdict.effective = previous->verdict.effective;
    poll(now, 0);
}

bool PolicyFollower::wasMadeForAnotherLaunch(const std::string& text,
                                             const std::optional<RecorderStatus>& previous) const
{
    // A file written by hand names no launch policy, but the last status knows which one it met.
    const bool judgedBefore = previous && previous->verdict.hash == policyHash(text);
    if (judgedBefore && previous->verdict.state == PolicyState::Applied)
        return previous->launchPolicy != m_launchPolicy;
    if (const auto madeAgainst = policyMadeAgainst(text))
        return *madeAgainst != m_launchPolicy;
    return judgedBefore;
}

bool PolicyFollower::poll(double now, Step nextStep)
{
    const Result<std::optional<std::string>> text = readPolicyText(m_storage, m_folder);
    const std::string hash = text ? policyHash(*text) : std::string(unreadablePolicyHash);
    if (hash == m_verdict.hash)
        return false;
    const Result<Json> fields = !text               ? failure(text.error())
                                : text->has_value() ? parsePolicyFields(text->value_or(""))
                                                    : Result<Json>(tl::in_place, Json::object());
    if (!fields && (!text || !parseJson(text->value_or("")))) {
        constexpr double patience = 0.5;
        if (m_doubtedHash != hash) {
            m_doubtedHash = hash;
            m_doubtedSince = now;
        }
        if (now - m_doubtedSince < patience)
            return false;
    }
    m_doubtedHash.clear();
    m_verdict.hash = hash;
    const auto policy = fields.and_then([&](const Json& given) { return withFields(m_launchPolicy, given); });
    m_verdict.state = policy ? PolicyState::Applied : PolicyState::Rejected;
    m_verdict.reason = policy ? "" : policy.error().message;
    if (policy) {
        m_verdict.effective = *policy;
        m_verdict.appliedAtStep = nextStep;
    }
    return true;
}

} // namespace stepwatch
