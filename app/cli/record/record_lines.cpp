#include "app/cli/record/record_lines.h"

#include "app/cli/record/json_numbers.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/record/save_folder_writer.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

/// The key that a reader of a JSON Lines file would take for the step; null if there is none.
const std::string* stepKeyOf(const Json& object)
{
    const std::string* best = nullptr;
    int preference = std::numeric_limits<int>::max();
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        if (key == "step")
            return &key;
        const ColumnMeaning meaning = meaningOfColumn(key);
        if (meaning.role == ColumnMeaning::Role::Step && !meaning.isToolsOwn && meaning.preference < preference) {
            best = &key;
            preference = meaning.preference;
        }
    }
    return best;
}

} // namespace

void RecordLines::feed(std::size_t stream, std::string_view bytes)
{
    Stream& from = m_streams.at(stream);
    while (!bytes.empty()) {
        // A progress bar ends its lines with a carriage return alone.
        const auto end = std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; });
        const auto length = static_cast<std::size_t>(end - bytes.begin());
        from.tooLong = from.tooLong || from.unfinished.size() + length > limits::recordBytes;
        try {
            if (!from.tooLong && !from.torn)
                from.unfinished.append(bytes.substr(0, length));
            if (end != bytes.end())
                endLine(from);
        } catch (const std::bad_alloc&) {
            from.unfinished = std::string();
            from.torn = end == bytes.end();
            if (!from.torn)
                m_recorder.noteDropped(1);
        }
        if (end == bytes.end())
            return;
        from.lineNumber += *end == '\n' ? 1 : 0;
        bytes.remove_prefix(length + 1);
    }
}

void RecordLines::skip(std::size_t stream, std::int64_t lineEnds)
{
    Stream& from = m_streams.at(stream);
    from.unfinished.clear();
    from.torn = true;
    from.lineNumber += static_cast<std::size_t>(lineEnds);
    m_recorder.noteDropped(lineEnds);
}

void RecordLines::close()
{
    for (Stream& stream : m_streams) {
        if (!stream.torn)
            endLine(stream);
    }
    if (m_unusable > 0)
        printWarning(fmt::format("{} not recorded; the first was {}", counted(m_unusable, "line"), m_firstUnusable));
}

void RecordLines::endLine(Stream& stream)
{
    const std::string line = std::exchange(stream.unfinished, {});
    const bool wasTorn = std::exchange(stream.torn, false);
    if (stream.tooLong) {
        stream.tooLong = false;
        return refuse(stream, fmt::format("longer than {} MiB", limits::recordBytes / limits::mebibyte), true);
    }
    if (wasTorn)
        return m_recorder.noteDropped(1);
    const std::string_view text = trimmed(line);
    if (text.empty() || (m_patterns && !text.starts_with(R"({"stepwatch")") && readTaughtLine(line)))
        return;
    if (!text.starts_with('{')) {
        if (!readConsoleLine(stream, line))
            refuse(stream, "no step and values in '" + excerpt(text) + "'", false);
        return;
    }
    const Result<Json> object = parseJson(text);
    const Result<void> used = object.and_then([&](const Json& parsed) { return readObject(parsed); });
    // A printed Python dictionary opens with a brace too, and is no mistake; a broken JSON line is.
    const bool meantAsJson = object || trimmed(text.substr(1)).starts_with('"');
    if (!used && (meantAsJson || !readConsoleLine(stream, line)))
        refuse(stream, used.error().message, meantAsJson);
}

void RecordLines::refuse(const Stream& stream, const std::string& cause, bool atOnce)
{
    // On ranks that do not record, every warning would be a duplicate.
    if (electionOf(m_recorder) != RankElection::Answer::Records)
        return;
    constexpr std::size_t mostWarnings = 5;
    const bool warns = atOnce && m_warnings < mostWarnings;
    m_warnings += warns ? 1 : 0;
    ++m_unusable;
    if (m_unusable > 1 && !warns)
        return;
    const std::string message =
        fmt::format("line {}{}: {}", stream.lineNumber, &stream == m_streams.data() ? "" : " of standard error", cause);
    if (m_unusable == 1)
        m_firstUnusable = message;
    if (warns)
        printWarning(message);
}

bool RecordLines::readTaughtLine(std::string_view line)
{
    std::string scratch;
    ConsoleLine taught;
    if (!m_patterns->read(withoutConsoleNoise(line, scratch, Bars::Keep), taught) || taught.unreadName == "step")
        return false;
    Metrics metrics;
    for (const PrintedValue& value : taught.values)
        metrics.emplace_back(value.name, value.number);
    if (taught.epoch)
        metrics.emplace_back("epoch", *taught.epoch);
    // Without a step of its own, a line goes by the last one that was given; with none at all, by position.
    m_sawTaughtStep = m_sawTaughtStep || taught.counter;
    m_lastTaughtStep = taught.counter ? taught.counter->count : m_lastTaughtStep + (m_sawTaughtStep ? 0 : 1);
    return metrics.empty() || log(m_lastTaughtStep, metrics).has_value();
}

bool RecordLines::readConsoleLine(Stream& stream, std::string_view line)
{
    const std::optional<ConsoleRecord> record = stream.grammar.read(line);
    if (!record)
        return false;
    if (record->totalSteps && m_printedTotal != record->totalSteps) {
        m_printedTotal = record->totalSteps;
        m_recorder.setTotalSteps(*record->totalSteps);
    }
    return record->values.empty() ||
           log(record->step, Metrics(record->values.begin(), record->values.end())).has_value();
}

Result<void> RecordLines::readObject(const Json& line)
{
    if (line.contains("stepwatch"))
        return m_control.read(line);
    const std::string* const stepKey = stepKeyOf(line);
    if (stepKey == nullptr)
        return failure(R"(it has no "step")");
    return requiredCount(line, *stepKey).and_then([&](Step step) { return log(step, numbersIn(line, stepKey)); });
}

Result<void> RecordLines::log(Step step, const Metrics& metrics)
{
    return m_control.checkNotFinished().map([&] { m_recorder.log(metrics, step); });
}

} // namespace stepwatch::cli
