#include "stepwatch/workspace/workspace.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

#include <QRegularExpression>

#include <cmath>

using namespace stepwatch;
using namespace stepwatch::testing;

class TableCommandTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase();
    void takesRanksOptions();
    void countsAWorkspacesArchivedRuns();
    void saysWhatIsWrong_data();
    void saysWhatIsWrong();
    void latexCompilesToTheUsersText_data();
    void latexCompilesToTheUsersText();
    void latexCompilesWithAnyCharacter();

private:
    CommandResult table(const std::string& folder, std::vector<std::string> words) const;
    void writeLabelledRuns(const std::string& folder, const std::vector<std::string>& labels) const;
    QString typeset(const std::string& preamble, const std::string& body) const;

    ScratchFolder m_folder;
};

CommandResult TableCommandTest::table(const std::string& folder, std::vector<std::string> words) const
{
    words.insert(words.begin(), {"table", m_folder.path(folder)});
    return runCommand(STEPWATCH_BIN_DIR "/stepwatch", words);
}

/// Two seeds for each label, with rising losses, and one run that is left out.
void TableCommandTest::writeLabelledRuns(const std::string& folder, const std::vector<std::string>& labels) const
{
    std::vector<Subject> subjects;
    for (std::size_t index = 0; index < 2 * labels.size(); ++index) {
        const double loss = std::floor(static_cast<double>(index) / 2) - 1.5 + 0.1 * static_cast<double>(index % 2);
        MadeRun run(fmt::format("run-{}", index), {{"label", labels[index / 2]}, {"seed", index % 2}});
        run.add("loss", 1, 3, constant(loss)).add("50%_err", 1, 3, constant(1e-5 * (loss + 3)));
        subjects.push_back(Subject::of(run.snapshot()));
    }
    subjects.push_back(Subject::of(
        MadeRun("left\n\\out", {{"label", labels.front()}, {"seed", 2}}).add("other", 1, 3, constant(1)).snapshot()));
    writeRuns(m_folder, folder, subjects);
}

/// The text of the PDF without any white space, or else what pdflatex said.
QString TableCommandTest::typeset(const std::string& preamble, const std::string& body) const
{
    m_folder.write("paper.tex", "\\documentclass{article}" + preamble + "\\pdfpagewidth=200in\\pagestyle{empty}" +
                                    "\\begin{document}\n" + body + "\\end{document}\n");
    const CommandResult compiled =
        runCommand("env", {"-C", m_folder.path(), "TEXMFVAR=" + m_folder.path("fonts"), "pdflatex", "-no-shell-escape",
                           "-interaction=nonstopmode", "-halt-on-error", "paper.tex"});
    if (compiled.status != 0)
        return QString::fromStdString("pdflatex failed: " + compiled.errors + compiled.output);
    return QString::fromStdString(runCommand("pdftotext", {"-raw", m_folder.path("paper.pdf"), "-"}).output)
        .normalized(QString::NormalizationForm_C)
        .remove(QRegularExpression("\\s"));
}

void TableCommandTest::initTestCase()
{
    writeRuns(m_folder, "sweep", plantedSweep(1));
}

void TableCommandTest::takesRanksOptions()
{
    std::vector<std::string> words{"-m", "loss", "--at", "100", "--last", "20", "--max", "--group-by", "lr,width"};
    words.emplace_back("--json");
    const Json rows = Json::parse(table("sweep", words).output).at("rows");
    words.insert(words.begin(), {"rank", m_folder.path("sweep")});
    const Json groups = Json::parse(runCommand(STEPWATCH_BIN_DIR "/stepwatch", words).output).at("groups");
    QCOMPARE(rows.size(), 12U);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const Json& cell = rows[row].at("values").at("loss");
        QVERIFY(rows[row].at("keys") == groups.at(row).at("keys") && cell.at("mean") == groups[row].at("mean") &&
                cell.at("std") == groups[row].at("std"));
    }
}

void TableCommandTest::countsAWorkspacesArchivedRuns()
{
    const Json listed =
        Json::parse(runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"ls", m_folder.path("sweep"), "--json"}).output);
    const Notebook notes{{listed.at("runs").at(0).at("path").get<std::string>(), {.archived = true}}};
    const Workspace workspace{
        .roots = {m_folder.path("sweep")}, .runs = {}, .view = {}, .notes = undatedRecords(notes)};
    QVERIFY(saveWorkspace(workspace, m_folder.path("w.stepwatch.json")));
    QVERIFY(contains(table("w.stepwatch.json", {"--format", "latex"}).output, "% 1 archived run is left out"));
    QVERIFY(!contains(table("sweep", {"--format", "latex"}).output, "archived"));
}

void TableCommandTest::saysWhatIsWrong_data()
{
    QTest::addColumn<QString>("words");
    QTest::addColumn<int>("status");
    QTest::addColumn<QString>("cause");
    QTest::newRow("an unknown metric") << "-m loss los" << 1 << "did you mean 'loss'?";
    QTest::newRow("an unknown key") << "--group-by widht" << 1 << "did you mean 'width'?";
    QTest::newRow("an unknown format") << "--format xlsx" << 2 << "markdown";
    QTest::newRow("two forms") << "--format csv --json" << 2 << "excludes";
    QTest::newRow("a budget that none reached") << "--at 1k" << 1 << "run-0, as it reached only 200";
}

void TableCommandTest::saysWhatIsWrong()
{
    QFETCH(QString, words);
    QFETCH(QString, cause);
    const CommandResult result = table("sweep", transformed(words.split(' '), &QString::toStdString));
    QTEST(result.status, "status");
    QVERIFY2(contains(result.errors, cause.toStdString()) && result.output.empty(), result.errors.c_str());
}

void TableCommandTest::latexCompilesToTheUsersText_data()
{
    QTest::addColumn<QString>("preamble");
    QTest::addColumn<QString>("underscore");
    // The default encoding draws an underscore as a rule, which is no text.
    QTest::newRow("no package") << ""
                                << "";
    QTest::newRow("the T1 encoding") << "\\usepackage[T1]{fontenc}"
                                     << "_";
}

void TableCommandTest::latexCompilesToTheUsersText()
{
    QFETCH(QString, preamble);
    QFETCH(QString, underscore);
    const std::vector<std::string> labels{"[1cm]a",         "*b",         " [c",        "#$%&{}",
                                          "\\input{x}\\\\", "<<a|b>>",    "--lr---",    "a,,b!`?`''",
                                          "\"quote\"",      "one\n\ntwo", "Müller-café"};
    std::vector<std::string> all = labels;
    all.emplace_back("β中");
    if (!m_folder.has("odd"))
        writeLabelledRuns("odd", all);
    const CommandResult written = table("odd", {"-m", "loss", "50%_err", "--group-by", "label", "--format", "latex"});
    QVERIFY2(contains(written.errors, "Left out of loss, 50%_err: left \\out"), written.errors.c_str());
    const QString text = typeset(preamble.toStdString(), written.output);
    QVERIFY2(text.startsWith("labelnloss↓50%" + underscore + "err↓[1cm]a2−1.450±0.071(1.550±0.071)×10−5*b2−0.450"),
             qPrintable(text));
    for (const std::string& label : labels)
        QVERIFY2(text.contains(QString::fromStdString(label).remove(QRegularExpression("\\s")) + "2"),
                 qPrintable(QString::fromStdString(label) + " in " + text));
    QVERIFY2(text.endsWith("β[U+4E2D]29.550±0.071(12.550±0.071)×10−5"), qPrintable(text));
}

void TableCommandTest::latexCompilesWithAnyCharacter()
{
    std::vector<std::string> labels;
    for (const char32_t block : {0x0, 0x100, 0x200, 0x300, 0x400, 0x2000, 0x2100, 0x2200, 0xFE00, 0x1F600}) {
        std::u32string characters;
        for (char32_t character = block + 1; character < block + 0x100; ++character)
            characters += character;
        for (std::size_t start = 0; start < characters.size(); start += 128)
            labels.push_back(QString::fromStdU32String(characters.substr(start, 128)).toStdString());
    }
    writeLabelledRuns("all", labels);
    const QString text = typeset("", table("all", {"-m", "loss", "--group-by", "label", "--format", "latex"}).output);
    QVERIFY2(text.startsWith("labelnloss") && text.contains("[U+1F601]"), qPrintable(text.right(900)));
}

STEPWATCH_TEST(TableCommandTest)
#include "table_command_test.moc"
