#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/record/capture_policy.h"
#include "stepwatch/record/journal_writer.h"

#include <memory>

namespace stepwatch {

/// The lines of one launch's journal, and the count of records that did not get into it. Secrets are redacted
/// on the way in.
class LaunchJournal {
public:
    LaunchJournal(std::string folder, const CapturePolicy& policy, const Clock& clock);
    ~LaunchJournal();

    /// Goes into the header while that is held back, and is an event afterwards.
    void declare(const char* event, const char* key, const Json& value, Step step);
    void addEvent(std::string_view event, Step step, const Json& fields);

    /// A line for the values at one step, less its closing braces. `event` may be empty.
    std::string openMetricsLine(std::string_view event, Step step, double wallTime);
    /// Does nothing if no value was added.
    void addMetricsLine(std::string line);

    void noteDropped(std::int64_t records);

    std::int64_t dropped() const { return m_dropped; }

    /// Writes what is waiting. Call it often.
    Result<void> tick(Step step);

    /// Writes the `ended` event and closes the file. What the disk still refuses is counted as dropped, and a little
    /// room that was kept aside is freed, so that the loss can be told.
    Result<void> end(Step step, const Json& ending);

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
    std::unique_ptr<Json> m_header; ///< Held back briefly, so that the config and the resume step get into it.
    std::optional<Descriptor> m_spareRoom;
    std::int64_t m_dropped = 0;
    std::int64_t m_unreported = 0;
    double m_openedAt = 0;
    double m_nextReport = 0;
};

} // namespace stepwatch
