#include "tests/formats/followed_file.h"

#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/series/state_archive.h"

#include <QStringList>

#include <random>
#include <set>
#include <sstream>

namespace stepwatch::testing {
namespace {

std::string pointText(const Point& point)
{
    std::string text = std::to_string(point.step) + ":";
    appendPythonNumber(text, point.value);
    return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
}

std::string seriesText(const Series& series)
{
    std::vector<std::string> points;
    for (std::size_t i = 0; i < series.size(); ++i)
        points.push_back(pointText(series.at(i)));
    return joined(points, " ");
}

std::set<std::string> everyPoint(Contents& contents)
{
    std::set<std::string> points;
    for (ParsedRun& parsedRun : contents.parsedRuns) {
        for (const MetricPtr& metric : contents.readingOf(parsedRun).metrics) {
            std::vector<Series> branches = metric->abandoned;
            branches.push_back(metric->points);
            branches.insert(branches.end(), metric->superseded.begin(), metric->superseded.end());
            for (const Series& branch : branches) {
                for (std::size_t i = 0; i < branch.size(); ++i)
                    points.insert(metric->name + " " + pointText(branch.at(i)));
            }
        }
    }
    return points;
}

QString settled(FollowedFile& file)
{
    file.read();
    const QString points = file.read(2 * settleSeconds);
    return file.format().isEmpty() ? points : points + " and " + file.ledger();
}

QString readInRandomPieces(const std::string& name, std::string_view bytes, unsigned seed,
                           const std::shared_ptr<const LinePatterns>& patterns)
{
    std::mt19937 random(seed);
    FollowedFile file(name, bytes, patterns);
    file.rewrite({});
    for (std::size_t at = 0, length = 0; at < bytes.size(); at += length) {
        length = 1 + random() % (1 + bytes.size() / 3);
        file.append(bytes.substr(at, length));
        file.read();
    }
    return settled(file);
}

} // namespace

QString describePoints(Contents& contents)
{
    std::vector<std::string> runs;
    for (ParsedRun& parsedRun : contents.parsedRuns) {
        std::vector<std::string> metrics;
        for (const MetricPtr& metric : contents.readingOf(parsedRun).metrics) {
            std::string& text = metrics.emplace_back(metric->name + " " + seriesText(metric->points));
            for (const Series& branch : metric->abandoned)
                text += " (" + seriesText(branch) + ")";
        }
        runs.push_back(joined(metrics, "; "));
    }
    return QString::fromStdString(joined(runs, " | "));
}

FollowedFile::FollowedFile(std::string name, std::string_view bytes, std::shared_ptr<const LinePatterns> patterns,
                           ReadingChoice choice)
    : m_name(std::move(name)), m_patterns(std::move(patterns)), m_choice(std::move(choice))
{
    if (m_name.starts_with("metrics/"))
        folder.write("meta.yaml", "status: 1\nrun_id: a\n");
    folder.write(m_name, bytes);
    Candidate candidate(Storage::local(), folder.path(), m_name, false, m_patterns, m_choice);
    m_recognised = recognise(candidate);
}

QString FollowedFile::format() const
{
    return m_recognised.source ? QString::fromStdString(std::string(m_recognised.format->name)) : QString();
}

void FollowedFile::rewrite(std::string_view bytes) const
{
    // By rename, since two writes in place within one tick of the file system's clock may look like one.
    if (const auto written = writeFileAtomically(folder.path(m_name), bytes, Durability::Cached); !written)
        qFatal("%s", written.error().message.c_str());
}

QString FollowedFile::read(double seconds)
{
    if (!m_recognised.source)
        return "not recognised";
    m_now += seconds;
    catchUp();
    return describePoints(contents());
}

void FollowedFile::catchUp()
{
    std::vector<FolderEntry> files = Storage::local().list(folder.path()).value();
    m_recognised.source->takeFiles(files, true);
    while (m_recognised.source->read({.storage = Storage::local(), .now = m_now, .mayBeKept = true}).more) {
    }
}

void FollowedFile::reopen(std::string_view whole)
{
    m_columns = m_columns ? m_columns : ColumnFile::temporary();
    for (ParsedRun& parsedRun : contents().parsedRuns) {
        parsedRun.metrics.moveTo(*m_columns, true);
        parsedRun.samples.moveTo(*m_columns, true);
    }
    std::stringstream state;
    if (StateArchive saving(static_cast<std::ostream&>(state)); !m_recognised.source->save(saving))
        return;
    const std::string present = folder.read(m_name);
    rewrite(whole);
    Candidate candidate(Storage::local(), folder.path(), m_name, false, m_patterns, m_choice);
    m_recognised = recognise(candidate);
    rewrite(present);
    StateArchive loading(state, m_columns->mapping());
    m_recognised.source->restore(loading);
}

QString FollowedFile::problems()
{
    QStringList lines;
    for (const Problem& problem : contents().allProblems())
        lines << QString::fromStdString(problem.message);
    if (const std::optional<Error>& readError = m_recognised.source->readError())
        lines << QString::fromStdString(readError->message);
    return lines.join('\n');
}

QString FollowedFile::ledger()
{
    Ledger all;
    for (ParsedRun& parsedRun : contents().parsedRuns) {
        const SourceReading reading = contents().readingOf(parsedRun);
        all.add(reading.tally);
        all.finalValues += reading.finalValues.size();
        all.numbers += Ledger{reading.tally}.unusedCount() + reading.tally.repeated + reading.finalValues.size();
        for (const MetricPtr& metric : reading.metrics) {
            all.numbers += metric->numbers;
            all.repeated += metric->repeated;
            all.onCurves += metric->points.size();
            for (const Series& branch : metric->abandoned)
                all.abandoned += branch.size();
            for (const Series& part : metric->superseded)
                all.superseded += part.size();
        }
    }
    QStringList places;
    for (const auto& [count, place] : {std::pair{all.onCurves, "on curves"},
                                       {all.abandoned, "abandoned"},
                                       {all.superseded, "superseded"},
                                       {all.repeated, "repeated"},
                                       {all.finalValues, "final"},
                                       {all.unusedCount(), "unused"}}) {
        if (count > 0)
            places << QString("%1 %2").arg(count).arg(place);
    }
    return QString("%1 numbers: %2%3").arg(all.numbers).arg(places.join(", "), all.balances() ? "" : "; UNBALANCED");
}

QString cuttingFault(const std::string& name, std::string_view bytes, bool pointsAreFinal,
                     const std::shared_ptr<const LinePatterns>& patterns)
{
    FollowedFile whole(name, bytes, patterns);
    const QString expected = settled(whole);
    if (whole.format().isEmpty() || expected.contains("UNBALANCED"))
        return expected;
    const std::set<std::string> truePoints = everyPoint(whole.contents());

    FollowedFile trickled(name, bytes, patterns);
    trickled.rewrite({});
    for (std::size_t cut = 0; cut < bytes.size(); ++cut) {
        FollowedFile file(name, bytes, patterns);
        file.rewrite(bytes.substr(0, cut));
        file.read();
        for (const std::string& point : everyPoint(file.contents())) {
            if (pointsAreFinal && !truePoints.contains(point))
                return QString("cut at byte %1, it yields the wrong point %2").arg(cut).arg(point.c_str());
        }
        file.append(bytes.substr(cut));
        if (const QString points = settled(file); points != expected)
            return QString("read on from byte %1, it yields %2").arg(cut).arg(points);
        trickled.append(bytes.substr(cut, 1));
        trickled.read();
        if (cut % 5 == 0)
            trickled.reopen(bytes);
    }
    for (unsigned seed = 1; seed <= 8; ++seed) {
        if (const QString points = readInRandomPieces(name, bytes, seed, patterns); points != expected)
            return QString("read in the pieces of seed %1, it yields %2").arg(seed).arg(points);
    }
    const QString points = settled(trickled);
    return points == expected ? QString() : "read byte by byte, it yields " + points;
}

} // namespace stepwatch::testing
