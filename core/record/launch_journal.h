#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/record/capture_policy.h"
#include "stepwatch/record/journal_writer.h"

#include <memory>

namespace stepwatch {

/// Writes the lines of one launch's journal, and counts the records that were dropped. Secrets are redacted first.
class LaunchJournal {
public:
    LaunchJournal(std::string folder, const CapturePolicy& policy, const Clock& clock);
    ~LaunchJournal();

    /// Puts a value into the header if that has not been written yet, and otherwise writes it as an event.
    void declare(const char* event, const char* key, const Json& value, Step step);
    void addEvent(std::string_view event, Step step, const Json& fields);

    /// Starts a line for the values at one step, without its closing braces. `event` may be empty.
    /// `runStep` is the step that the run had reached, for values that are behind it.
    std::string openMetricsLine(std::string_view event, Step step, double wallTime, std::optional<Step> runStep = {});
    /// Closes and appends a line from `openMetricsLine`. Does nothing if no value was added to it.
    void addMetricsLine(std::string line);

    void noteDropped(std::int64_t records);

    std::int64_t dropped() const { return m_dropped; }

    /// Writes what is waiting. Call it often.
    Result<void> tick(Step step);

    /// Writes the `ended` event and closes the file. Lines that still cannot be written are counted as dropped, and a
    /// little reserved disk space is freed so that the count can be written. A null `ending`, a guest's, writes no
    /// event.
    Result<void> end(Step step, const Json& ending);

    /// Whether the header can still take a declaration. Any event ends that.
    bool holdsHeaderBack() const { return m_header != nullptr; }

    JournalWriter& file() { return m_file; }

private:
    void writeHeader();
    void keepRoomAside();
    void reportDrops(Step step);
    void giveUpRefusedLines();
    Json blankHeader() const;

    std::string m_folder;
    CapturePolicy m_launchPolicy;
    const Clock& m_clock;
    JournalWriter m_file;
    /// The header, held back briefly so that it can include the config and the resume step.
    std::unique_ptr<Json> m_header;
    std::optional<Descriptor> m_spareRoom;
    std::int64_t m_dropped = 0;
    std::int64_t m_unreported = 0;
    double m_openedAt = 0;
    double m_nextReport = 0;
};

} // namespace stepwatch
