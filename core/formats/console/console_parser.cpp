#include "stepwatch/formats/console/console_parser.h"

#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/formats/tables/yaml.h"
#include "stepwatch/series/state_archive.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

using Verdict = ConsoleRows::Verdict;

ConsoleParser::ConsoleParser(Options options)
    : m_options(std::move(options)), m_rows(contents, m_options.plan, m_options.choice)
{
    watchesForHoles = true;
    keepsState = true;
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

void ConsoleParser::transfer(StateArchive& archive)
{
    LineParser::transfer(archive);
    archive.requireSame(m_options.onlyPatterns);
    archive(m_reader, m_rows, m_passedOver, m_lastWords, m_runWithLastWords, m_taughtStep, m_lastStepLine, m_settings,
            m_unclearLines, m_rankFailures, holdsRecord);
}

void ConsoleParser::publish()
{
    if (const std::string settings = m_reader.takeSettings();
        !settings.empty() && m_settings.size() < limits::yamlBytes) {
        m_settings += settings;
        contents.parsedRun().setConfig(parseYaml(m_settings).value_or(Json()));
    }
    // How the log ends says nothing about its earlier runs.
    const std::size_t last = contents.parsedRuns.size() - 1;
    if (const std::size_t before = std::exchange(m_runWithLastWords, last); before < last)
        contents.parsedRuns[before].editDetails().lastWords.clear();
    if (m_lastWords.text() != contents.parsedRuns[last].details().lastWords)
        contents.parsedRuns[last].editDetails().lastWords = m_lastWords.text();
    if (m_rankFailures.takeNews())
        contents.parsedRuns[last].editDetails().rankReports = m_rankFailures.reports();
    contents.passedOver = m_passedOver.message();
    holdsRecord = m_rows.holdsRow();
    if (m_rows.plan().revised && !successor) {
        Options next = m_options;
        next.plan = m_rows.plan().forNextReading();
        successor = std::make_unique<ConsoleParser>(std::move(next));
    }
}

void ConsoleParser::readLine(std::string_view text)
{
    if (const std::size_t routed = std::exchange(m_routedLine, 0); routed != 0)
        m_rows.noteUnseenLines(lineNumber() - routed - 1);
    m_launcher = {};
    const std::string_view sound = afterLostBytes(text);
    if (const std::string_view cut = text.substr(0, text.size() - sound.size()); std::ranges::any_of(cut, isDigit)) {
        m_passedOver.addLikely(lineNumber(), cut.substr(0, cut.find('\0')));
        contents.tally.skipLine("they were cut short by lost bytes", lineNumber(), cut.substr(0, cut.find('\0')));
    }
    text = withoutConsoleNoise(sound, m_scratch, Bars::Keep, &m_launcher);
    if (trimmed(text).empty()) {
        if (!text.empty())
            m_rows.noteBlankedBar();
        return;
    }
    const bool hadClosed = m_rows.parsedRun().details().outcome.has_value();
    const bool isTaught = m_options.patterns && readTaught(text);
    if (!isTaught && !m_options.onlyPatterns) {
        text = withPlainPunctuation(text, m_scratch);
        readPlain(readBars(text));
    } else if (!isTaught && std::ranges::any_of(text, isDigit)) {
        contents.tally.skipLine("no pattern matches them", lineNumber(), text);
    }
    const std::optional<Step> step = m_rows.takeStoredStep();
    m_lastWords.read(text, step);
    if (step && m_lastWords.text().empty())
        m_rankFailures.clear();
    else if (!step || text.ends_with("):"))
        m_rankFailures.read(text, m_launcher.rank);
    if (!hadClosed && m_rows.parsedRun().details().outcome.has_value())
        m_lastWords.noteTrainingClosed();
    if (step && m_options.marks && (m_options.marks->empty() || m_options.marks->back().step != *step))
        m_options.marks->push_back({*step, lineOffset()});
    if (m_rows.plan().takeLimitReached())
        complain(StepPlan::limitRemark);
    if (m_rows.plan().revised)
        publish();
}

std::optional<RowRoute> ConsoleParser::routeOf(std::string_view line)
{
    if (m_storedLine != lineNumber() || m_options.patterns || m_options.marks || !m_lastWords.text().empty())
        return std::nullopt;
    std::optional<RowRoute> route = m_reader.routeOf(line, m_rows.metricsForLinesLike(m_line));
    if (route) {
        route->metrics = &m_rows.parsedRun().metrics;
        route->placedAt = m_rows.step();
        m_routedLine = lineNumber();
    }
    return route;
}

void ConsoleParser::parse(std::string_view text)
{
    m_reader.read(text, m_line);
    if (m_launcher.rank && (m_line.counter || !m_launcher.isBareNumber))
        m_line.rank = m_launcher.rank;
}

bool ConsoleParser::readTaught(std::string_view text)
{
    m_line.clear();
    if (!m_options.patterns->read(text, m_line))
        return false;
    const std::optional<ProgressBar> bar = ProgressBar::in(text);
    parse(text);
    if (m_options.onlyPatterns || bar) {
        const double time = m_line.time;
        m_line.clear();
        m_line.time = time;
    }
    m_options.patterns->read(text, m_line);
    m_line.standing = Standing::Certain;
    if (m_line.unreadName == "step") {
        m_passedOver.addLikely(lineNumber(), text);
        contents.tally.leaveOut("their step is not a whole number", text, m_line.values.size());
        return true;
    }
    if (m_line.counter && m_line.values.empty())
        m_taughtStep = {m_line.counter->count, m_line.counter->total};
    if (!m_line.counter && bar && bar->count)
        m_line.counter = {PrintedCounter::Form::Bar, "progress bar", *bar->count, bar->total};
    if (!m_line.counter && m_taughtStep)
        m_line.counter = {PrintedCounter::Form::Global, "step", m_taughtStep->first, m_taughtStep->second};
    m_rows.evidence.taughtRows += m_line.values.empty() ? 0 : 1;
    const Verdict verdict = m_rows.add(m_line);
    count(verdict, text);
    if (verdict == Verdict::PassedOver || !m_line.unreadName.empty())
        m_passedOver.addLikely(lineNumber(), text);
    return true;
}

/// Returns what follows the bars on the line.
std::string_view ConsoleParser::readBars(std::string_view text)
{
    while (const std::optional<ProgressBar> bar = text.starts_with('{') ? std::nullopt : ProgressBar::in(text)) {
        m_barText = bar->description;
        parse(bar->postfix.empty() ? m_barText : m_barText.append(", ").append(bar->postfix));
        const Verdict verdict = m_rows.addBar(*bar, m_line);
        if (!m_line.values.empty())
            count(verdict, text);
        if (verdict == Verdict::PassedOver)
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
        const std::string_view whole = std::exchange(text, withoutTornStart(text, m_lastStepLine));
        if (text.size() < whole.size())
            contents.tally.skipLine("a restart cut them short", lineNumber(),
                                    whole.substr(0, whole.size() - text.size()));
        m_lastStepLine = text.substr(0, 4 * limits::kibibyte);
    }
    parse(text);
    const Verdict verdict = m_rows.add(m_line);
    if (verdict == Verdict::NoData)
        m_rows.noteOtherLine(m_line, text);
    m_storedLine = verdict == Verdict::Stored && !m_rows.holdsRow() ? lineNumber() : 0;
    count(verdict, text);
    warn(verdict, text);
}

/// Counts in the ledger a line whose values were not offered to a run.
void ConsoleParser::count(Verdict verdict, std::string_view text)
{
    Tally& tally = contents.tally;
    if (!m_line.unclear.empty() || (!m_line.unreadName.empty() && verdict != Verdict::NoData))
        tally.leaveOut("they are not numbers that can be read", text);
    if (verdict != Verdict::NoData)
        return;
    const std::size_t numbers = m_line.values.size() + m_line.qualifiers;
    const bool isHeading = m_line.values.empty() && (m_line.counter || m_line.epoch || !m_line.labels.empty());
    if (m_line.standing == Standing::Markup)
        tally.leaveOut("their block was never closed", text, numbers);
    else if (m_line.style == LineStyle::RunningMeans)
        tally.repeated += numbers;
    else if (m_line.standing == Standing::Remark && numbers > 0)
        tally.leaveOut("their line only mentions them, as a remark on the best or a saved model does", text, numbers);
    else if (m_line.standing != Standing::Setting && numbers > 0 && evidence().rows > 0)
        tally.leaveOut("their line names no step and no result", text, numbers);
    else if (!isHeading && std::ranges::any_of(text, isDigit))
        tally.skipLine(numbers > 0 ? "they look like settings" : "they have no name with a number", lineNumber(), text);
}

void ConsoleParser::warn(Verdict verdict, std::string_view text)
{
    if (!m_line.unclear.empty() &&
        (verdict == Verdict::Stored || (m_line.counter && soundsLikeMetric(m_line.unclear)))) {
        m_rows.evidence.unclearMetrics += soundsLikeMetric(m_line.unclear) ? 1 : 0;
        if (m_unclearLines++ == 0)
            complain("the comma in '" + excerpt(m_line.unclear) +
                     "' may mark decimals or a list; such values are left out");
    } else if (evidence().rows == 0 || m_line.standing == Standing::Markup) {
        return;
    } else if (m_line.standing == Standing::Remark) {
        if (const std::string lower = lowerCase(text.substr(0, 200));
            containsAny(lower, {"early stop", "early-stop", "stopping early"}) && !contains(lower, "counter"))
            m_rows.parsedRun().editDetails().stoppedEarlyOnPurpose = true;
    } else if (verdict == Verdict::PassedOver ||
               (!m_line.unreadName.empty() && (m_rows.isMetric(m_line.unreadName) ||
                                               (verdict == Verdict::Stored && soundsMeasured(m_line.unreadName))))) {
        m_passedOver.addLikely(lineNumber(), text);
    } else if (verdict == Verdict::NoData && m_line.style != LineStyle::RunningMeans) {
        m_passedOver.addOther(lineNumber(), text, m_line);
    }
}

LineParser::LastLine ConsoleParser::readUnterminatedLine(std::string_view bytes)
{
    std::string scratch;
    std::string_view text =
        withPlainPunctuation(withoutConsoleNoise(afterLostBytes(bytes), scratch, Bars::Keep), scratch);
    const std::optional<ProgressBar> bar = ProgressBar::in(text);
    // A bar with its closing bracket is complete, and a live bar never gets a line end.
    if (bar && bar->isClosed && bar->after.empty()) {
        readLine(bytes);
        return LastLine::Taken;
    }
    LastLine verdict = LastLine::NoData;
    m_reader.peek(bar ? bar->after : text, m_line, [&] {
        if (m_options.onlyPatterns)
            m_line.clear();
        if (m_options.patterns && m_options.patterns->read(text, m_line))
            m_line.standing = Standing::Certain;
        verdict = m_rows.judgeLastLine(m_line, text);
    });
    return verdict;
}

} // namespace stepwatch
