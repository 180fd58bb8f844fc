#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/follow/database_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/json_fields.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// One file a project, with a JSON object for each call to `log`. Columns were added over the releases.
class TrackioSource : public DatabaseSource {
public:
    using DatabaseSource::DatabaseSource;

private:
    struct StoredRun {
        ParsedRun* parsedRun = nullptr;
        Step rows = 0;
        std::optional<Step> trainersStep = {};
        std::string config = {};
    };

    Result<void> readNewRows(Database& database) override
    {
        const std::string_view id = database.probe("run_id", "metrics") ? "run_id" : "run_name";
        const bool hasSteps = database.probe("step", "metrics").has_value();
        return forgetIfEdited(database)
            .and_then([&] {
                return database.readPaged(
                    fmt::format("{}, run_name, timestamp, {}, metrics", id, hasSteps ? "step" : "0"), "metrics",
                    m_lastRow, [&](const DatabaseRow& row) { readRow(row, hasSteps); });
            })
            .and_then([&] { return readConfigs(database, id); });
    }

    /// Rows are only ever appended, unless a run is deleted or renamed.
    Result<void> forgetIfEdited(Database& database)
    {
        bool isEdited = false;
        for (const auto& [number, name] : m_firstRows) {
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

    StoredRun* runOf(const DatabaseRow& row)
    {
        if (const auto known = m_runById.find(row.text(1)); known != m_runById.end())
            return &known->second;
        if (m_runById.size() == limits::runsPerFile) {
            contents().complain(
                fmt::format("more than {} runs in one file, which is the limit", groupedNumber(limits::runsPerFile)));
            return nullptr;
        }
        ParsedRun& parsedRun = contents().parsedRuns.emplace_back();
        parsedRun.part = asUtf8(row.text(1));
        parsedRun.editDetails().ownName = asUtf8(row.text(2));
        m_firstRows.emplace_back(row.integer(0), row.text(2));
        return &m_runById.emplace(row.text(1), StoredRun{&parsedRun}).first->second;
    }

    void readRow(const DatabaseRow& row, bool hasSteps)
    {
        StoredRun* const run = runOf(row);
        if (run == nullptr)
            return;
        const auto fields = JsonFieldReader::forThisThread().read(row.text(5));
        if (!fields)
            return contents().complain(
                fmt::format("row {} of the table 'metrics', {}", row.integer(0), fields.error().message));
        Point point{hasSteps ? row.integer(4) : run->rows, 0, parseIsoTime(row.text(3)).value_or(notANumber)};
        ++run->rows;
        // Transformers and Lightning give no step, and log their own beside the metrics.
        for (const JsonField& field : *fields) {
            if (isOneOf(field.name, {"train/global_step", "trainer/global_step"}) && wholeStep(field.number) &&
                !field.isText) {
                run->trainersStep = clampedStep(field.number);
                run->parsedRun->step.words = fmt::format("'{}', which the trainer logs as its step", field.name);
            }
        }
        point.step = run->trainersStep.value_or(point.step);
        run->parsedRun->metrics.setIndexed(!hasSteps && !run->trainersStep);
        // A group with a `_type` is a picture, a table or a histogram.
        TextMap<bool> media;
        for (const JsonField& field : *fields) {
            if (fileNameOf(field.name) == "_type") {
                media.emplace(folderOf(field.name), true);
                run->parsedRun->media.noteUnshown("'" + excerpt(field.text) + "' value");
            }
        }
        for (const JsonField& field : *fields) {
            if (const auto value = field.value(); value && !media.contains(folderOf(field.name)))
                run->parsedRun->metrics.add(field.name, {point.step, *value, point.time});
        }
    }

    Result<void> readConfigs(Database& database, std::string_view id)
    {
        if (!database.probe(fmt::format("{}, config", id), "configs"))
            return {};
        std::int64_t lastConfig = 0;
        return database.readPaged(fmt::format("{}, config", id), "configs", lastConfig, [&](const DatabaseRow& row) {
            const auto run = m_runById.find(row.text(1));
            if (run == m_runById.end() || run->second.config == row.text(2))
                return;
            run->second.config = row.text(2);
            Json config = parseJson(row.text(2)).value_or(Json());
            run->second.parsedRun->editDetails().group = textMember(config, "_Group");
            for (const char* const key : {"_Group", "_Username", "_Created"}) {
                if (config.is_object())
                    config.erase(key);
            }
            run->second.parsedRun->setConfig(std::move(config));
        });
    }

    void forgetEverything() override
    {
        m_runById.clear();
        m_firstRows.clear();
        m_lastRow = 0;
        DatabaseSource::forgetEverything();
    }

    TextMap<StoredRun> m_runById;
    /// The number of each run's first row, with the run name in that row.
    std::vector<std::pair<std::int64_t, std::string>> m_firstRows;
    std::int64_t m_lastRow = 0;
};

std::unique_ptr<Source> openTrackio(Candidate& file)
{
    if (file.isNested() || !file.bytes(16).starts_with("SQLite format 3") ||
        !Database(file.storage(), file.path()).probe("run_name, timestamp, metrics", "metrics"))
        return nullptr;
    return std::make_unique<TrackioSource>(file.path());
}

} // namespace

Format trackioFormat()
{
    return {.name = "trackio", .role = FormatRole::Archive, .authority = Authority::Tracker, .open = openTrackio};
}

} // namespace stepwatch
