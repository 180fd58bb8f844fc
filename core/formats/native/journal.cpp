#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/glob.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_json.h"
#include "stepwatch/control/steering.h"
#include "stepwatch/formats/follow/line_parser.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/steps/own_clocks.h"
#include "stepwatch/formats/steps/tracker_points.h"
#include "stepwatch/formats/tables/json_fields.h"
#include "stepwatch/model/provenance.h"
#include "stepwatch/series/state_archive.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

std::vector<std::pair<std::string, double>> numbersOf(const Json& object, Tally& tally)
{
    std::vector<std::pair<std::string, double>> numbers;
    if (!object.is_object())
        return numbers;
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
        if (value.is_number() && name.size() <= limits::nameBytes && numbers.size() < limits::metricsPerRun)
            numbers.emplace_back(name, value.get<double>());
        else if (value.is_number())
            tally.leaveOutValue("their event is past the limit on the number or the length of names", name,
                                value.get<double>());
    }
    return numbers;
}

void readDescription(const Json& entry, RunDetails& details)
{
    details.ownName = textMember(entry, "name");
    details.group = textMember(entry, "group");
    details.notes = textMember(entry, "notes");
    // These never change, so a description that leaves them out keeps them.
    if (member(entry, "id").is_string())
        details.trackerId = textMember(entry, "id");
    if (member(entry, "project").is_string())
        details.project = textMember(entry, "project");
    if (const Json& fork = member(entry, "forked_from"); const auto step = integerMember(fork, "step"))
        details.forkedFrom = {textMember(fork, "id"), *step};
    details.tags.clear();
    for (const Json& tag : member(entry, "tags")) {
        if (tag.is_string())
            details.tags.push_back(tag.get<std::string>());
    }
}

std::optional<Better> goalInJournal(std::string_view word)
{
    if (word == "higher")
        return Better::Higher;
    return word == "lower" ? std::optional(Better::Lower) : std::nullopt;
}

class JournalParser : public LineParser {
public:
    explicit JournalParser(std::string path, OwnClocks::Keys clocks = {})
        : m_path(std::move(path)), m_clocks(std::move(clocks))
    {
        keepsState = true;
        m_points.takeZeroAsStep();
        // The step of a journal cannot be chosen.
        contents.alternatives = {};
    }

    void transfer(StateArchive& archive) override
    {
        LineParser::transfer(archive);
        archive(m_endTime, m_axes, m_markerByCommand, m_metricsDeclared, m_tooNew, m_summaryStep, m_goals, m_points,
                m_clocks, m_runSteps, m_firstSteps);
    }

private:
    std::optional<RowRoute> routeOf(std::string_view line) override
    {
        using Rule = RowRoute::Rule;
        const auto [text, fields] = JsonFieldReader::forThisThread().last();
        if (!m_readStepLine || text != line)
            return std::nullopt;
        RowRoute route{text, &m_parsedRun.metrics, m_lastStep};
        for (const JsonField& field : fields) {
            std::string_view name = field.name;
            if (field.isText || name == "run_step")
                return std::nullopt;
            if (skipPrefix(name, "metrics/"))
                route.slots.push_back({field.text, Rule::Any, m_parsedRun.metrics.idOf(name)});
            else
                route.slots.push_back({field.text, name == "step"   ? Rule::Step
                                                   : name == "time" ? Rule::Seconds
                                                                    : Rule::Any});
        }
        const auto needsCare = [&](const RowRoute::Slot& slot) {
            return !m_points.isRegular(slot.metric) || m_clocks.isOnClock(slot.metric);
        };
        return std::ranges::any_of(route.slots, needsCare) ? std::nullopt : std::optional(std::move(route));
    }

    void readLine(std::string_view line) override
    {
        if (m_tooNew && !line.empty())
            contents.tally.skipLine("a later release wrote the journal", lineNumber(), line);
        if (line.empty() || m_tooNew || (m_readStepLine = line.starts_with("{\"step\"") && readStep(line)))
            return;
        const auto entry = parseJson(line);
        if (!entry)
            return reject(line, entry.error());
        if (entry->contains("metrics") && !entry->contains("event") && !entry->contains("version")) {
            if (!readStep(line))
                reject(line, {"the step is not a whole number"});
            return;
        }
        if (const auto supported = checkFormatVersion(*entry, folder_layout::journalVersion); !supported) {
            m_tooNew = true;
            return complain(supported.error().message);
        }
        if (textMember(*entry, "event") == "media")
            readMedia(*entry, line);
        else
            readEvent(*entry);
    }

    void reject(std::string_view line, const Error& error)
    {
        contents.tally.skipLine("it is damaged", lineNumber(), line);
        complain(error.message, error.code);
    }

    void readEvaluation(const Json& entry, Step step)
    {
        for (const auto& [name, value] : numbersOf(member(entry, "metrics"), m_parsedRun.tally))
            insertAmongEarlier(name, {step, value, numberMember(entry, "time").value_or(notANumber)});
    }

    void insertAmongEarlier(const std::string& name, const Point& point)
    {
        const auto [place, isNew] = m_parsedRun.evaluations[name].try_emplace(point.step);
        if (!isNew && sameValue(place->second.value, point.value))
            m_parsedRun.tally.repeated += 1;
        else if (!isNew)
            m_parsedRun.tally.leaveOutValue("the same step was evaluated again", name, place->second.value);
        place->second = point;
    }

    /// Each summary holds all the final values so far.
    void readSummary(const Json& values)
    {
        const auto numbers = numbersOf(values, m_parsedRun.tally);
        const TextMap<double> valueByName(numbers.begin(), numbers.end());
        for (const auto& [name, value] : std::exchange(m_parsedRun.editDetails().finalValues, numbers)) {
            if (const auto now = valueByName.find(name); now != valueByName.end() && sameValue(now->second, value))
                m_parsedRun.tally.repeated += 1;
            else
                m_parsedRun.tally.leaveOutValue("a later summary replaced them", name, value);
        }
    }

    void readMedia(const Json& entry, std::string_view line)
    {
        MediaTable& media = m_parsedRun.media;
        const std::optional<MediaKind> kind = mediaKindNamed(textMember(entry, "kind"));
        if (!kind)
            return media.noteUnshown("'" + textMember(entry, "kind") + "' item");
        MediaItem item = itemInLog(MediaItem::Form::JournalLine, lineOffset(), line);
        item.step = integerMember(entry, "step").value_or(0);
        media.add(media.idOf(textMember(entry, "name"), *kind, m_path), item,
                  numberMember(entry, "time").value_or(notANumber));
    }

    bool readStep(std::string_view line)
    {
        const auto fields = JsonFieldReader::forThisThread().read(line);
        if (!fields)
            return false;
        std::optional<Step> step;
        std::optional<Step> runStep;
        double time = notANumber;
        for (const JsonField& field : *fields) {
            if (field.name == "step")
                step = parseInteger(trimmed(field.text));
            else if (field.name == "time")
                time = field.number;
            else if (field.name == "run_step")
                runStep = parseInteger(trimmed(field.text));
        }
        const std::size_t resumes = m_parsedRun.metrics.resumes().size();
        const auto valueInRow = [&](const std::string& key) -> const double* {
            const auto found = std::ranges::find(*fields, "metrics/" + key, &JsonField::name);
            return found == fields->end() || found->isText ? nullptr : &found->number;
        };
        for (const JsonField& field : *fields) {
            std::string_view name = field.name;
            if (!step || field.isText || !skipPrefix(name, "metrics/"))
                continue;
            const MetricTable::Id id = m_parsedRun.metrics.idOf(name);
            const Point point{*step, field.number, time};
            applyDeclarations();
            m_firstSteps.resize(m_parsedRun.metrics.size(), *step);
            if (runStep && id != MetricTable::refused) {
                // As the first point of this launch's curve, it would abandon the earlier launches from there.
                if (*step < m_firstSteps[id] && folder_layout::launchOf(fileNameOf(m_path)) > 1) {
                    insertAmongEarlier(m_parsedRun.metrics.name(id), point);
                    continue;
                }
                notePace(id, *step, *runStep);
            }
            if (m_axes.empty() ||
                !m_clocks.add(m_parsedRun.metrics, id, point, static_cast<Step>(lineOffset()), valueInRow))
                addPoint(id, point);
        }
        if (const auto& keys = m_clocks.betterKeys())
            successor = std::make_unique<JournalParser>(m_path, *keys);
        if (step && m_parsedRun.metrics.resumes().size() > resumes) {
            const Step wentBackTo = m_parsedRun.metrics.resumes().back().step;
            m_parsedRun.editDetails().markers.push_back({Marker::Kind::StepBack, wentBackTo, {}});
            abandonSummaryFrom(wentBackTo);
        }
        m_lastStep = step.value_or(m_lastStep);
        return step.has_value();
    }

    /// A metric that is far behind the run and moves far more slowly counts something else, such as epochs. A late
    /// evaluation keeps pace with the run.
    void notePace(MetricTable::Id id, Step step, Step runStep)
    {
        constexpr double far = 4;
        const auto own = static_cast<double>(step);
        const auto run = static_cast<double>(runStep);
        double& before = m_runSteps.try_emplace(id, run).first->second;
        const double runMoved = run - std::exchange(before, run);
        const std::optional<Point> last = m_parsedRun.metrics.lastPoint(id);
        if (last && last->step < step && far * own < run && far * (own - static_cast<double>(last->step)) < runMoved)
            m_parsedRun.metrics.setOwnClock(id, true);
    }

    /// A guest may visit the steps in any order, as an evaluator of checkpoints does, so a lower one is no resume.
    void addPoint(MetricTable::Id id, const Point& point)
    {
        MetricTable& metrics = m_parsedRun.metrics;
        if (m_isGuest && id != MetricTable::refused && point.step < metrics.lastPoint(id).value_or(point).step)
            metrics.fill(id, {&point, 1});
        else if (m_isGuest)
            metrics.add(id, point);
        else
            m_points.add(id, point);
    }

    void abandonSummaryFrom(Step step)
    {
        if (m_summaryStep >= step)
            m_parsedRun.clearFinalValues();
    }

    /// Reads the header or an event, which share their keys. A key that a later release adds is ignored.
    void readEvent(const Json& entry)
    {
        RunDetails& details = m_parsedRun.editDetails();
        const std::string event = textMember(entry, "event");
        const Step step = integerMember(entry, "step").value_or(0);
        m_parsedRun.setConfig(member(entry, "config"));
        if (const auto total = integerMember(entry, "total_steps"))
            details.totalSteps = total;
        if (event.empty()) {
            m_parsedRun.openedAt = numberMember(entry, "time").value_or(notANumber);
            if (const auto policy = withFields({}, member(entry, "policy")))
                details.markers.push_back(
                    {Marker::Kind::Launch, 0, {}, std::make_shared<const CapturePolicy>(*policy)});
        }
        if (const auto resumed = integerMember(entry, "resume_step");
            resumed && *resumed < std::numeric_limits<Step>::max()) {
            // The checkpoint includes the work of its own step, so that step's point is kept.
            m_parsedRun.declareVoidFrom(*resumed + 1);
            details.markers.push_back({Marker::Kind::Resume, *resumed, {}});
            abandonSummaryFrom(*resumed + 1);
        }
        if (event == "policy") {
            const Json& fields = member(entry, "policy");
            // A later release may add a field; its policy is then shown as it was written.
            const auto policy = withFields({}, fields);
            details.markers.push_back({Marker::Kind::Policy, step,
                                       policy ? describePolicy(*policy) : displayText(fields),
                                       policy ? std::make_shared<const CapturePolicy>(*policy) : nullptr});
        } else if (event == "command") {
            readCommand(CommandRecord::in(entry), details.markers);
        } else if (event == "provenance") {
            readProvenance(entry, details.launches);
        } else if (event == "checkpoint") {
            details.checkpoints.push_back({step, textMember(entry, "path"), {}, {}});
        } else if (event == "artifact") {
            details.markers.push_back({Marker::Kind::Artifact, step, textMember(entry, "path")});
        } else if (event == "alert") {
            const std::string text = textMember(entry, "text");
            details.markers.push_back(
                {Marker::Kind::Note, step, textMember(entry, "title") + (text.empty() ? "" : ": " + text)});
        } else if (event == "dropped") {
            complain(counted(static_cast<std::size_t>(integerMember(entry, "count").value_or(0)), "record") +
                     " could not be written, and were dropped while training went on");
        } else if (event == "evaluation") {
            readEvaluation(entry, step);
        } else if (event == "summary") {
            readSummary(member(entry, "values"));
            m_summaryStep = step;
        } else if (event == "description") {
            readDescription(entry, details);
        } else if (event == "axis" && m_axes.size() < limits::settingsPerRun) {
            m_axes.emplace_back(textMember(entry, "pattern"), textMember(entry, "axis"));
            m_metricsDeclared = 0;
            applyDeclarations();
        } else if (event == "goal" && m_goals.size() < limits::settingsPerRun) {
            m_goals.emplace_back(textMember(entry, "pattern"), textMember(entry, "better"));
            m_metricsDeclared = 0;
            applyDeclarations();
        } else if (event == "ended") {
            details.outcome = outcomeNamed(textMember(entry, "how"));
            details.outcomeReason = textMember(entry, "reason");
            // Earlier releases wrote `finished` for a trainer that obeyed a stop and then called `finish`.
            if (details.outcome == Outcome::Finished && details.outcomeReason.ends_with(" asked it to stop"))
                details.outcome = Outcome::Stopped;
            details.unfinished = flagMember(entry, "unfinished", false);
            m_parsedRun.onlyEvaluated = flagMember(entry, "only_evaluated", false);
            m_parsedRun.endedAt = step;
            m_endTime = numberMember(entry, "time");
            if (!details.launches.empty())
                updateLaunch(details.launches.back(), Json());
        }
    }

    /// Events with the same start describe one launch.
    void readProvenance(const Json& entry, std::vector<ProvenancePtr>& launches)
    {
        const std::optional<double> started = numberMember(entry, "started");
        const auto same = std::ranges::find(launches, started, &Provenance::started);
        constexpr std::size_t mostLaunches = 1000;
        if (same != launches.end())
            updateLaunch(*same, entry);
        else if (launches.size() < mostLaunches)
            updateLaunch(launches.emplace_back(), entry);
    }

    void updateLaunch(ProvenancePtr& known, const Json& entry) const
    {
        Provenance launch = known ? *known : Provenance{.folder = std::string(folderOf(m_path))};
        launch.update(entry);
        launch.ended = m_endTime;
        if (entry.contains("patch"))
            launch.patchFile = textMember(entry, "patch");
        if (entry.contains("packages"))
            launch.packagesFile = textMember(entry, "packages");
        known = sharedLaunch(std::move(launch), known.get());
    }

    /// Keeps one marker for each command that the trainer took, showing its latest state.
    void readCommand(const CommandRecord& record, std::vector<Marker>& markers)
    {
        if (!record.step || (record.state != CommandState::Delivered && !m_markerByCommand.contains(record.id)))
            return;
        const auto [place, isNew] = m_markerByCommand.try_emplace(record.id, markers.size());
        const std::string by = record.by.empty() ? "" : ", asked for by " + record.by;
        const std::string outcome = record.state == CommandState::Refused ? "; refused: " + record.reason
                                    : record.state == CommandState::Done  ? "; done"
                                                                          : "";
        if (isNew)
            markers.push_back({Marker::Kind::Command, *record.step, {}});
        markers[place->second].text = record.command.text() + by + outcome;
    }

    void applyDeclarations()
    {
        MetricTable& metrics = m_parsedRun.metrics;
        for (; m_metricsDeclared < metrics.size(); ++m_metricsDeclared) {
            const std::string& name = metrics.name(m_metricsDeclared);
            for (const auto& [pattern, axis] : m_axes) {
                if (name != axis && !globMatches(pattern, name))
                    continue;
                m_clocks.assign(m_metricsDeclared, axis);
                if (name != axis)
                    metrics.setAxis(m_metricsDeclared, axis);
            }
            for (const auto& [pattern, better] : m_goals) {
                if (globMatches(pattern, name))
                    metrics.setBetter(m_metricsDeclared, goalInJournal(better));
            }
        }
    }

    std::string m_path;
    bool m_isGuest = folder_layout::guestOf(fileNameOf(m_path)).has_value();
    ParsedRun& m_parsedRun = contents.parsedRun();
    /// Pairs of a pattern and the axis of the metrics that it matches.
    std::vector<std::pair<std::string, std::string>> m_axes;
    /// Pairs of a pattern and the word for which way is better.
    std::vector<std::pair<std::string, std::string>> m_goals;
    TrackerPoints m_points{contents, m_parsedRun, TrackerPoints::Order::AsLogged};
    OwnClocks m_clocks;
    /// For each metric that was logged behind the run's step, where the run was at the latest such point.
    std::unordered_map<MetricTable::Id, double> m_runSteps;
    std::vector<Step> m_firstSteps; ///< The step of each metric's first line.
    TextMap<std::size_t> m_markerByCommand;
    MetricTable::Id m_metricsDeclared = 0;
    bool m_tooNew = false;
    bool m_readStepLine = false;
    Step m_lastStep = 0;
    Step m_summaryStep = 0;
    std::optional<double> m_endTime;
};

std::unique_ptr<Source> openJournal(Candidate& file)
{
    const bool inPlace = folderOf(file.name()) == folder_layout::hiddenFolder ||
                         fileNameOf(file.folder()) == folder_layout::hiddenFolder;
    const std::string_view name = fileNameOf(file.name());
    const bool isJournal = inPlace ? folder_layout::launchOf(name) || folder_layout::guestOf(name)
                                   : !file.isNested() && contains(file.bytes(64), "{") &&
                                         file.text().starts_with(R"({"format": "stepwatch.journal")");
    if (!isJournal)
        return nullptr;
    return followStream(file.path(), [path = file.path()] { return std::make_unique<JournalParser>(path); });
}

bool ownsHiddenFolder(const Storage&, const std::string&, std::string_view subfolder)
{
    return subfolder == folder_layout::hiddenFolder;
}

} // namespace

Format journalFormat()
{
    return {.name = "journal",
            .role = FormatRole::Anchor,
            .authority = Authority::Journal,
            .open = openJournal,
            .chained = true,
            .ownsSubfolder = ownsHiddenFolder};
}

} // namespace stepwatch
