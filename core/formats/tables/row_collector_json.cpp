// This file has RowCollector's handling of JSON rows, some of which are settings.

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/formats/tables/csv_cells.h"
#include "stepwatch/formats/tables/row_collector.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// A learning rate is as likely a setting as a metric.
bool soundsLogged(std::string_view name)
{
    return soundsMeasured(name) || (soundsLikeMetric(name) && name != "lr" &&
                                    !containsAny(name, {"learning_rate", "max_", "_every", "_interval"}));
}

/// Whether a line of JSON starts as Stepwatch's export starts an abandoned row. The field reader skips booleans.
bool isAbandonedRow(std::string_view object)
{
    if (!object.starts_with(R"({"step": )") && !object.starts_with(R"({"run": )") &&
        !object.starts_with(R"({"config.)"))
        return false;
    const std::size_t mark = object.find(R"(, "abandoned": true)");
    const std::string_view before = object.substr(0, mark == std::string_view::npos ? 0 : object.rfind(':', mark));
    return before.ends_with(R"("step")") || before.ends_with(R"("timestamp")");
}

} // namespace

bool RowCollector::isSettingsRow(std::span<const JsonField> fields)
{
    if (m_numbers.counter || m_numbers.epoch) {
        if (!m_sawAxis && m_sawJsonWithoutAxis && !m_sawMeasureWithoutAxis)
            improveOptions().opensWithSettings = true;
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
    const std::string run = m_row.keys.empty() ? "" : m_row.keys.front().text;
    if (const auto part = m_parts.find(run); part != m_parts.end())
        part->second.parsedRun->editDetails().config = m_settings;
}

std::string RowCollector::addRow(std::span<const JsonField> fields, std::string_view object)
{
    if (fields.size() > maximumCells) {
        dropRow();
        m_contents.tally.leaveOut("their row has too many columns", fields.front().name,
                                  std::ranges::count(fields, false, &JsonField::isText));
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
            leaveOutText(index, field.text);
        else if (spelled)
            setNumber(index, spelled.withPoint.value_or(spelled.withComma.value_or(0)), field.text);
        else
            setText(index, field.text);
    }
    chooseCounter(!object.empty());
    if (object.empty() || !m_row.fault.empty() || !isSettingsRow(fields)) {
        if (!object.empty())
            JsonFieldReader::forThisThread().countListedNumbers(m_contents.tally);
        std::string remark = storeRow();
        clearRow();
        if (m_options.onObject && !m_contents.parsedRuns.empty())
            m_options.onObject(object, m_contents.parsedRuns.back());
        return remark;
    }
    addSettings(object);
    dropRow();
    return {};
}

} // namespace stepwatch
