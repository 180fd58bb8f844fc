#include "stepwatch/formats/trackers/wandb_records.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/formats/trackers/tracker_samples.h"
#include "stepwatch/formats/trackers/wandb_blocks.h"
#include "stepwatch/formats/trackers/wandb_media.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

using Numbers = std::vector<std::pair<std::string, double>>;

/// Older releases store a logged dictionary as one item.
void addGroup(Numbers& numbers, const std::string& name, const Json& group)
{
    const bool isNonFinite =
        group.is_string() && isOneOf(group.get_ref<const std::string&>(), {"NaN", "Infinity", "-Infinity"});
    if (group.is_number() || isNonFinite || name.size() > limits::nameBytes) {
        numbers.emplace_back(name, numberEvenIfQuoted(group).value_or(0));
    } else if (group.is_object() && !group.contains("_type")) {
        for (const auto& [key, value] : group.get_ref<const Json::object_t&>())
            addGroup(numbers, name.empty() ? key : fmt::format("{}.{}", name, key), value);
    }
}

/// The numbers among the items of a history or summary record. A group with a `_type` is a histogram or media.
Numbers numbersIn(std::string_view record, Tally& tally)
{
    std::vector<WandbItem> items;
    TextMap<bool> mediaGroups;
    forEachField(record, 1, [&](std::string_view bytes) {
        WandbItem item = WandbItem::read(bytes);
        if (item.key.ends_with("._type"))
            mediaGroups.emplace(item.key.substr(0, item.key.size() - 6), true);
        else if (items.size() <= limits::metricsPerRun + 8)
            items.push_back(std::move(item));
        else if (const auto value = parseDouble(item.json))
            tally.leaveOutValue("their row is past the limit on the number of metrics", item.key, *value);
    });
    Numbers numbers;
    for (WandbItem& item : items) {
        bool isMedia = false;
        for (std::size_t dot = item.key.find('.'); dot < limits::nameBytes && !isMedia;
             dot = item.key.find('.', dot + 1))
            isMedia = mediaGroups.contains(std::string_view(item.key).substr(0, dot));
        if (isMedia)
            continue;
        if (const auto value = parseDouble(item.json))
            numbers.emplace_back(std::move(item.key), *value);
        else if (item.json.starts_with('{') || (item.json.starts_with('"') && item.json.size() < 16))
            addGroup(numbers, item.key, parseJson(item.json).value_or(Json()));
    }
    return numbers;
}

void addFinalValues(ParsedRun& parsedRun, const Numbers& numbers)
{
    for (const auto& [name, value] : numbers) {
        if (!name.starts_with('_'))
            parsedRun.setFinalValue(name, value);
    }
}

} // namespace

struct WandbReader::History {
    Numbers numbers;
    std::optional<Step> step; ///< Shared mode writes none.
    double time = notANumber;

    const double* find(std::string_view name) const
    {
        const auto found = std::ranges::find(numbers, name, &Numbers::value_type::first);
        return found == numbers.end() ? nullptr : &found->second;
    }
};

void addWandbSummary(ParsedRun& parsedRun, const std::string& name, const Json& value)
{
    Numbers numbers;
    addGroup(numbers, name, value);
    addFinalValues(parsedRun, numbers);
}

WandbReader::WandbReader(Contents& contents, std::string path, std::string stepFrom, WandbSteps steps)
    : m_contents(contents), m_parsedRun(contents.parsedRun()), m_path(std::move(path)), m_stepFrom(std::move(stepFrom)),
      m_points(contents, m_parsedRun, TrackerPoints::Order::AsLogged,
               steps.hasChosenKey ? TrackerPoints::Choice::Key : TrackerPoints::Choice::None),
      m_steps(std::move(steps))
{
    offerStep(contents.alternatives, "_step");
    m_steps.isSettled = m_steps.isSettled || isOneOf(m_stepFrom, {"_step", ReadingChoice::byPosition});
    if (m_steps.hasChosenKey && m_steps.metric.empty())
        contents.complain(
            fmt::format("'{}' cannot be the step, since it is not always a whole number", excerpt(m_stepFrom)));
    else if (m_steps.hasChosenKey)
        offerStep(contents.alternatives, m_stepFrom);
}

void WandbReader::read(std::string_view bytes, std::uint64_t offset)
{
    // The first reason to read the file again decides, wherever the bytes were cut.
    if (m_betterSteps)
        return;
    for (auto record = messageIn(bytes); record.next();) {
        switch (record.tag_and_type()) {
        case bytesField(2): {
            const std::string_view row = takeBytes(record);
            readHistory(row,
                        WandbBlockParser::offsetAfter(offset, static_cast<std::size_t>(row.data() - bytes.data())));
            break;
        }
        case bytesField(3):
            readSummary(takeBytes(record));
            break;
        case bytesField(5):
            readConfig(takeBytes(record));
            break;
        case bytesField(6):
            launch.readFiles(takeBytes(record));
            break;
        case bytesField(7):
            readSystemSample(takeBytes(record));
            break;
        case bytesField(12):
            readMetricDefinition(takeBytes(record));
            break;
        case bytesField(17):
            readRun(takeBytes(record));
            break;
        case bytesField(18):
            readExit(takeBytes(record));
            break;
        case bytesField(26):
            launch.readEnvironment(takeBytes(record));
            break;
        default:
            record.skip();
        }
    }
}

void WandbReader::readHistory(std::string_view bytes, std::uint64_t offset)
{
    History row{numbersIn(bytes, m_parsedRun.tally)};
    forEachField(bytes, 2, [&](std::string_view step) { row.step = integerOf(step, 1); });
    double runtime = notANumber;
    std::erase_if(row.numbers, [&](const auto& number) {
        if (number.first == "_step" && !row.step.value_or(0))
            row.step = wholeStep(number.second);
        else if (number.first == "_timestamp" && std::isfinite(number.second))
            row.time = number.second;
        else if (number.first == "_runtime")
            runtime = number.second;
        return isOneOf(number.first, {"_step", "_timestamp", "_runtime"});
    });
    launch.noteRuntime(row.time, runtime);
    if (m_stepFrom == ReadingChoice::byPosition)
        row.step.reset();
    const MetricTable::Id firstNew = m_parsedRun.metrics.size();
    const Step stepBefore = m_lastStep;
    const std::optional<Step> step = stepOf(row);
    if (m_betterSteps)
        return;
    describeStep(row);
    ++m_rows;
    if (m_steps.metric.empty()) {
        m_parsedRun.metrics.setIndexed(!step);
        for (const auto& [name, value] : row.numbers)
            m_parsedRun.metrics.add(name, {step.value_or(m_rows - 1), value, row.time});
    } else {
        if (m_lastStep == stepBefore)
            noticeSharedStep(row);
        else
            ++m_distinctSteps;
        // W&B gives a fork's place as a count of calls, so its first step shows where that is among the run's steps.
        if (m_distinctSteps == 1 && m_lastStep > stepBefore && !m_parsedRun.details().forkedFrom.trackerId.empty())
            m_parsedRun.editDetails().forkedFrom.step = m_lastStep - 1;
        addAtStepMetric(row);
    }
    assignAxes();
    noteStepKeys(row, firstNew);
    m_parsedRun.endedAt = step;
    if (contains(bytes, "_type"))
        addWandbMedia({bytes, m_path, offset, step.value_or(m_rows - 1), row.time}, m_parsedRun.media);
}

void WandbReader::addAtStepMetric(const History& row)
{
    MetricTable& metrics = m_parsedRun.metrics;
    for (const auto& [name, value] : row.numbers) {
        const MetricTable::Id id = metrics.idOf(name);
        const Point point{m_lastStep, value, row.time};
        assignAxes();
        if (m_clocks.add(metrics, id, point, m_rows, [&](std::string_view key) { return row.find(key); }))
            continue;
        // Lightning's validation batches give this key a count of their own, which is no resume.
        if (name != m_steps.metric)
            m_points.add(id, point);
        else if (id == MetricTable::refused || metrics.lastPoint(id).value_or(point).step <= m_lastStep)
            metrics.add(id, point);
        else
            m_parsedRun.tally.leaveOutValue("they are the step itself, at a row where it went back", name, value);
    }
    if (const auto& keys = m_clocks.betterKeys(); keys && !m_betterSteps) {
        m_betterSteps = m_steps;
        m_betterSteps->ownClocks = *keys;
    }
}

/// Metrics with an id from `firstNew` on were first logged in this row.
void WandbReader::noteStepKeys(const History& row, MetricTable::Id firstNew)
{
    if (m_rows > rowsThatShowKeys && firstNew == m_parsedRun.metrics.size())
        return;
    for (const auto& [name, value] : row.numbers)
        noteStepKey(m_contents.alternatives, name, value, m_parsedRun.metrics.idOf(name) >= firstNew);
}

/// A resume may repeat one step. If most steps repeat, a key such as `epoch` is not the step.
void WandbReader::noticeSharedStep(const History& row)
{
    if (m_steps.hasChosenKey || contains(lowerCase(m_steps.metric), "step"))
        return;
    MetricTable& metrics = m_parsedRun.metrics;
    const bool replacesValue = std::ranges::any_of(row.numbers, [&](const auto& number) {
        const MetricTable::Id id = metrics.idOf(number.first);
        const auto last = id == MetricTable::refused || m_clocks.hasCounter(id) ? std::nullopt : metrics.lastPoint(id);
        return last && last->step == m_lastStep && !sameValue(last->value, number.second);
    });
    if (!replacesValue)
        return;
    ++m_sharedSteps;
    if (m_sharedSteps >= 2 && 2 * m_sharedSteps >= m_distinctSteps && row.find(m_steps.metric) != nullptr)
        useCallsAsSteps();
}

std::optional<Step> WandbReader::stepOf(const History& row)
{
    if (!m_stepFrom.empty() && !m_steps.hasChosenKey && m_stepFrom != ReadingChoice::byPosition &&
        row.find(m_stepFrom) != nullptr) {
        m_betterSteps = {m_stepFrom, true, true};
        return row.step;
    }
    // Lightning names its step only if it was the one to call `wandb.init`. Its rows carry it all the same.
    for (const char* const name : {"trainer/global_step", "train/global_step"}) {
        if (m_steps.metric.empty() && m_countsCalls && row.find(name) != nullptr)
            useStepMetric(name);
    }
    if (m_steps.metric.empty())
        return row.step;
    // A row without the key was logged at its latest value.
    if (const double* const value = row.find(m_steps.metric); value != nullptr && wholeStep(*value))
        m_lastStep = clampedStep(*value);
    else if (value != nullptr)
        useCallsAsSteps();
    return m_lastStep;
}

void WandbReader::useCallsAsSteps()
{
    m_betterSteps = {{}, true, m_steps.hasChosenKey};
}

void WandbReader::useStepMetric(const std::string& metric)
{
    if (m_steps.isSettled || metric == m_steps.metric)
        return;
    if (m_rows > 0)
        m_betterSteps = {metric, true};
    m_steps.metric = metric;
}

void WandbReader::describeStep(const History& row)
{
    using Unit = StepMeaning::Unit;
    const bool countedCalls = std::exchange(m_countsCalls, m_countsCalls && row.step.value_or(m_rows) == m_rows);
    if (m_rows > 0 && countedCalls == m_countsCalls)
        return;
    if (!m_steps.metric.empty())
        m_parsedRun.step = {Unit::Step,
                            fmt::format("'{}', {}", m_steps.metric,
                                        m_steps.hasChosenKey ? "as you chose" : "which the trainer logs as its step")};
    else if (m_stepFrom == ReadingChoice::byPosition)
        m_parsedRun.step = {Unit::Position, "the row's position, as you chose"};
    else if (!row.step)
        m_parsedRun.step = {Unit::Position, "the row's position, since W&B's shared mode writes no step"};
    else if (m_countsCalls)
        m_parsedRun.step = {Unit::LogCall, "W&B's '_step', which counts calls to log unless a step was given"};
    else
        m_parsedRun.step = {Unit::Step, "W&B's '_step', as it was given to log"};
}

void WandbReader::readMetricDefinition(std::string_view bytes)
{
    const std::string_view glob = bytesOf(bytes, 2);
    Definition definition{asUtf8(glob.empty() ? bytesOf(bytes, 1) : glob), !glob.empty(), asUtf8(bytesOf(bytes, 4))};
    if (definition.stepMetric == "_step")
        definition.stepMetric.clear();
    // The goal is 1 to minimise and 2 to maximise. Without one, a summary that keeps only one extreme tells.
    const auto goal = integerOf(bytes, 8);
    const bool keepsMin = integerOf(bytesOf(bytes, 7), 1) != 0;
    const bool keepsMax = integerOf(bytesOf(bytes, 7), 2) != 0;
    if (goal != 0 || keepsMin != keepsMax)
        definition.better = (goal != 0 ? goal == 2 : keepsMax) ? Better::Higher : Better::Lower;
    if ((definition.stepMetric.empty() && !definition.better) || m_definitions.size() == limits::settingsPerRun)
        return;
    if (glob == "*" && !definition.stepMetric.empty())
        useStepMetric(definition.stepMetric);
    m_definitions.push_back(std::move(definition));
    for (MetricTable::Id id = 0; id < m_assigned; ++id)
        applyDefinition(m_definitions.back(), id);
}

void WandbReader::applyDefinition(const Definition& definition, MetricTable::Id id)
{
    const std::string& name = m_parsedRun.metrics.name(id);
    const bool isCounter =
        !definition.stepMetric.empty() && definition.stepMetric != m_steps.metric && name != m_steps.metric;
    if (isCounter && name == definition.stepMetric)
        m_clocks.assign(id, name);
    if (!(definition.isGlob ? globMatches(definition.name, name) : definition.name == name))
        return;
    if (definition.better)
        m_parsedRun.metrics.setBetter(id, definition.better);
    if (isCounter && name != definition.stepMetric) {
        m_parsedRun.metrics.setAxis(id, definition.stepMetric);
        m_clocks.assign(id, definition.stepMetric);
    }
}

void WandbReader::assignAxes()
{
    for (; m_assigned < m_parsedRun.metrics.size(); ++m_assigned) {
        for (const Definition& definition : m_definitions)
            applyDefinition(definition, m_assigned);
    }
}

void WandbReader::readSummary(std::string_view bytes)
{
    addFinalValues(m_parsedRun, numbersIn(bytes, m_parsedRun.tally));
    forEachField(bytes, 2, [&](std::string_view item) {
        const std::string key = WandbItem::read(item).key;
        const Numbers& values = m_parsedRun.details().finalValues;
        if (const auto found = std::ranges::find(values, key, &Numbers::value_type::first); found != values.end())
            m_parsedRun.tally.leaveOutValue("the trainer removed them from its summary", key, found->second);
        m_parsedRun.removeFinalValue(key);
    });
}

void WandbReader::readSystemSample(std::string_view bytes)
{
    const std::string_view stamp = bytesOf(bytes, 2);
    const double time = stamp.empty()
                            ? notANumber
                            : static_cast<double>(integerOf(stamp, 1)) + static_cast<double>(integerOf(stamp, 2)) / 1e9;
    forEachField(bytes, 3, [&](std::string_view item) {
        if (const auto value = parseDouble(bytesOf(item, 16)))
            addWandbSample(m_parsedRun, bytesOf(item, 1), *value, time);
    });
}

void WandbReader::readConfig(std::string_view config)
{
    forEachField(config, 1, [&](std::string_view bytes) {
        const WandbItem item = WandbItem::read(bytes);
        if (auto value = parseJson(item.json); value && !item.key.starts_with("_wandb"))
            settings.set(item.key, std::move(*value));
    });
    forEachField(config, 2, [&](std::string_view bytes) { settings.remove(WandbItem::read(bytes).key); });
}

void WandbReader::readRun(std::string_view run)
{
    RunDetails& details = m_parsedRun.editDetails();
    m_parsedRun.editDetails().trackerId = asUtf8(bytesOf(run, 1));
    const std::string_view displayName = bytesOf(run, 8);
    if (!displayName.empty() || details.ownName.empty())
        details.ownName = asUtf8(displayName.empty() ? bytesOf(run, 1) : displayName);
    // Each change to the run is stored as a whole new record of it.
    details.project = asUtf8(bytesOf(run, 3));
    details.group = asUtf8(bytesOf(run, 6));
    details.notes = asUtf8(bytesOf(run, 9));
    details.tags.clear();
    forEachField(run, 10, [&](std::string_view tag) { details.tags.push_back(asUtf8(tag)); });
    readConfig(bytesOf(run, 4));
    if (const std::string_view branch = bytesOf(run, 23); !branch.empty()) {
        auto message = messageIn(branch);
        const auto step = wholeStep(message.next(2, protozero::pbf_wire_type::fixed64) ? message.get_double() : 0);
        // A run that was rewound names itself.
        if (const std::string parent = asUtf8(bytesOf(branch, 1)); step && parent != details.trackerId && m_rows == 0)
            details.forkedFrom = {parent, *step};
    }
    launch.readRun(run);
}

void WandbReader::readExit(std::string_view exit)
{
    const auto status = static_cast<std::int32_t>(integerOf(exit, 1));
    RunDetails& details = m_parsedRun.editDetails();
    // 255 is what W&B stores after Ctrl-C.
    details.outcome = status == 0 ? Outcome::Finished : status == 255 ? Outcome::Stopped : Outcome::Crashed;
    details.outcomeReason = status == 0 ? "" : fmt::format("exit status {}", status);
    launch.readExit(exit);
}

} // namespace stepwatch
