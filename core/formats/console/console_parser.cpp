#include "stepwatch/formats/console/console_parser.h"

#include "stepwatch/formats/console/line_prefix.h"
#include "stepwatch/formats/console/line_reader.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/formats/tables/yaml.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

using Verdict = ConsoleRows::Verdict;

ConsoleParser::ConsoleParser(Options options) : m_options(std::move(options)), m_rows(contents, m_options.plan)
{
    watchesForHoles = true;
    if (m_options.marks)
        m_options.marks->clear();
}

std::size_t ConsoleParser::consume(std::string_view bytes)
{
    const std::size_t used = LineParser::consume(bytes);
    publish();
    return used;
}

std::size_t ConsoleParser::consumeTail(std::string_view bytes, IdleState idle)
{
    const std::size_t used = LineParser::consumeTail(bytes, idle);
    if (idle.isSettled)
        m_rows.releaseRow();
    publish();
    return used;
}

void ConsoleParser::publish()
{
    if (const std::string settings = m_blocks.takeSettings();
        !settings.empty() && m_settings.size() < limits::yamlBytes) {
        m_settings += settings;
        contents.parsedRun().setConfig(parseYaml(m_settings).value_or(Json()));
    }
    if (m_lastWords.text() != contents.parsedRun().details().lastWords)
        contents.parsedRun().editDetails().lastWords = m_lastWords.text();
    contents.passedOver = m_passedOver.message();
    holdsRecord = m_rows.holdsRow();
    if (m_rows.plan().revised && !successor)
        successor = std::make_unique<ConsoleParser>(
            Options{m_options.patterns, m_options.onlyPatterns, m_rows.plan().forNextReading(), m_options.marks});
}

void ConsoleParser::readLine(std::string_view text)
{
    m_launcher = {};
    const std::string_view sound = afterLostBytes(text);
    if (const std::string_view cut = text.substr(0, text.size() - sound.size()); std::ranges::any_of(cut, isDigit))
        m_passedOver.addLikely(lineNumber(), cut.substr(0, cut.find('\0')));
    text = withoutConsoleNoise(sound, m_scratch, Bars::Keep, &m_launcher);
    if (trimmed(text).empty()) {
        if (!text.empty())
            m_rows.noteBlankedBar();
        return;
    }
    const bool hadClosed = contents.parsedRun().details().outcome.has_value();
    const bool isTaught = (m_options.patterns && readTaught(text)) || m_options.onlyPatterns;
    const bool isInBlock = !isTaught && readBlock(text);
    if (!isTaught && !isInBlock) {
        text = withPlainPunctuation(text, m_scratch);
        readPlain(readBars(text));
    }
    const std::optional<Step> step = m_rows.takeStoredStep();
    if (step || !isInBlock)
        m_lastWords.read(text, step);
    if (!hadClosed && contents.parsedRun().details().outcome.has_value())
        m_lastWords.noteTrainingClosed();
    if (step && m_options.marks && (m_options.marks->empty() || m_options.marks->back().step != *step))
        m_options.marks->push_back({*step, lineOffset()});
    if (m_rows.plan().revised)
        publish();
}

void ConsoleParser::parse(std::string_view text, ColumnTable& columns)
{
    m_line.clear();
    m_line.isIndented = text.starts_with("  ") || text.starts_with('\t');
    const std::string_view message = withoutLoggerPrefix(text, m_line);
    m_line.isShort = trimmed(message).size() <= 40;
    if (!columns.read(message, m_line))
        readCountersAndValues(message, m_line);
    if (m_launcher.rank && (m_line.counter || !m_launcher.isBareNumber))
        m_line.rank = m_launcher.rank;
}

bool ConsoleParser::readTaught(std::string_view text)
{
    m_line.clear();
    if (!m_options.patterns->read(text, m_line))
        return false;
    const std::optional<ProgressBar> bar = ProgressBar::in(text);
    if (!m_options.onlyPatterns && !bar) {
        parse(text);
        m_options.patterns->read(text, m_line);
    } else if (ConsoleLine prefix; withoutLoggerPrefix(text, prefix).size() < text.size()) {
        m_line.time = prefix.time;
    }
    m_line.isRemark = false;
    if (m_line.unreadName == "step") {
        m_passedOver.addLikely(lineNumber(), text);
        return true;
    }
    if (m_line.counter && m_line.values.empty())
        m_taughtStep = {m_line.counter->form, "step", m_line.counter->count, m_line.counter->total};
    if (!m_line.counter && bar && bar->count)
        m_line.counter = {PrintedCounter::Form::Bar, "progress bar", *bar->count, bar->total};
    m_line.counter = m_line.counter ? m_line.counter : m_taughtStep;
    m_linesMatched += m_line.values.empty() ? 0 : 1;
    if (m_rows.add(m_line, true) == Verdict::PassedOver || !m_line.unreadName.empty())
        m_passedOver.addLikely(lineNumber(), text);
    return true;
}

bool ConsoleParser::readBlock(std::string_view text)
{
    m_line.clear();
    const TrainerBlocks::Reading block = m_blocks.read(text);
    if (!block.isTaken && !m_table.read(text, m_line))
        return readFinalValues(text);
    if (const auto& record = block.record) {
        m_line.time = record->time;
        m_line.counter = {PrintedCounter::Form::Global, "step", record->step, record->totalSteps};
        for (const auto& [name, value] : record->values)
            m_line.values.push_back({name, value});
    }
    if (!m_line.values.empty())
        m_rows.add(m_line, m_line.counter.has_value());
    return true;
}

/// Transformers prints `***** eval metrics *****` above its results, and the boosting libraries repeat their best
/// round. Neither is a new point.
bool ConsoleParser::readFinalValues(std::string_view text)
{
    const Expected expected = std::exchange(m_expected, Expected::Anything);
    if (expected != Expected::Anything) {
        parse(text);
        const bool isInBlock = expected == Expected::FinalBlock && contains(text, " = ");
        if (isInBlock || (expected == Expected::BestRound && m_line.countsRounds)) {
            m_rows.addFinalValues(m_line);
            m_expected = isInBlock ? expected : Expected::Anything;
            return true;
        }
    }
    text = trimmed(text);
    if (text.ends_with(" metrics *****"))
        m_expected = Expected::FinalBlock;
    else if (text.ends_with(':') && contains(text, "est iteration"))
        m_expected = Expected::BestRound;
    return false;
}

/// Returns what follows the bars on the line.
std::string_view ConsoleParser::readBars(std::string_view text)
{
    while (const std::optional<ProgressBar> bar = text.starts_with('{') ? std::nullopt : ProgressBar::in(text)) {
        parse(bar->description);
        readCountersAndValues(bar->postfix, m_line);
        if (m_rows.addBar(*bar, m_line) == Verdict::PassedOver)
            m_passedOver.addLikely(lineNumber(), text);
        text = trimmed(bar->after);
    }
    return text;
}

void ConsoleParser::readPlain(std::string_view text)
{
    if (text.empty())
        return;
    if (text.starts_with("step: ")) {
        text = withoutTornStart(text, m_lastStepLine);
        m_lastStepLine = text.substr(0, 4 * limits::kibibyte);
    }
    parse(text);
    account(m_rows.add(m_line, false), text);
}

void ConsoleParser::account(Verdict verdict, std::string_view text)
{
    if (!m_line.unclear.empty() &&
        (verdict == Verdict::Stored || (m_line.counter && soundsLikeMetric(m_line.unclear)))) {
        m_sawUnclearMetric = m_sawUnclearMetric || soundsLikeMetric(m_line.unclear);
        if (!m_saidCommaIsUnclear) {
            m_saidCommaIsUnclear = true;
            complain("the comma in '" + excerpt(m_line.unclear) +
                     "' may mark decimals or a list; such values are left out");
        }
    } else if (evidence().rows == 0) {
        return;
    } else if (m_line.isRemark) {
        if (const std::string lower = lowerCase(text.substr(0, 200));
            containsAny(lower, {"early stop", "early-stop", "stopping early"}) && !contains(lower, "counter"))
            m_rows.parsedRun().editDetails().stoppedEarlyOnPurpose = true;
    } else if (verdict == Verdict::PassedOver || (!m_line.unreadName.empty() && m_rows.isMetric(m_line.unreadName))) {
        m_passedOver.addLikely(lineNumber(), text);
    } else if (verdict == Verdict::NoData && !m_line.isKerasBar) {
        m_passedOver.addOther(lineNumber(), text, m_line);
    }
}

LineParser::LastLine ConsoleParser::readUnterminatedLine(std::string_view bytes)
{
    std::string scratch;
    const std::string_view text =
        withPlainPunctuation(withoutConsoleNoise(afterLostBytes(bytes), scratch, Bars::Keep), scratch);
    const std::optional<ProgressBar> bar = ProgressBar::in(text);
    // A bar with its closing bracket is complete, and a live bar never gets a line end.
    if (bar && bar->isClosed && bar->after.empty()) {
        readLine(bytes);
        return LastLine::Taken;
    }
    m_line.clear();
    // Half a line may look like a header.
    ColumnTable columns = m_columns;
    if (!m_options.onlyPatterns)
        parse(bar ? bar->after : text, columns);
    const bool isTaught = m_options.patterns && m_options.patterns->read(text, m_line);
    if (const std::optional<bool> isWhole = isTaught ? std::nullopt : m_blocks.looksWhole(text))
        return *isWhole ? LastLine::LooksWhole : LastLine::LooksCut;
    return m_table.isClosedBy(text) ? LastLine::LooksWhole : m_rows.judgeLastLine(m_line, text, isTaught);
}

} // namespace stepwatch
