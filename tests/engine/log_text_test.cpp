#include "stepwatch/engine/logs/log_text.h"
#include "stepwatch/engine/logs/run_logs.h"
#include "stepwatch/runs/library.h"
#include "tests/formats/tracker_files.h"
#include "tests/runs/viewing.h"
#include "tests/support/files.h"
#include "tests/support/gzip.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

QString pageText(LogText& log, std::uint64_t offset)
{
    const LogText::Page page = log.pageAround(offset).value();
    QStringList lines;
    for (const LogText::Line& line : page.lines)
        lines << (page.focus == lines.size() ? ">" : "") + QString::fromStdString(line.text);
    return lines.join('|');
}

} // namespace

class LogTextTest : public QObject {
    Q_OBJECT

private slots:

    void showsLinesAsATerminalLeftThem()
    {
        const ScratchFolder folder;
        folder.write("a.log", "\x1b[31mred\x1b[0m\r\n\n10%\r50%\r100%\r   \n\tcaf\xe9\nno end");
        LogText log(Location::named(folder.path("a.log")), nullptr);
        QCOMPARE(pageText(log, LogText::end), "red||100%|    café|no end");
        QCOMPARE(pageText(log, 20), "red||>50%|100%|    café|no end");
    }

    void readsUtf16()
    {
        const ScratchFolder folder;
        folder.write("a.log", std::string("\xFF\xFEo\0n\0\r\0\n\0T\0\n\0", 14));
        LogText log(Location::named(folder.path("a.log")), nullptr);
        QCOMPARE(pageText(log, log.find("t", 0, false).value().value_or(0)), "on|>T");
    }

    void findsAStepOnEitherBranchOfALongLog()
    {
        const ScratchFolder folder;
        folder.write("a.log.1.gz", gzipped(consoleLog(1, 9000, 1)));
        folder.write("a.log", consoleLog(5000, 12000, 2) + "Traceback\n");
        LogText log(Location::named(folder.path("a.log")), nullptr);
        const auto lineOf = [&](Step step, bool wantsFirstVisit) {
            const LogText::Page page =
                log.pageAround(log.find(step, wantsFirstVisit).value().value_or(std::pair(0, 0)).second).value();
            return QString::fromStdString(page.lines.at(page.focus.value_or(0)).text);
        };
        QCOMPARE(lineOf(6000, true), "step: 6000 | loss: 1");
        QCOMPARE(lineOf(6000, false), "step: 6000 | loss: 2");
        QCOMPARE(lineOf(99'999, false), "step: 12000 | loss: 2");
        const LogText::Page last = log.pageAround(LogText::end).value();
        QVERIFY(last.isLast && !last.isFirst && last.lines.front().text.starts_with("step: ") &&
                last.lines.back().text == "Traceback");
    }

    void searchesBothWaysAndWrapsRound()
    {
        const ScratchFolder folder;
        folder.write("a.log", "Error\nfine\nerror\n");
        LogText log(Location::named(folder.path("a.log")), nullptr);
        QCOMPARE(log.find("ERROR", 0, false).value(), 11U);
        QCOMPARE(log.find("ERROR", 11, false).value(), 0U);
        QCOMPARE(log.find("ERROR", LogText::end, true).value(), 11U);
        QCOMPARE(log.find("ERROR", 11, true).value(), 0U);
        QVERIFY(!log.find("warning", 0, false).value() && !log.find(Step{3}, false).value());
    }

    void findsTheOutputThatWasKeptWithTheFirstTasksFirst()
    {
        const ScratchFolder folder;
        folder.write("a/.stepwatch/launch-1.jsonl", "{\"step\": 1, \"metrics\": {\"loss\": 1}}\n");
        folder.write("a/.stepwatch/output/1.log", consoleLog(1, 9, 1));
        folder.write("a/.stepwatch/output/1-rank1.log", "Killed\n");
        const RunPtr run = loadRuns(std::vector{folder.path()}).runs.at(0);
        QCOMPARE(run->metrics.size(), 1U);
        QVERIFY(findLogs(Storage::local(), *run) == (std::vector{folder.path("a/.stepwatch/output/1.log"),
                                                                 folder.path("a/.stepwatch/output/1-rank1.log")}));
    }

    void findsTheLogsOfEachRun()
    {
        const ScratchFolder folder;
        const auto printed = [](const std::string& text) { return proto::bytes(13, proto::bytes(3, text)); };
        for (const char* const name : {"jobs/slurm-1", "jobs/slurm-2"}) {
            folder.write(name + std::string(".out"), consoleLog(1, 9, name[11] - '0'));
            folder.write(name + std::string(".err"), "Killed\n");
        }
        folder.write("w/run-a.wandb",
                     wandb::file({wandb::history(1, wandb::item({"loss"}, "1")), printed("one"), printed(" line\n")}));
        QStringList found;
        for (const RunPtr& run : loadRuns(std::vector{folder.path()}).runs)
            found << QString::fromStdString(joined(findLogs(Storage::local(), *run), " "))
                         .remove(QString::fromStdString(folder.path()));
        QCOMPARE(found, QStringList({"/jobs/slurm-1.out /jobs/slurm-1.err", "/jobs/slurm-2.out /jobs/slurm-2.err",
                                     "/w/run-a.wandb"}));
        LogText log(Location::named(folder.path("w/run-a.wandb")), nullptr);
        QCOMPARE(pageText(log, LogText::end), "one line");
    }
};

STEPWATCH_TEST(LogTextTest)
#include "log_text_test.moc"
