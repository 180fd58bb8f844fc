#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/follow/database_source.h"
#include "stepwatch/formats/format.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// The value in `column`, with its type in the next. Optuna stores NULL for a value that is not finite.
double optunaNumber(const DatabaseRow& row, int column)
{
    const std::string_view type = row.text(column + 1);
    return type == "INF_POS"          ? infinity
           : type == "INF_NEG"        ? -infinity
           : row.text(column).empty() ? notANumber
                                      : row.real(column);
}

/// Optuna stores every parameter as a float, which for a choice is its position in the list.
Json optunaParameter(double stored, std::string_view distribution)
{
    const Json described = parseJson(distribution).value_or(Json());
    const Json& choices = member(member(described, "attributes"), "choices");
    const std::optional<Step> whole = wholeStep(stored);
    if (choices.is_array() && whole && static_cast<std::size_t>(*whole) < choices.size())
        return choices[*whole];
    return whole && textMember(described, "name").starts_with("Int") ? Json(*whole) : Json(stored);
}

/// Optuna's relational storage, from release 2.4 on. Each trial is a run.
class OptunaSource : public DatabaseSource {
public:
    using DatabaseSource::DatabaseSource;

private:
    struct Study {
        std::string name;
        std::vector<Better> directions = {};
        Json metricNames = {};

        std::string nameOfObjective(std::size_t index) const
        {
            if (metricNames.is_array() && index < metricNames.size() && metricNames[index].is_string())
                return metricNames[index].get<std::string>();
            return directions.size() > 1 ? fmt::format("value_{}", index) : "value";
        }
    };

    struct Trial {
        ParsedRun* parsedRun = nullptr;
        std::int64_t study = 0;
        std::string started;
        std::string state = {};
        Json parameters = Json::object();
    };

    /// A change to one trial. It waits until the trials have been read, since its trial may be new.
    using Change = std::pair<std::int64_t, std::function<void(Trial&)>>;

    struct LastRows {
        std::int64_t parameter = 0;
        std::int64_t intermediate = 0;
        std::int64_t value = 0;
    };

    Result<void> readNewRows(Database& database) override
    {
        std::vector<Change> changes;
        LastRows last;
        return forgetIfTrialsWereDeleted(database)
            .and_then([&] {
                last = m_lastRows;
                return readChanges(database, last, changes);
            })
            .and_then([&] { return readTrials(database); })
            .map([&] {
                m_lastRows = last;
                for (const auto& [id, apply] : changes) {
                    if (const auto trial = m_trials.find(id); trial != m_trials.end())
                        apply(trial->second);
                }
            });
    }

    /// SQLite gives the ids of deleted trials to new ones.
    Result<void> forgetIfTrialsWereDeleted(Database& database)
    {
        std::size_t kept = 0;
        std::int64_t from = 0;
        return database
            .readPaged("datetime_start", "trials", from,
                       [&](const DatabaseRow& row) {
                           const auto trial = m_trials.find(row.integer(0));
                           if (trial != m_trials.end() && isOneOf(trial->second.started, {"", row.text(1)}))
                               ++kept;
                       })
            .map([&] {
                if (kept < m_trials.size())
                    forgetEverything();
            });
    }

    Result<void> readChanges(Database& database, LastRows& last, std::vector<Change>& changes)
    {
        const auto typeColumn = [&](std::string_view name, std::string_view table) {
            return database.probe(name, table) ? name : std::string_view("''");
        };
        const auto onParameter = [&](const DatabaseRow& row) {
            changes.emplace_back(row.integer(1), [name = asUtf8(row.text(2)),
                                                  value = optunaParameter(row.real(3), row.text(4))](Trial& trial) {
                trial.parameters[name] = value;
                trial.parsedRun->setConfig(trial.parameters);
            });
        };
        const auto onIntermediate = [&](const DatabaseRow& row) {
            changes.emplace_back(row.integer(1),
                                 [this, point = Point{row.integer(2), optunaNumber(row, 3), notANumber}](Trial& trial) {
                                     const Study& study = m_studies[trial.study];
                                     MetricTable& metrics = trial.parsedRun->metrics;
                                     const MetricTable::Id id = metrics.idOf(study.nameOfObjective(0));
                                     metrics.add(id, point);
                                     if (id != MetricTable::refused && !study.directions.empty())
                                         metrics.setBetter(id, study.directions.front());
                                 });
        };
        const auto onValue = [&](const DatabaseRow& row) {
            changes.emplace_back(
                row.integer(1), [this, index = row.integer(2), value = optunaNumber(row, 3)](Trial& trial) {
                    trial.parsedRun->setFinalValue(m_studies[trial.study].nameOfObjective(index), value);
                });
        };
        return database
            .readPaged("trial_id, param_name, param_value, distribution_json", "trial_params", last.parameter,
                       onParameter)
            .and_then([&] {
                return database.readPaged(
                    fmt::format("trial_id, step, intermediate_value, {}",
                                typeColumn("intermediate_value_type", "trial_intermediate_values")),
                    "trial_intermediate_values", last.intermediate, onIntermediate);
            })
            .and_then([&] {
                return database.readPaged(
                    fmt::format("trial_id, objective, value, {}", typeColumn("value_type", "trial_values")),
                    "trial_values", last.value, onValue);
            });
    }

    Result<void> readStudies(Database& database)
    {
        m_studies.clear();
        return database
            .query("SELECT study_id, study_name FROM studies",
                   [&](const DatabaseRow& row) {
                       m_studies[row.integer(0)].name = row.text(1).starts_with("no-name-")
                                                            ? fmt::format("study-{}", row.integer(0))
                                                            : asUtf8(row.text(1));
                   })
            .and_then([&] {
                return database.query("SELECT study_id, direction FROM study_directions ORDER BY objective",
                                      [&](const DatabaseRow& row) {
                                          m_studies[row.integer(0)].directions.push_back(
                                              row.text(1) == "MAXIMIZE" ? Better::Higher : Better::Lower);
                                      });
            })
            .and_then([&] {
                return database.query(
                    "SELECT study_id, value_json FROM study_system_attributes WHERE key = 'study:metric_names'",
                    [&](const DatabaseRow& row) {
                        m_studies[row.integer(0)].metricNames = parseJson(row.text(1)).value_or(Json());
                    });
            });
    }

    Result<void> readTrials(Database& database)
    {
        std::int64_t from = 0;
        std::vector<std::int64_t> ended;
        const auto onTrial = [&](const DatabaseRow& row) {
            Trial* const trial = trialOf(row);
            if (trial == nullptr || trial->state == row.text(3))
                return;
            trial->state = row.text(3);
            trial->started = row.text(4);
            trial->parsedRun->openedAt = parseIsoTime(trial->started).value_or(notANumber);
            RunDetails& details = trial->parsedRun->editDetails();
            details.stoppedEarlyOnPurpose = trial->state == "PRUNED";
            details.outcomeReason = details.stoppedEarlyOnPurpose ? "pruned" : "";
            details.outcome = trial->state == "COMPLETE" ? Outcome::Finished
                              : trial->state == "FAIL"   ? Outcome::Crashed
                              : trial->state == "PRUNED" ? Outcome::Stopped
                                                         : std::optional<Outcome>();
            if (details.outcome)
                ended.push_back(row.integer(0));
        };
        Result<void> done = readStudies(database).and_then(
            [&] { return database.readPaged("study_id, number, state, datetime_start", "trials", from, onTrial); });
        for (const std::int64_t id : ended)
            done = done.and_then([&] { return readAttributes(database, id); });
        return done;
    }

    /// A trial may overwrite its attributes until it ends. Those that are numbers are its other results.
    Result<void> readAttributes(Database& database, std::int64_t id)
    {
        return database.query(fmt::format("SELECT key, value_json FROM trial_user_attributes WHERE trial_id = {}", id),
                              [&](const DatabaseRow& row) {
                                  if (const std::optional<double> value = parseDouble(row.text(1)))
                                      m_trials.at(id).parsedRun->setFinalValue(row.text(0), *value);
                              });
    }

    /// Null for a trial that is still queued, or is past the limit.
    Trial* trialOf(const DatabaseRow& row)
    {
        if (const auto known = m_trials.find(row.integer(0)); known != m_trials.end())
            return &known->second;
        if (row.text(3) == "WAITING")
            return nullptr;
        if (m_trials.size() == limits::runsPerFile) {
            if (contents().problems.empty())
                contents().complain(fmt::format("more than {} trials in one file, which is the limit",
                                                groupedNumber(limits::runsPerFile)));
            return nullptr;
        }
        const Study& study = m_studies[row.integer(1)];
        ParsedRun& parsedRun = contents().parsedRuns.emplace_back();
        parsedRun.part = std::to_string(row.integer(0));
        RunDetails& details = parsedRun.editDetails();
        details.group = study.name;
        details.ownName = fmt::format("{}/trial-{}", study.name, row.integer(2));
        for (std::size_t i = 0; i < study.directions.size(); ++i)
            details.tags.push_back((study.directions[i] == Better::Higher ? "maximize " : "minimize ") +
                                   study.nameOfObjective(i));
        return &m_trials.emplace(row.integer(0), Trial{&parsedRun, row.integer(1), {}}).first->second;
    }

    void forgetEverything() override
    {
        m_trials.clear();
        m_lastRows = {};
        DatabaseSource::forgetEverything();
    }

    std::map<std::int64_t, Study> m_studies;
    std::map<std::int64_t, Trial> m_trials;
    LastRows m_lastRows;
};

std::unique_ptr<Source> openOptuna(Candidate& file)
{
    if (file.isNested() || !file.bytes(16).starts_with("SQLite format 3"))
        return nullptr;
    Database database(file.storage(), file.path());
    if (!database.probe("param_name, distribution_json", "trial_params"))
        return nullptr;
    if (database.probe("objective", "trial_values"))
        return std::make_unique<OptunaSource>(file.path());
    file.refuse("this is a database of Optuna before 2.4; run 'optuna storage upgrade' on a copy, and open that");
    return nullptr;
}

} // namespace

Format optunaFormat()
{
    return {.name = "optuna",
            .role = FormatRole::Archive,
            .authority = Authority::Tracker,
            .open = openOptuna,
            .step = "the one that the trial reported each value with"};
}

} // namespace stepwatch
