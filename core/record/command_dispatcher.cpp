#include "stepwatch/record/command_dispatcher.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/control/command_control.h"
#include "stepwatch/record/support.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// The report that the trainer took a command just before it expired may still be on its way.
constexpr double expiryGraceSeconds = 2;
constexpr std::size_t mostJournalledFailures = 1000;
/// The limit for each state except Pending, so that a flood of refusals evicts no delivered command.
constexpr std::size_t mostRecordsKept = 100;
constexpr std::size_t reasonBytes = 1000;

} // namespace

void CommandDispatcher::declare(std::vector<std::string> actions, std::vector<Knob> knobs,
                                std::shared_ptr<PendingCommands> pendingCommands)
{
    m_steering.actions = std::move(actions);
    m_steering.knobs = std::move(knobs);
    if (m_steering.launch.empty() && m_steering.isDeclared())
        m_steering.launch = uniqueWord();
    m_pendingCommands = std::move(pendingCommands);
    m_earlierValues.clear();
    m_knobsLoggedAt.reset();
    m_hasNews = true;
}

void CommandDispatcher::noteHeartbeat(std::int64_t heartbeat, double now)
{
    m_heartbeats.emplace_back(heartbeat, now);
    while (now - m_heartbeats.front().second > commandLifeSeconds)
        m_heartbeats.pop_front();
}

double CommandDispatcher::sentAt(std::optional<std::int64_t> heartbeat, double now) const
{
    if (!heartbeat || m_heartbeats.empty() || *heartbeat > m_heartbeats.back().first)
        return now;
    const auto seen = std::ranges::find(m_heartbeats, *heartbeat, &std::pair<std::int64_t, double>::first);
    return seen == m_heartbeats.end() ? -infinity : seen->second;
}

Result<void> CommandDispatcher::poll(const std::string& saveFolder, Step step, double now)
{
    if (m_steering.launch.empty())
        return {};
    expire("the trainer did not take it within ten minutes", step, now - expiryGraceSeconds);
    return m_inbox.collect(saveFolder, now).map([&](std::vector<ReceivedCommand> commands) {
        for (ReceivedCommand& received : commands)
            judge(std::move(received), step, now);
        if (m_hasNews)
            forgetOldRecords();
    });
}

void CommandDispatcher::judge(ReceivedCommand received, Step step, double now)
{
    if (m_accepted.contains(received.record.id))
        return;
    CommandRecord& record = m_steering.commands.emplace_back(std::move(received.record));
    const double expiresAt = sentAt(received.heartbeat, now) + commandLifeSeconds;
    if (record.state == CommandState::Refused)
        return settle(record, CommandState::Refused, record.reason, step);
    if (received.launch != m_steering.launch)
        return settle(record, CommandState::Expired, "it was meant for another launch", step);
    if (const Result<void> allowed = m_steering.check(record.command); !allowed)
        return settle(record, CommandState::Refused, allowed.error().message, step);
    if (expiresAt <= now)
        return settle(record, CommandState::Expired, "it was over ten minutes old when it arrived", step);
    if (m_expiries.size() >= limits::waitingCommands)
        return settle(record, CommandState::Refused, fmt::format("{} commands wait already", m_expiries.size()), step);
    m_accepted.insert(record.id);
    m_expiries[record.id] = expiresAt;
    m_pendingCommands->put({record, expiresAt}, now);
    m_hasNews = true;
}

void CommandDispatcher::settle(CommandRecord& record, CommandState state, std::string reason, Step step)
{
    record.state = state;
    record.reason = std::move(reason);
    m_expiries.erase(record.id);
    m_hasNews = true;
    if (record.step || ++m_journalledFailures <= mostJournalledFailures)
        m_journal.addEvent("command", step, record.json());
}

void CommandDispatcher::expire(const std::string& reason, Step step, double before)
{
    for (CommandRecord& record : m_steering.commands) {
        if (record.state == CommandState::Pending && m_expiries[record.id] <= before)
            settle(record, CommandState::Expired, reason, step);
    }
}

void CommandDispatcher::forgetOldRecords()
{
    std::map<CommandState, std::size_t> counts;
    for (const CommandRecord& record : m_steering.commands)
        ++counts[record.state];
    std::erase_if(m_steering.commands, [&](const CommandRecord& record) {
        return record.state != CommandState::Pending && counts[record.state]-- > mostRecordsKept;
    });
}

void CommandDispatcher::noteTaken(const CommandRecord& offered, Step step, bool isAhead)
{
    // The recorder that offered it may have died since.
    const auto known = std::ranges::find(m_steering.commands, offered.id, &CommandRecord::id);
    CommandRecord& record = known != m_steering.commands.end() ? *known : m_steering.commands.emplace_back(offered);
    record.step = step;
    settle(record, CommandState::Delivered, {}, step);
    const Command& command = record.command;
    if (command == Command{"stop"})
        m_stoppedBy = record.by;
    const auto knob = std::ranges::find(m_steering.knobs, command.name, &Knob::name);
    if (knob == m_steering.knobs.end() || !command.value)
        return;
    if (isAhead && m_earlierValues.size() < limits::waitingCommands)
        m_earlierValues.push_back({knob->name, step, knob->value});
    knob->value = *command.value;
    m_knobsLoggedAt.reset();
    m_unloggedTurn = step;
}

void CommandDispatcher::noteDone(const std::string& name, const std::optional<std::string>& error)
{
    CommandRecord* answered = nullptr;
    for (CommandRecord& record : m_steering.commands) {
        if (record.state == CommandState::Delivered && record.command.name == name &&
            (answered == nullptr || record.step != answered->step))
            answered = &record;
    }
    if (answered == nullptr)
        return;
    if (error && name == "stop")
        m_stoppedBy.reset();
    settle(*answered, error ? CommandState::Refused : CommandState::Done,
           asUtf8(redactedText(error.value_or("")).substr(0, reasonBytes)), answered->step.value_or(0));
}

void CommandDispatcher::close(const std::string& saveFolder, Step step, double now)
{
    std::ignore = poll(saveFolder, step, now);
    expire("the run ended before it was taken", step, infinity);
}

void CommandDispatcher::addKnobsTo(std::string& line, Step step)
{
    if (m_steering.knobs.empty() || m_knobsLoggedAt == step)
        return;
    m_knobsLoggedAt = step;
    std::erase_if(m_earlierValues, [&](const EarlierValue& earlier) { return earlier.step <= step; });
    if (m_earlierValues.empty())
        m_unloggedTurn.reset();
    for (const Knob& knob : m_steering.knobs) {
        const auto earlier = std::ranges::find(m_earlierValues, knob.name, &EarlierValue::knob);
        appendMetric(line, std::string(knobMetricPrefix) + knob.name,
                     earlier == m_earlierValues.end() ? knob.value : earlier->value);
    }
}

} // namespace stepwatch
