#include "stepwatch/formats/notebooks/cell_trainings.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/console/console_parser.h"
#include "stepwatch/formats/notebooks/progress_table.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

using LogMarks = std::shared_ptr<std::vector<LogMark>>;

Contents readPrinted(std::string_view text, const CellReading& reading, const LogMarks& marks = {},
                     bool onlyPatterns = false)
{
    ConsoleParser::Options options;
    options.patterns = reading.patterns;
    options.onlyPatterns = onlyPatterns;
    options.marks = marks;
    options.choice = reading.choice;
    std::unique_ptr<StreamParser> parser = std::make_unique<ConsoleParser>(std::move(options));
    while (true) {
        const std::size_t used = parser->consume(text);
        if (!parser->successor)
            parser->consumeTail(text.substr(used), {.isSettled = true, .isLong = true, .isLastRead = true});
        if (!parser->successor)
            return std::move(parser->contents);
        parser = std::exchange(parser->successor, nullptr);
    }
}

/// The offset just after the last line with a value, among the lines from `lastStep` on. What follows that line, such
/// as `Epoch 1/10`, belongs to the next training.
std::size_t endOfValues(std::string_view text, std::size_t lastStep, const CellReading& reading)
{
    std::vector<std::size_t> ends;
    for (std::size_t at = text.find('\n', lastStep); at != std::string_view::npos; at = text.find('\n', at + 1))
        ends.push_back(at + 1);
    const std::size_t points = readPrinted(text, reading).pointCount();
    const auto end = std::ranges::partition_point(
        ends, [&](std::size_t length) { return readPrinted(text.substr(0, length), reading).pointCount() < points; });
    return end == ends.end() ? text.size() : *end;
}

/// Reads what a cell printed, in one piece for each time that its steps start from the beginning.
std::deque<Contents> readEachStart(std::string_view text, const CellReading& reading)
{
    const LogMarks marks = std::make_shared<std::vector<LogMark>>();
    Contents whole = readPrinted(text, reading, marks);
    std::optional<Step> beginning;
    for (const ParsedRun& parsedRun : whole.parsedRuns) {
        for (const Resume& resume : parsedRun.metrics.resumes()) {
            if (marks->size() > 1 && resume.step <= (*marks)[1].step)
                beginning = std::max(beginning, std::optional(resume.step));
        }
    }
    std::deque<Contents> pieces;
    std::size_t start = 0;
    for (std::size_t i = 1; beginning && i < marks->size() && pieces.size() <= limits::runsPerFile; ++i) {
        const LogMark& before = (*marks)[i - 1];
        const LogMark& mark = (*marks)[i];
        if (mark.step >= before.step || mark.step > *beginning || before.offset < start || mark.offset <= before.offset)
            continue;
        const std::size_t length = endOfValues(text.substr(start, mark.offset - start), before.offset - start, reading);
        pieces.push_back(readPrinted(text.substr(start, length), reading));
        start += length;
    }
    pieces.push_back(pieces.empty() ? std::move(whole) : readPrinted(text.substr(start), reading));
    return pieces;
}

/// How surely a curve comes from a training: zero if it may as well come from any other loop.
int trainingEvidence(const MetricHistory& metric)
{
    using enum MetricRole;
    const std::size_t points = metric.points.size();
    const MetricRole role = roleByName(metric.name);
    // A cell that compares a few models prints a few accuracies too, but no counter.
    if (role == Loss || role == Reward)
        return points >= (metric.indexed ? 4 : 2) ? 3 : 0;
    if (role == Error || role == Score)
        return points >= (metric.indexed ? 10 : 3) ? 2 : 0;
    return role == Unknown && !metric.indexed && points >= 8 && !wholeStep(metric.points.at(0).value) ? 1 : 0;
}

/// Whether the text is that of a loop over models or data sets, which prints losses too.
bool onlyEvaluates(std::string_view text)
{
    const std::string start = lowerCase(text.substr(0, 16 * limits::kibibyte));
    return containsAny(start, {"eval", "test"}) && !containsAny(start, {"train", "epoch", "step", "iter", "episode"});
}

MetricPtr mainMetricOf(ParsedRun& parsedRun)
{
    const std::vector<MetricPtr>& metrics = parsedRun.metrics.snapshot();
    const auto best = std::ranges::max_element(metrics, {}, [](const MetricPtr& metric) {
        return std::pair(trainingEvidence(*metric), metric->points.size());
    });
    return best == metrics.end() || (*best)->points.empty() ? nullptr : *best;
}

/// The first of several lines that look like a training's; empty if there are few.
std::string_view unreadTrainingLine(std::string_view text)
{
    std::vector<std::string_view> lines = split(text, '\n');
    std::erase_if(lines, [](std::string_view line) {
        const auto isDecimal = [](char a, char b) { return a == '.' && isDigit(b); };
        return line.size() > 400 || !containsAny(line, {"loss", "Loss"}) || contains(line, ".py") ||
               std::ranges::adjacent_find(line, isDecimal) == line.end();
    });
    return lines.size() >= 8 && !onlyEvaluates(text) ? lines.front() : std::string_view();
}

void appendPoints(ParsedRun& earlier, ParsedRun& later)
{
    MetricTable& metrics = earlier.metrics;
    for (const MetricPtr& metric : later.metrics.snapshot()) {
        const MetricTable::Id id = metrics.idOf(metric->name);
        const std::optional<Point> last = id == MetricTable::refused ? std::nullopt : metrics.lastPoint(id);
        const Step shift = metric->indexed && last ? clampedStep(static_cast<double>(last->step) + 1) : 0;
        metrics.setIndexed(metric->indexed);
        for (std::size_t i = 0; i < metric->points.size(); ++i) {
            Point point = metric->points.at(i);
            point.step = shift == 0 ? point.step : clampedStep(static_cast<double>(shift) + static_cast<double>(i));
            metrics.add(id, point);
        }
        for (const Series& branch : metric->abandoned) {
            for (std::size_t i = 0; i < branch.size(); ++i)
                metrics.addAbandoned(metric->name, branch.at(i));
        }
        for (const Series& part : metric->superseded) {
            for (std::size_t i = 0; i < part.size() && id != MetricTable::refused; ++i)
                metrics.supersede(id, part.at(i));
        }
        earlier.tally.repeated += metric->repeated;
    }
    earlier.tally.add(later.tally);
    for (const auto& [name, value] : later.details().finalValues)
        earlier.setFinalValue(name, value);
}

void appendTraining(ParsedRun& earlier, ParsedRun& later)
{
    earlier.clearFinalValues();
    appendPoints(earlier, later);
    RunDetails& details = earlier.editDetails();
    details.outcome = later.details().outcome;
    details.outcomeReason = later.details().outcomeReason;
    details.lastWords = later.details().lastWords;
    details.totalSteps = later.details().totalSteps;
}

class TrainingCollector {
public:
    explicit TrainingCollector(const CellReading& reading) : m_reading(reading) {}

    void addCell(const SavedCell& cell)
    {
        m_cell = cell.number;
        m_runsOfCell = 0;
        m_latest = nullptr;
        m_onlyTable = nullptr;
        for (const std::string& html : cell.tables)
            addPiece(readProgressTable(html, m_reading.choice), 1);
        m_onlyTable = m_runsOfCell == 1 ? m_latest : nullptr;
        if (std::ranges::any_of(cell.text, isDigit)) {
            m_onlyEvaluates = onlyEvaluates(cell.text);
            const bool isTaught = m_reading.patterns && readPrinted(cell.text, m_reading, {}, true).hasMetrics();
            for (Contents& piece : readEachStart(cell.text, m_reading))
                addPiece(std::move(piece), isTaught ? 1 : m_reading.takesAnyCurve ? 2 : onlyWithEvidence);
        }
        if (m_latest != nullptr && !cell.exception.empty())
            endBy(cell.exception, *m_latest);
        else if (m_latest != nullptr && cell.hasEnded)
            noteReturn(*m_latest);
        if (const std::string_view line = m_latest != nullptr ? "" : unreadTrainingLine(cell.text); !line.empty())
            noteUnread(
                fmt::format("lines such as '{}' gave no curve; a pattern (--pattern) can read them", excerpt(line)));
    }

    Contents contents;

private:
    static constexpr std::size_t onlyWithEvidence = std::numeric_limits<std::size_t>::max();

    struct Training {
        ParsedRun* parsedRun = nullptr;
        MetricPtr main; ///< As the training's latest cell showed it.
    };

    /// A curve with `enoughPoints` is a training whatever its name.
    void addPiece(Contents piece, std::size_t enoughPoints)
    {
        bool hasTraining = false;
        for (ParsedRun& parsedRun : piece.parsedRuns) {
            const MetricPtr main = mainMetricOf(parsedRun);
            const bool isEvident = main && trainingEvidence(*main) > 0 && !(main->indexed && m_onlyEvaluates);
            if (isEvident && m_onlyTable != nullptr && m_onlyTable->step.unit == parsedRun.step.unit &&
                !m_onlyTable->metrics.contains(main->name)) {
                appendPoints(*m_onlyTable, parsedRun);
            } else if (Training* const earlier = main ? continuedBy(*main, parsedRun.step.unit) : nullptr) {
                appendTraining(*earlier->parsedRun, parsedRun);
                earlier->main = main;
                m_latest = earlier->parsedRun;
            } else if (!main || (!isEvident && main->points.size() < enoughPoints)) {
                leaveOut(parsedRun, "they were printed outside any training");
                continue;
            } else if (contents.parsedRuns.size() == limits::runsPerFile) {
                leaveOut(parsedRun, "their runs are past the limit on runs in one file");
                contents.complain(fmt::format("cell {}: more than {} runs in one file, which is the limit", m_cell,
                                              groupedNumber(limits::runsPerFile)));
            } else {
                addRun(std::move(parsedRun), main);
            }
            hasTraining = true;
        }
        contents.tally.add(piece.tally);
        if (!hasTraining)
            return;
        for (const Problem& problem : piece.problems)
            contents.complain(fmt::format("cell {}, {}", m_cell, problem.message));
        if (!piece.passedOver.empty())
            noteUnread(piece.passedOver);
        addMissing(piece.alternatives.steps, contents.alternatives.steps);
        addMissing(piece.alternatives.splits, contents.alternatives.splits);
    }

    void addRun(ParsedRun parsedRun, const MetricPtr& main)
    {
        ++m_runsOfCell;
        if (m_latest != nullptr)
            noteReturn(*m_latest);
        const std::string label = parsedRun.details().ownName.empty() ? "" : " " + parsedRun.details().ownName;
        parsedRun.part =
            fmt::format("cell {}{}{}", m_cell, m_runsOfCell > 1 ? fmt::format(".{}", m_runsOfCell) : "", label);
        if (!parsedRun.details().ownName.empty())
            parsedRun.editDetails().ownName.clear();
        m_latest = &contents.parsedRuns.emplace_back(std::move(parsedRun));
        m_trainings.push_back({m_latest, main});
    }

    Training* continuedBy(const MetricHistory& main, StepMeaning::Unit unit)
    {
        const auto earlier = std::find_if(m_trainings.rbegin(), m_trainings.rend(), [&](const Training& training) {
            return training.main->name == main.name && training.parsedRun->step.unit == unit;
        });
        if (earlier == m_trainings.rend() || main.indexed || earlier->main->indexed)
            return nullptr;
        const Series& before = earlier->main->points;
        const auto stepOf = [](const Series& series, std::size_t i) { return static_cast<double>(series.step(i)); };
        const Series& spaced = main.points.size() > 1 ? main.points : before;
        const double interval = spaced.size() > 1 ? stepOf(spaced, 1) - stepOf(spaced, 0) : 1;
        const double first = stepOf(main.points, 0);
        // A lone point may as well be an evaluation, unless it is the very next one.
        const bool goesOn = main.points.size() == 1 ? first == stepOf(before, before.size() - 1) + interval
                                                    : first >= 2 * interval && first > stepOf(before, 0);
        return goesOn ? &*earlier : nullptr;
    }

    void leaveOut(ParsedRun& parsedRun, std::string_view reason)
    {
        for (const MetricPtr& metric : parsedRun.metrics.snapshot())
            contents.tally.leaveOut(reason, fmt::format("{} in cell {}", excerpt(metric->name), m_cell),
                                    metric->numbers);
        for (const auto& [name, value] : parsedRun.details().finalValues)
            contents.tally.leaveOutValue(reason, name, value);
        contents.tally.add(parsedRun.tally);
    }

    /// A training that was run as a command prints its traceback, and its cell ends without an exception.
    static void noteReturn(ParsedRun& parsedRun)
    {
        if (!parsedRun.details().outcome && parsedRun.details().lastWords.empty())
            parsedRun.editDetails().outcome = Outcome::Finished;
    }

    /// An exception after the last planned step comes from whatever the cell did next, such as plotting.
    static void endBy(const std::string& exception, ParsedRun& parsedRun)
    {
        const std::optional<Step> total = parsedRun.details().totalSteps;
        const MetricPtr main = mainMetricOf(parsedRun);
        if (parsedRun.details().outcome || (total && main && main->points.step(main->points.size() - 1) >= *total))
            return;
        RunDetails& details = parsedRun.editDetails();
        details.outcome = exception.starts_with("KeyboardInterrupt") ? Outcome::Stopped : Outcome::Crashed;
        details.outcomeReason = excerpt(exception);
    }

    void noteUnread(std::string_view notice)
    {
        if (contents.passedOver.empty())
            contents.passedOver = fmt::format("cell {}: {}", m_cell, notice);
    }

    static void addMissing(std::span<const std::string> names, std::vector<std::string>& all)
    {
        constexpr std::size_t mostNames = 256;
        for (const std::string& name : names) {
            if (all.size() < mostNames && std::ranges::find(all, name) == all.end())
                all.push_back(name);
        }
    }

    const CellReading& m_reading;
    std::vector<Training> m_trainings;
    ParsedRun* m_latest = nullptr;    ///< The run that the present cell last added to.
    ParsedRun* m_onlyTable = nullptr; ///< The run of the cell's progress table, which what the cell printed joins.
    bool m_onlyEvaluates = false;
    std::size_t m_cell = 0;
    std::size_t m_runsOfCell = 0;
};

} // namespace

Contents trainingsIn(std::span<const SavedCell> cells, const CellReading& reading)
{
    TrainingCollector collector(reading);
    for (const SavedCell& cell : cells)
        collector.addCell(cell);
    return std::move(collector.contents);
}

} // namespace stepwatch
