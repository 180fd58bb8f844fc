#include "stepwatch/record/launch_journal.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_json.h"
#include "stepwatch/record/support.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include <fcntl.h>

namespace stepwatch {
namespace {

constexpr double headerDelaySeconds = 0.5;
constexpr double dropReportSeconds = 2;
constexpr off_t spareRoomBytes = 16 * limits::kibibyte;

double toMicroseconds(double seconds)
{
    return std::round(seconds * 1e6) / 1e6;
}

} // namespace

LaunchJournal::LaunchJournal(std::string folder, const CapturePolicy& policy, const Clock& clock)
    : m_folder(std::move(folder)), m_launchPolicy(policy), m_clock(clock), m_file(m_folder),
      m_header(std::make_unique<Json>(blankHeader())), m_openedAt(clock.steady())
{}

LaunchJournal::~LaunchJournal() = default;

Json LaunchJournal::blankHeader() const
{
    return {{"format", "stepwatch.journal"},
            {"version", folder_layout::journalVersion},
            {"time", toMicroseconds(m_clock.wall())},
            {"resume_step", nullptr},
            {"total_steps", nullptr},
            {"policy", policyJson(m_launchPolicy)},
            {"config", nullptr}};
}

void LaunchJournal::writeHeader()
{
    if (m_header)
        m_file.append(jsonText(*m_header, JsonDialect::Python), true);
    m_header.reset();
}

void LaunchJournal::declare(const char* event, const char* key, const Json& value, Step step)
{
    if (m_header)
        (*m_header)[key] = redactedJson(value);
    else
        addEvent(event, step, {{key, value}});
}

void LaunchJournal::addEvent(std::string_view event, Step step, const Json& fields)
{
    writeHeader();
    Json line{{"event", event}, {"step", step}, {"time", toMicroseconds(m_clock.wall())}};
    // Do not redact data: a metric's name is not the key of a secret, and a table holds the model's own words.
    const bool holdsData = isOneOf(event, {"media", "summary", "policy", "axis", "goal"});
    line.update(holdsData ? fields : redactedJson(fields));
    if (!m_file.append(jsonText(line, JsonDialect::Python),
                       isOneOf(event, {"ended", "dropped", "provenance", "resume"})))
        noteDropped(1);
}

std::string LaunchJournal::openMetricsLine(std::string_view event, Step step, double wallTime,
                                           std::optional<Step> runStep)
{
    writeHeader();
    std::string line = "{";
    if (!event.empty())
        appendJsonText(line += R"("event": )", event, JsonDialect::Python);
    appendMetric(line, "step", step);
    appendMetric(line, "time", toMicroseconds(wallTime));
    if (runStep)
        appendMetric(line, "run_step", *runStep);
    return line += R"(, "metrics": {)";
}

void LaunchJournal::addMetricsLine(std::string line)
{
    if (!line.ends_with('{') && !m_file.append(line += "}}", false))
        noteDropped(1);
}

void LaunchJournal::noteDropped(std::int64_t records)
{
    m_dropped += records;
    m_unreported += records;
}

void LaunchJournal::reportDrops(Step step)
{
    if (m_unreported > 0)
        addEvent("dropped", step, {{"count", std::exchange(m_unreported, 0)}});
}

/// Reserves a little disk space in an unnamed file, so that the space is freed however the process ends.
void LaunchJournal::keepRoomAside()
{
    Descriptor& file = m_spareRoom.emplace();
    const Result<OpenFolder> hidden = OpenFolder::make(m_folder, folder_layout::hiddenFolder);
    if (!hidden)
        return;
    const std::string name = temporaryPathBeside({});
    file = hidden->openFile(name, O_RDWR | O_CREAT | O_EXCL);
    ::unlinkat(hidden->get(), name.c_str(), 0);
    platform::reserveRoom(file.get(), spareRoomBytes);
}

Result<void> LaunchJournal::tick(Step step)
{
    const double now = m_clock.steady();
    if (now - m_openedAt >= headerDelaySeconds)
        writeHeader();
    const Result<void> flushed = m_file.flush();
    if (!m_spareRoom && m_file.launch() != 0)
        keepRoomAside();
    if (flushed && m_unreported > 0 && now >= m_nextReport) {
        m_nextReport = now + dropReportSeconds;
        reportDrops(step);
    }
    const Result<void> synced = m_file.keepSynced(now);
    return flushed ? synced : flushed;
}

void LaunchJournal::giveUpRefusedLines()
{
    const std::string refused = m_file.takeRefused();
    for (const std::string_view line : split(refused, '\n')) {
        if (line.starts_with(R"({"event": "dropped")"))
            m_unreported += integerMember(parseJson(line).value_or(Json()), "count").value_or(0);
        else if (!line.empty() && !line.starts_with(R"({"event": "ended")") &&
                 !line.starts_with(R"({"event": "provenance")"))
            noteDropped(1);
    }
}

Result<void> LaunchJournal::end(Step step, const Json& ending)
{
    const auto sayLastWords = [&] {
        reportDrops(step);
        if (!ending.is_null())
            addEvent("ended", step, ending);
        return m_file.flush();
    };
    writeHeader();
    const Result<void> flushed = m_file.flush();
    if (!flushed)
        giveUpRefusedLines();
    m_spareRoom.emplace();
    Result<void> said = sayLastWords();
    // If the failure was a limit on file size, a new file can still be written.
    if (!said && m_file.launch() != 0) {
        giveUpRefusedLines();
        m_file.startAnotherFile(jsonText(blankHeader(), JsonDialect::Python));
        said = sayLastWords();
    }
    const Result<void> closed = m_file.close();
    if (!closed)
        m_dropped += m_file.unconfirmedSteps();
    return flushed.and_then([&] { return said; }).and_then([&] { return closed; });
}

} // namespace stepwatch
