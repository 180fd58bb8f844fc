#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/follow/database_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/media/picture_scan.h"
#include "stepwatch/formats/trackers/mlflow_points.h"
#include "stepwatch/formats/trackers/mlflow_tags.h"

#include <nlohmann/json.hpp>

#include <map>

namespace stepwatch {
namespace {

class MlflowDatabaseSource : public DatabaseSource {
public:
    MlflowDatabaseSource(const Storage& storage, std::string path, TrackerPoints::Choice choice)
        : DatabaseSource(std::move(path)), m_storage(storage), m_choice(choice)
    {}

private:
    struct StoredRun {
        ParsedRun& parsedRun;
        MlflowPoints points;
        /// The labels of rows in the table of metrics, by the row's key, time, step and value.
        std::multimap<std::tuple<std::string, std::int64_t, Step, double>, MlflowLabels> labels = {};
        double newestRow = -infinity; ///< The latest time among the rows that were read, in milliseconds.
        std::optional<PictureScan> pictures = {};
        /// The revision of the run's details when its artifacts were last scanned.
        std::optional<std::uint64_t> revisionSeen = {};
    };

    struct MetricRow {
        StoredRun* run;
        MetricTable::Id metric;
        Point point;
        const MlflowLabels* labels;
    };

    using RunList = std::vector<std::pair<std::string, RunDetails>>;

    Result<void> readNewRows(Database& database) override
    {
        // Each further pass has more splits than the one before, or starts with all the labels, so this ends.
        while (true) {
            auto done = readRuns(database)
                            .and_then([&] { return readParameters(database); })
                            .and_then([&] { return readLabels(database); })
                            .and_then([&] { return readMetrics(database); });
            if (!done || !m_mustReread)
                return done.and_then([&] { return readArtifacts(database); });
            forgetEverything();
        }
    }

    /// The folder of a run's artifacts. The store may have been moved or be remote, so only the end of the address is
    /// used, from the folder that MLflow makes beside the database. Empty for any other place, since a log must not
    /// lead there.
    std::string folderOfArtifacts(std::string_view address) const
    {
        const std::vector<std::string_view> parts = split(address, '/');
        const std::size_t count = parts.size();
        const bool isServed = address.starts_with("mlflow-artifacts:");
        if (count < 4 || parts.back() != "artifacts" || contains(address, "..") ||
            (!isServed && parts[count - 4] != "mlruns"))
            return {};
        const std::string store = joinPath(folderOf(path()), isServed ? "mlartifacts" : "mlruns");
        return joinPath(joinPath(store, parts[count - 3]), parts[count - 2]);
    }

    Result<void> readArtifacts(Database& database)
    {
        if (!database.probe("artifact_uri", "runs"))
            return {};
        std::vector<std::pair<StoredRun*, std::string>> found;
        std::int64_t lastRun = 0;
        auto done = database.readPaged("run_uuid, artifact_uri", "runs", lastRun, [&](const DatabaseRow& row) {
            if (const auto run = m_runById.find(row.text(1)); run != m_runById.end())
                found.emplace_back(&run->second, folderOfArtifacts(row.text(2)));
        });
        for (const auto& [run, folder] : found)
            followArtifacts(*run, folder);
        return done;
    }

    void followArtifacts(StoredRun& run, const std::string& folder)
    {
        const RunDetails& details = run.parsedRun.details();
        const auto revisionBefore = std::exchange(run.revisionSeen, run.parsedRun.detailsRevision());
        if (revisionBefore == run.parsedRun.detailsRevision() && details.outcome)
            return;
        std::string_view tables;
        bool hasImages = false;
        for (std::string_view tag : details.tags) {
            hasImages = hasImages || tag.starts_with("mlflow.loggedImages=");
            tables = skipPrefix(tag, mlflowTablesTag) && skipPrefix(tag, "=") ? tag : tables;
        }
        MediaTable& media = run.parsedRun.media = {};
        if (folder.empty()) {
            if (hasImages || !tables.empty())
                media.noteUnshown("far-off artifact folder");
            return;
        }
        if (!run.pictures)
            run.pictures.emplace(m_storage, folder);
        run.pictures->scan({"artifacts"});
        run.pictures->addTo(media);
        addMlflowTables(media, folder, tables);
    }

    /// A tag may be changed or removed, so all are read each time.
    static Result<void> readTags(Database& database, RunList& runs)
    {
        if (!database.probe("run_uuid", "tags"))
            return {};
        TextMap<RunDetails*> detailsById;
        for (auto& [id, details] : runs)
            detailsById.emplace(id, &details);
        std::int64_t lastTag = 0;
        return database.readPaged("run_uuid, key, value", "tags", lastTag, [&](const DatabaseRow& row) {
            if (const auto found = detailsById.find(row.text(1)); found != detailsById.end())
                addMlflowTag(*found->second, row.text(2), row.text(3));
        });
    }

    Result<void> readRuns(Database& database)
    {
        RunList runs;
        std::vector<std::string> deleted;
        std::int64_t lastRun = 0;
        const std::string columns =
            std::string("run_uuid, name, status, lifecycle_stage, ") +
            (database.probe("start_time, end_time", "runs") ? "start_time, end_time, " : "0, 0, ") +
            (database.probe("experiment_id, name", "experiments") && database.probe("experiment_id", "runs")
                 ? "(SELECT name FROM experiments WHERE experiment_id = runs.experiment_id)"
                 : "''");
        auto done = database
                        .readPaged(columns, "runs", lastRun,
                                   [&](const DatabaseRow& row) {
                                       const std::string_view status = row.text(3);
                                       const std::optional<Outcome> outcome = status == "FINISHED" ? Outcome::Finished
                                                                              : status == "FAILED" ? Outcome::Crashed
                                                                              : status == "KILLED"
                                                                                  ? Outcome::Stopped
                                                                                  : std::optional<Outcome>();
                                       if (row.text(4) == "deleted") {
                                           deleted.emplace_back(row.text(1));
                                           return;
                                       }
                                       RunDetails details{.ownName = asUtf8(row.text(row.text(2).empty() ? 1 : 2)),
                                                          .project = asUtf8(row.text(7)),
                                                          .outcome = outcome};
                                       addMlflowTimes(details, row.real(5), row.real(6));
                                       runs.emplace_back(row.text(1), std::move(details));
                                   })
                        .and_then([&] { return readTags(database, runs); });
        if (!done)
            return done;
        // Rows are only ever appended, unless a run is deleted, restored or purged; then all is read again.
        // A purge frees row numbers, which new rows take.
        const std::deque<ParsedRun>& known = contents().parsedRuns;
        const bool onlyAdded = runs.size() >= known.size() &&
                               std::equal(known.begin(), known.end(), runs.begin(),
                                          [](const ParsedRun& old, const auto& run) { return old.part == run.first; });
        if (!onlyAdded || deleted != m_deletedRuns || (m_skippedRows != 0 && runs.size() > known.size()))
            forgetEverything();
        m_deletedRuns = std::move(deleted);
        for (const auto& [id, details] : runs)
            describe(id, details);
        return {};
    }

    void describe(const std::string& id, const RunDetails& details)
    {
        if (!m_runById.contains(id)) {
            ParsedRun& added = contents().parsedRuns.emplace_back();
            added.part = id;
            m_runById.emplace(id, StoredRun{added, {contents(), added, m_choice, m_splitsByRun[id]}});
        }
        ParsedRun& parsedRun = m_runById.at(id).parsedRun;
        const auto described = [](auto& item) {
            return std::tie(item.ownName, item.outcome, item.tags, item.notes, item.project);
        };
        if (described(parsedRun.details()) != described(details))
            described(parsedRun.editDetails()) = described(details);
        if (!std::ranges::equal(parsedRun.details().launches, details.launches,
                                [](auto& a, auto& b) { return *a == *b; }))
            parsedRun.editDetails().launches = details.launches;
    }

    void forgetEverything() override
    {
        m_runById.clear();
        m_lastParameter = m_lastLabel = m_lastMetric = 0;
        m_mustReread = false;
        m_skippedRows = 0;
        DatabaseSource::forgetEverything();
    }

    StoredRun* runOf(std::string_view id)
    {
        const auto found = m_runById.find(id);
        m_skippedRows += found == m_runById.end() ? 1 : 0;
        return found == m_runById.end() ? nullptr : &found->second;
    }

    Result<void> readParameters(Database& database)
    {
        std::map<ParsedRun*, Json> configs;
        auto done = database.readPaged("run_uuid, key, value", "params", m_lastParameter, [&](const DatabaseRow& row) {
            StoredRun* const run = runOf(row.text(1));
            if (run == nullptr)
                return;
            Json& config = configs[&run->parsedRun];
            if (config.is_null())
                config = run->parsedRun.details().config ? *run->parsedRun.details().config : Json::object();
            appendMember(config, asUtf8(row.text(2)), asUtf8(row.text(3)));
        });
        for (auto& [parsedRun, config] : configs)
            parsedRun->setConfig(std::move(config));
        return done;
    }

    /// MLflow 3 logs a model's value twice: among the run's metrics, and then again with its model and dataset.
    Result<void> readLabels(Database& database)
    {
        if (!database.probe("dataset_name", "logged_model_metrics"))
            return {};
        return database.readPaged(
            "run_id, metric_name, metric_timestamp_ms, metric_step, metric_value, dataset_name, dataset_digest, "
            "coalesce((SELECT name FROM logged_models WHERE model_id = logged_model_metrics.model_id), model_id)",
            "logged_model_metrics", m_lastLabel, [&](const DatabaseRow& row) {
                const auto run = m_runById.find(row.text(1));
                if (run == m_runById.end())
                    return;
                m_mustReread = m_mustReread || row.real(3) <= run->second.newestRow;
                run->second.labels.emplace(
                    std::tuple(std::string(row.text(2)), row.integer(3), row.integer(4), row.real(5)),
                    MlflowLabels{std::string(row.text(6)), std::string(row.text(7)), std::string(row.text(8))});
            });
    }

    Result<void> readMetrics(Database& database)
    {
        static const MlflowLabels noLabels;
        std::vector<MetricRow> rows;
        auto done = database.readPaged(
            "run_uuid, key, value, timestamp, step, is_nan", "metrics", m_lastMetric, [&](const DatabaseRow& row) {
                StoredRun* const run = runOf(row.text(1));
                if (run == nullptr)
                    return contents().tally.leaveOutValue("their run is deleted", row.text(2), row.real(3));
                double value = row.integer(6) != 0 ? notANumber : row.real(3);
                // MLflow clamps infinity to the largest double.
                if (std::abs(value) == std::numeric_limits<double>::max())
                    value = std::copysign(infinity, value);
                const MetricTable::Id id = run->parsedRun.metrics.idOf(row.text(2));
                const Point point{row.integer(5), value, row.real(4) / 1000};
                run->newestRow = std::max(run->newestRow, row.real(4));
                const std::size_t before = rows.size();
                // Equal values that several models log at once share one row.
                if (!run->labels.empty()) {
                    const auto [first, end] =
                        run->labels.equal_range({std::string(row.text(2)), row.integer(4), point.step, row.real(3)});
                    for (auto item = first; item != end; ++item)
                        rows.push_back({run, id, point, &item->second});
                }
                if (rows.size() == before)
                    rows.push_back({run, id, point, &noLabels});
            });
        std::ranges::stable_sort(rows, {}, [](const MetricRow& row) { return row.point.time; });
        for (const MetricRow& row : rows)
            row.run->points.add(row.metric, row.point, *row.labels);
        for (auto& [id, run] : m_runById) {
            run.points.flush();
            if (run.points.betterSplits()) {
                m_splitsByRun[id] = *run.points.betterSplits();
                m_mustReread = true;
            }
        }
        return done;
    }

    const Storage& m_storage;
    TrackerPoints::Choice m_choice;
    TextMap<StoredRun> m_runById;
    TextMap<MlflowSplits> m_splitsByRun; ///< It outlasts `forgetEverything`.
    bool m_mustReread = false;
    std::vector<std::string> m_deletedRuns;
    std::int64_t m_lastParameter = 0;
    std::int64_t m_lastLabel = 0;
    std::int64_t m_lastMetric = 0;
    std::size_t m_skippedRows = 0; ///< Rows of runs that are deleted, or were too new to be listed.
};

std::unique_ptr<Source> openMlflowDatabase(Candidate& file)
{
    if (file.isNested() || !file.bytes(16).starts_with("SQLite format 3"))
        return nullptr;
    const auto probed = Database(file.storage(), file.path()).probe("run_uuid, is_nan", "metrics");
    if (!probed && (probed.error().code == Error::Code::Missing || !contains(file.name(), "mlflow")))
        return nullptr;
    return std::make_unique<MlflowDatabaseSource>(file.storage(), file.path(), TrackerPoints::choiceIn(file.choice()));
}

} // namespace

Format mlflowDatabaseFormat()
{
    return {.name = "mlflow-db",
            .role = FormatRole::Archive,
            .authority = Authority::Tracker,
            .open = openMlflowDatabase,
            .step = TrackerPoints::description};
}

} // namespace stepwatch
