#include "stepwatch/formats/tables/row_collector.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/tables/csv_cells.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

bool isSettingsKey(std::string_view key)
{
    return isOneOf(key, {"config", "cfg", "args", "hparams", "hyperparameters", "settings"});
}

/// A learning rate is as likely a setting as a metric.
bool soundsLogged(std::string_view name)
{
    return soundsMeasured(name) || (soundsLikeMetric(name) && name != "lr" &&
                                    !containsAny(name, {"learning_rate", "max_", "_every", "_interval"}));
}

std::string strayTextRemark(std::string_view name, std::string_view text)
{
    return fmt::format("'{}' under '{}' is not a plain number; such values are left out", excerpt(text), excerpt(name));
}

/// Whether a line of JSON starts as Stepwatch's export starts an abandoned row. The field reader skips booleans.
bool isAbandonedRow(std::string_view object)
{
    if (!object.starts_with(R"({"step": )") && !object.starts_with(R"({"run": )"))
        return false;
    const std::size_t mark = object.find(R"(, "abandoned": true)");
    const std::string_view before = object.substr(0, mark == std::string_view::npos ? 0 : object.rfind(':', mark));
    return before.ends_with(R"("step")") || before.ends_with(R"("timestamp")");
}

} // namespace

RowCollector::Column RowCollector::addColumn(std::string_view header)
{
    // A little past the limit on metrics, so that MetricTable is the one to report that limit.
    if (m_headers.size() > limits::metricsPerRun + 64)
        return NameIndex::none;
    ColumnMeaning& meaning = m_meanings.emplace_back(meaningOfColumn(header));
    if (m_options.adjust)
        m_options.adjust(header, meaning);
    m_names.add(meaning.name);
    return m_headers.add(header);
}

void RowCollector::setStep(Column column, double value, std::string_view written)
{
    std::optional<Counter>& counter = m_numbers.counter;
    const bool isOutranked = counter && m_meanings[counter->name].preference < m_meanings[column].preference;
    if (isOutranked || m_meanings[column].isToolsOwn)
        m_numbers.values.emplace_back(column, value);
    if (isOutranked)
        return;
    if (counter && counter->name != column && !m_meanings[counter->name].isToolsOwn)
        m_numbers.values.emplace_back(counter->name, static_cast<double>(counter->count));
    const auto exact = parseInteger(trimmed(written));
    const auto step = exact ? exact : wholeStep(value);
    counter = step ? std::optional(Counter{*step, {}, column}) : std::nullopt;
    if (!step)
        setText(column, written);
}

/// Spreadsheets count days from 1899. A column's first value decides, and must lie between 2000 and 2100.
std::optional<double> RowCollector::asSerialDate(Column column, double value)
{
    const bool looksSo = value > RowRoute::earliestDate && value < 73051 && m_options.timeOrigin == 0;
    if (!m_holdsSerialDates.try_emplace(column, looksSo).first->second || !looksSo)
        return std::nullopt;
    const double local = std::round((value - 25569) * 86400e3) / 1e3;
    return local - localTimeOffset(local - localTimeOffset(local));
}

void RowCollector::setClock(Column column, double value)
{
    const std::string& name = m_meanings[column].name;
    const bool isSure = m_meanings[column].role == ColumnMeaning::Role::Time;
    const auto clock = asUnixSeconds(value);
    const auto date = clock ? std::nullopt : asSerialDate(column, value);
    const bool takesDate = date && (isSure || contains(lowerCase(name), "date"));
    if (date && !m_remarkedOn.contains(column))
        remarkOnce(column,
                   fmt::format("the {} {} looks like a spreadsheet's date, {}, {}", name, value,
                               localTimeText(*date, "%F %R"),
                               takesDate ? "and is read as one"
                                         : "but may be a duration; head the column 'timestamp' if it is a date"));
    if (clock || takesDate) {
        m_numbers.time = clock ? *clock : *date;
    } else if (isSure) {
        m_numbers.time = std::isfinite(value) ? m_options.timeOrigin + value : notANumber;
    } else if (m_options.timeIsElapsed && std::isfinite(value)) {
        m_earlierLaunches += value < m_lastElapsed ? m_lastElapsed : 0;
        m_lastElapsed = value;
        m_numbers.time = m_earlierLaunches + value;
    } else {
        m_numbers.values.emplace_back(column, value);
    }
}

void RowCollector::setSpecial(Column column, double value, std::string_view written)
{
    using enum ColumnMeaning::Role;
    switch (m_meanings[column].role) {
    case Step:
        setStep(column, value, written);
        break;
    case Epoch:
        m_numbers.epoch = value;
        m_numbers.epochName = column;
        break;
    case Time:
    case MaybeTime:
        setClock(column, value);
        break;
    case Run:
        m_row.run = trimmed(written);
        break;
    case TotalSteps:
        m_row.totalSteps = wholeStep(value);
        break;
    default:
        break;
    }
}

void RowCollector::setText(Column column, std::string_view text)
{
    using enum ColumnMeaning::Role;
    text = trimmed(text);
    if (column == NameIndex::none || text.empty())
        return;
    const ColumnMeaning& meaning = m_meanings[column];
    if (meaning.role == Run)
        m_row.run = asUtf8(unescapeFormula(text.substr(0, limits::nameBytes)));
    else if (meaning.role == Time || meaning.role == MaybeTime)
        setTime(column, text);
    else if (meaning.role == Step || meaning.role == Epoch)
        setAxisText(column, text);
    else if (marksAbandonedRows(column))
        m_row.isAbandoned = lowerCase(text) == "true";
    else if (const std::string name = lowerCase(meaning.name); isOneOf(name, {"metric", "tag", "key", "name"}))
        m_row.label = text;
    else if (isOneOf(name, {"split", "phase", "mode", "stage"}))
        m_row.split = text.substr(0, limits::nameBytes);
    else if (meaning.role == Metric)
        noteStrayText(column, text);
}

/// Stepwatch's export puts that column after the step and the time. Elsewhere the word may mean anything.
bool RowCollector::marksAbandonedRows(Column column) const
{
    return m_meanings[column].name == "abandoned" && column > 0 &&
           std::ranges::all_of(std::span(m_meanings).first(column), [](const ColumnMeaning& before) {
               return isOneOf(before.name, {"run", "step", "timestamp"});
           });
}

void RowCollector::storeAbandonedRow(MetricTable& metrics, Step step) const
{
    for (const auto& [column, value] : m_numbers.values)
        metrics.addAbandoned(m_meanings[column].name, {step, value, m_numbers.time});
    if (m_numbers.epoch && m_numbers.epochName)
        metrics.addAbandoned(m_meanings[*m_numbers.epochName].name, {step, *m_numbers.epoch, m_numbers.time});
}

void RowCollector::setAxisText(Column column, std::string_view text)
{
    const std::size_t slash = text.find('/');
    const auto count = parseInteger(trimmed(text.substr(0, slash)));
    if (count && slash != std::string_view::npos && parseInteger(trimmed(text.substr(slash + 1))))
        setSpecial(column, static_cast<double>(*count), text.substr(0, slash));
    else
        m_row.fault = fmt::format("the {} '{}' is not a whole number, so the row is left out", m_meanings[column].name,
                                  excerpt(text));
}

void RowCollector::setTime(Column column, std::string_view text)
{
    // Under `time` there may as well be a duration, such as `0:12:05` or `3 days, 1:00:00`.
    const auto hasYear = [&] { return contains(text, "/") || containsAny(text, {".20", " 20", "-20"}); };
    if (const auto time = parseIsoTime(text))
        m_numbers.time = *time;
    else if (!setYearLastTime(column, text) && std::ranges::any_of(text, isDigit) &&
             (m_meanings[column].role == ColumnMeaning::Role::Time || hasYear()))
        remarkOnce(column,
                   fmt::format("the {} '{}' is not a date like 2026-01-31 14:00:00; such rows are read without a time",
                               m_meanings[column].name, excerpt(text)));
}

bool RowCollector::setYearLastTime(Column column, std::string_view text)
{
    using enum DateOrder;
    const auto time = parseYearLastTime(text, m_options.dateOrder.value_or(DayFirst));
    const auto other = m_options.dateOrder ? time : parseYearLastTime(text, MonthFirst);
    if (time == other)
        m_numbers.time = time.value_or(m_numbers.time);
    else if (!time || !other)
        improveOptions().dateOrder = time ? DayFirst : MonthFirst;
    else
        remarkOnce(column, fmt::format("the {} '{}' may start with the day or the month, and nothing in the file says "
                                       "which; such rows are read without a time",
                                       m_meanings[column].name, excerpt(text)));
    return time || other;
}

void RowCollector::noteStrayText(Column column, std::string_view text)
{
    // A word such as `NA` means "no value". A cell with digits (also full-width ones) or `#DIV/0!` was meant as a
    // number.
    if (m_remarkedOn.contains(column) ||
        !(std::ranges::any_of(text, isDigit) || text.starts_with('#') || contains(text, "\xEF\xBC")))
        return;
    const auto part = m_parts.find(m_row.run);
    if (part != m_parts.end() && part->second.placer.hasStored(column))
        remarkOnce(column, strayTextRemark(m_meanings[column].name, text));
    else if (!m_strayTexts.contains(column))
        m_strayTexts.emplace(column, excerpt(text));
}

void RowCollector::remarkOnce(Column column, std::string remark)
{
    if (m_row.remark.empty() && m_remarkedOn.insert(column).second) {
        m_row.remark = std::move(remark);
        m_row.remarkedOn = column;
    }
}

RowCollector::Part& RowCollector::addPart(const std::string& run, ParsedRun& parsedRun)
{
    return m_parts.emplace(run, Part{&parsedRun, {RowPlacer::Origin::Table, parsedRun, m_options.plan, m_names}})
        .first->second;
}

RowCollector::Part* RowCollector::partOfRow()
{
    if (const auto known = m_parts.find(m_row.run); known != m_parts.end())
        return &known->second;
    if (m_parts.size() == limits::runsPerFile)
        return nullptr;
    Part& part = addPart(m_row.run, m_contents.parsedRuns.emplace_back());
    part.parsedRun->part = m_row.run;
    if (m_settings)
        part.parsedRun->editDetails().config = m_settings;
    if (!m_row.run.empty())
        part.parsedRun->editDetails().ownName = m_row.run;
    return &part;
}

/// Training and validation rows with the same names would replace each other's points.
void RowCollector::checkSplit(Part& part)
{
    part.lastCells.resize(m_meanings.size());
    const Step written = m_numbers.counter ? m_numbers.counter->count : clampedStep(m_numbers.epoch.value_or(0));
    const bool hasStep = m_numbers.counter || m_numbers.epoch;
    for (const auto& [column, value] : m_numbers.values) {
        const LastCell before = std::exchange(part.lastCells[column], {written, part.placer.step(), m_row.split});
        if (hasStep && written == before.written && part.placer.step() == before.placed && !before.split.empty() &&
            before.split != m_row.split && (!m_row.label.empty() || soundsLogged(m_meanings[column].name)))
            improveOptions().splitLeadsNames = true;
    }
}

/// A long table's label and a row's split make names that no header has. Each gets a column of its own.
void RowCollector::renameValues()
{
    const std::string prefix = m_options.splitLeadsNames && !m_row.split.empty() ? m_row.split + "/" : "";
    for (auto& [index, value] : m_numbers.values) {
        const bool isLabelled = !m_row.label.empty() && lowerCase(m_meanings[index].name) == "value";
        if (!isLabelled && (prefix.empty() || m_meanings[index].role != ColumnMeaning::Role::Metric))
            continue;
        const std::string name = prefix + (isLabelled ? m_row.label : m_meanings[index].name);
        const std::string header = "\n" + name;
        index = m_headers.find(header);
        if (index == NameIndex::none && m_headers.size() <= limits::metricsPerRun + 64) {
            m_meanings.push_back({.name = name});
            m_names.add(name);
            index = m_headers.add(header);
        }
    }
    std::erase_if(m_numbers.values, [](const auto& item) { return item.first == NameIndex::none; });
}

std::string RowCollector::storeRow()
{
    if (!m_row.fault.empty() && !m_numbers.counter)
        return m_row.fault;
    if (m_numbers.values.empty() && !m_numbers.epoch)
        return std::move(m_row.remark);
    Part* const part = partOfRow();
    if (part == nullptr)
        return fmt::format("more than {} runs in one file, which is the limit", groupedNumber(limits::runsPerFile));
    if (m_row.isAbandoned && m_numbers.counter) {
        storeAbandonedRow(part->parsedRun->metrics, m_numbers.counter->count);
        return std::move(m_row.remark);
    }
    if (m_row.totalSteps && m_row.totalSteps != part->parsedRun->details().totalSteps)
        part->parsedRun->editDetails().totalSteps = m_row.totalSteps;
    if (!m_row.split.empty() || !m_row.label.empty()) {
        m_numbers.label = splitNamedIn(m_row.split);
        renameValues();
    }
    if (part->placer.add(m_numbers) == RowPlacer::Verdict::StoredAtEarlierStep && !m_numbers.values.empty() &&
        !m_remarkedOnMissingStep) {
        m_remarkedOnMissingStep = true;
        m_row.remark = "this row has no step; such rows are placed at the step of the row before";
    }
    if (part->placer.ranksDiffer() && !m_remarkedOnRanks) {
        m_remarkedOnRanks = true;
        m_row.remark = RankFilter::remark;
    }
    if (!m_row.split.empty() && !m_options.splitLeadsNames)
        checkSplit(*part);
    if (m_options.plan.takeLimitReached())
        m_contents.complain(std::string(StepPlan::limitRemark));
    if (m_options.plan.revised)
        improveOptions().plan = m_options.plan.forNextReading();
    std::erase_if(m_strayTexts, [&](const auto& stray) {
        const bool holdsNumbers = part->placer.hasStored(stray.first);
        if (holdsNumbers)
            remarkOnce(stray.first, "further up, " + strayTextRemark(m_meanings[stray.first].name, stray.second));
        return holdsNumbers;
    });
    const bool isRenamed = !m_row.label.empty() || (m_options.splitLeadsNames && !m_row.split.empty());
    if (part->placer.wasPlain() && m_numbers.counter && !isRenamed && m_row.remark.empty() && m_row.fault.empty())
        m_plain = {part, m_numbers.counter->name, m_numbers.values.size(), !std::isnan(m_numbers.time),
                   m_numbers.epoch.has_value()};
    return std::move(m_row.remark);
}

std::string RowCollector::endRow()
{
    m_plain = {};
    std::string remark = storeRow();
    m_row = {};
    m_numbers.clear();
    return remark;
}

void RowCollector::dropRow()
{
    if (m_row.remarkedOn)
        m_remarkedOn.erase(*m_row.remarkedOn);
    m_plain = {};
    m_row = {};
    m_numbers.clear();
}

bool RowCollector::isSettingsRow(std::span<const JsonField> fields)
{
    if (m_numbers.counter || m_numbers.epoch) {
        if (!m_sawAxis && m_sawJsonWithoutAxis && !m_sawMeasureWithoutAxis)
            improveOptions().opensWithSettings = true;
        m_sawAxis = true;
        return false;
    }
    if (m_options.opensWithSettings && !m_sawAxis)
        return true;
    const auto isSetting = [](const JsonField& field) {
        const std::size_t slash = field.name.find('/');
        return slash != std::string_view::npos && isSettingsKey(field.name.substr(0, slash));
    };
    const auto isMeasure = [&](const JsonField& field) {
        return !isSetting(field) && field.value() && soundsLogged(field.name);
    };
    if (std::ranges::any_of(fields, isSetting) && std::ranges::none_of(fields, isMeasure))
        return true;
    m_sawJsonWithoutAxis = true;
    m_sawMeasureWithoutAxis = m_sawMeasureWithoutAxis || std::ranges::any_of(fields, isMeasure);
    return false;
}

void RowCollector::addSettings(std::string_view object)
{
    auto settings = object.size() <= limits::configBytes ? parseJson(object) : failure("");
    if (!settings)
        return;
    const bool isWrapped =
        settings->size() == 1 && isSettingsKey(settings->begin().key()) && settings->front().is_object();
    m_settings = std::make_shared<const Json>(redactedJson(std::move(isWrapped ? settings->front() : *settings)));
    if (const auto part = m_parts.find(m_row.run); part != m_parts.end())
        part->second.parsedRun->editDetails().config = m_settings;
}

std::string RowCollector::addRow(std::span<const JsonField> fields, std::string_view object)
{
    if (fields.size() > maximumCells) {
        dropRow();
        return tooManyColumns();
    }
    m_row.isAbandoned = isAbandonedRow(object);
    for (const JsonField& field : fields) {
        const Column index = column(field.name);
        if (const auto number = field.isText ? field.value() : field.number) {
            setNumber(index, *number, field.text);
            continue;
        }
        // Under other names, text such as `0,1` is as likely a list of devices.
        const SpelledNumber spelled = soundsLikeMetric(field.name) ? SpelledNumber::read(field.text) : SpelledNumber();
        if (spelled.isAmbiguous())
            remarkOnce(index, strayTextRemark(field.name, field.text));
        else if (spelled)
            setNumber(index, spelled.withPoint.value_or(spelled.withComma.value_or(0)), field.text);
        else
            setText(index, field.text);
    }
    if (object.empty() || !m_row.fault.empty() || !isSettingsRow(fields)) {
        std::string remark = endRow();
        if (m_options.onObject && !m_contents.parsedRuns.empty())
            m_options.onObject(object, m_contents.parsedRuns.back());
        return remark;
    }
    addSettings(object);
    dropRow();
    return {};
}

} // namespace stepwatch
