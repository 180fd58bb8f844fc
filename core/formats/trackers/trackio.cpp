#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/formats/follow/database_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/trackers/skipped_records.h"
#include "stepwatch/formats/trackers/trackio_inbox.h"
#include "stepwatch/formats/trackers/trackio_runs.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// One file a project, with a JSON object for each call to `log`. Columns were added over the releases.
class TrackioSource : public DatabaseSource {
public:
    TrackioSource(std::string path, std::string stepFrom)
        : DatabaseSource(std::move(path)), m_runs(DatabaseSource::contents(), std::move(stepFrom))
    {}

private:
    Result<void> readNewRows(Database& database) override
    {
        const Result<void> hasIds = database.probe("run_id", "metrics");
        const Result<void> hasSteps = database.probe("step", "metrics");
        for (const Result<void>& probed : {hasIds, hasSteps}) {
            if (!probed && probed.error().code != Error::Code::Missing)
                return probed;
        }
        const std::string_view id = hasIds ? "run_id" : "run_name";
        const auto readRows = [&] {
            return database.readPaged(fmt::format("{}, run_name, timestamp, {}, metrics", id, hasSteps ? "step" : "0"),
                                      "metrics", m_lastRow,
                                      [&](const DatabaseRow& row) { readRow(row, hasSteps.has_value()); });
        };
        Result<void> done = forgetIfEdited(database).and_then(readRows);
        while (done && m_runs.mustReread()) {
            forgetEverything();
            done = readRows();
        }
        return done.and_then([&] { return readSamples(database, id); }).and_then([&] {
            return readConfigs(database, id);
        });
    }

    /// Rows are only ever appended, unless a run is deleted or renamed.
    Result<void> forgetIfEdited(Database& database)
    {
        bool isEdited = false;
        for (const auto& [id, first] : m_firstRows) {
            const auto& [number, name] = first;
            std::string now;
            auto done = database.query(fmt::format("SELECT run_name FROM metrics WHERE rowid = {}", number),
                                       [&](const DatabaseRow& row) { now = row.text(0); });
            if (!done)
                return done;
            isEdited = isEdited || now != name;
        }
        if (isEdited)
            forgetEverything();
        return {};
    }

    void readRow(const DatabaseRow& row, bool hasSteps)
    {
        const auto fields = JsonFieldReader::forThisThread().read(row.text(5));
        if (!fields)
            return skipRecord(contents(),
                              fmt::format("row {} of the table 'metrics', {}", row.integer(0), fields.error().message));
        m_runs.add({row.text(1), row.text(2), hasSteps ? std::optional(row.integer(4)) : std::nullopt,
                    parseIsoTime(row.text(3)).value_or(notANumber), *fields});
        if (!m_firstRows.contains(row.text(1)) && m_runs.hasRun(row.text(1)))
            m_firstRows.emplace(row.text(1), std::pair(row.integer(0), std::string(row.text(2))));
    }

    Result<void> readConfigs(Database& database, std::string_view id)
    {
        if (!database.probe(fmt::format("{}, config", id), "configs"))
            return {};
        std::int64_t lastConfig = 0;
        return database.readPaged(fmt::format("{}, config", id), "configs", lastConfig, [&](const DatabaseRow& row) {
            std::string& known = m_configById[std::string(row.text(1))];
            if (known == row.text(2) || !m_runs.hasRun(row.text(1)))
                return;
            known = row.text(2);
            m_runs.setConfig(row.text(1), parseJson(known).value_or(Json()));
        });
    }

    Result<void> readSamples(Database& database, std::string_view id)
    {
        const std::string columns = fmt::format("{}, run_name, timestamp, metrics", id);
        if (!database.probe(columns, "system_metrics"))
            return {};
        return database.readPaged(columns, "system_metrics", m_lastSample, [&](const DatabaseRow& row) {
            const auto fields = JsonFieldReader::forThisThread().read(row.text(4));
            if (!fields)
                return skipRecord(contents(), fmt::format("row {} of the table 'system_metrics', {}", row.integer(0),
                                                          fields.error().message));
            m_runs.addSample({row.text(1), row.text(2), {}, parseIsoTime(row.text(3)).value_or(notANumber), *fields});
        });
    }

    void forgetEverything() override
    {
        m_runs.forgetRows();
        m_configById.clear();
        m_firstRows.clear();
        m_lastRow = m_lastSample = 0;
        DatabaseSource::forgetEverything();
    }

    TrackioRuns m_runs;
    TextMap<std::string> m_configById;
    /// By the run's id: the number of its first row, with the run name in that row.
    TextMap<std::pair<std::int64_t, std::string>> m_firstRows;
    std::int64_t m_lastRow = 0;
    std::int64_t m_lastSample = 0;
};

std::unique_ptr<Source> openTrackio(Candidate& file)
{
    if (file.isNested() || !file.bytes(16).starts_with("SQLite format 3"))
        return openTrackioInbox(file);
    if (!Database(file.storage(), file.path()).probe("run_name, timestamp, metrics", "metrics"))
        return nullptr;
    return std::make_unique<TrackioSource>(file.path(), file.choice().stepFrom);
}

} // namespace

Format trackioFormat()
{
    return {.name = "trackio",
            .role = FormatRole::Archive,
            .authority = Authority::Tracker,
            .open = openTrackio,
            .ownsSubfolder = isTrackioInboxFolder};
}

} // namespace stepwatch
