#include "stepwatch/record/provenance/bounds.h"
#include "stepwatch/record/provenance/code_finder.h"
#include "stepwatch/record/provenance/launch_facts.h"
#include "stepwatch/record/recorder.h"
#include "tests/record/record_fixtures.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

struct GitProject : ScratchFolder {
    GitProject() { shell("git init -q -b main; git config user.name a; git config user.email a@example.org"); }

    std::string shell(const std::string& commands) const
    {
        const CommandResult result = runCommand("/bin/sh", {"-ec", "cd \"$0\"; " + commands, path()});
        return result.status == 0 ? std::string(trimmed(result.output)) : "failed: " + result.errors;
    }

    void commit() const { shell("git add -A; git commit -q --allow-empty -m change"); }

    Finding find(const std::string& script = {}) const
    {
        return findCode(script.empty() ? "" : path(script), path(), QueryRunner(240), [](const Finding&) {});
    }

    /// Goes back to the commit, and applies the patch. Returns git's complaint, if any.
    std::string reproduce(const Finding& finding) const
    {
        write(".git/kept.patch", finding.file);
        return shell("git reset -q --hard; git clean -qfdx; git apply .git/kept.patch");
    }
};

} // namespace

class ProvenanceTest : public QObject {
    Q_OBJECT

private slots:

    void initTestCase()
    {
        qputenv("GIT_CONFIG_GLOBAL", "/dev/null");
        qunsetenv(provenanceVariable);
    }

    void thePatchReproducesTheCodeWhateverTheSettings()
    {
        const GitProject project;
        project.shell("mkdir src; seq 60 > src/long.py; echo a > staged.py; echo a > gone.py; echo a > same.py;"
                      "printf a > 'é b.py'; echo a > tool.sh; echo a > moved.py; printf 'a\\r\\n\\r\\n' > dos.py");
        project.commit();
        project.shell("sed -i '1s/$/x/; 8s/$/x/; 16s/$/x/; 30d; 60s/$/x/' src/long.py; echo b > staged.py;"
                      "git add staged.py; rm gone.py; printf b > 'é b.py'; chmod +x tool.sh; git mv moved.py to.py;"
                      "printf new > 'new \"x\".py'; : > src/__init__.py; echo a > run.sh; chmod +x run.sh;"
                      "printf 'b\\r\\n' >> dos.py; touch -d 2001-01-01 same.py;"
                      "for s in diff.noprefix color.ui diff.relative diff.suppressBlankEmpty diff.mnemonicPrefix;"
                      "do git config $s true; done; git config diff.context 0;"
                      "git config diff.external 'touch .git/ran'; git config core.fsmonitor 'touch .git/ran'");
        const std::string state = "find . -name .git -prune -o -type f -printf '%m ' -exec cksum {} ';' | sort";
        const std::string before = project.shell(state);
        const std::string index = project.read(".git/index");
        const Finding finding = project.find("src/long.py");
        QVERIFY(project.read(".git/index") == index && !project.has(".git/ran"));
        COMPARE_TEXT(joined(finding.leftOut, "|"), "");
        QVERIFY(!contains(finding.file, "same.py") && !contains(finding.file, "\n 45\n"));
        project.shell("git config --unset core.fsmonitor");
        COMPARE_TEXT(project.reproduce(finding), "");
        COMPARE_TEXT(project.shell(state), before);
    }

    void onlySourceIsTakenOfTheUntrackedFiles_data()
    {
        QTest::addColumn<QString>("path");
        QTest::addColumn<bool>("isKept");
        for (const char* const path : {"model.py", "data/loader.py", "configs/data/c4.yaml", "ds_config.json",
                                       "job.sbatch", "kernels/a.cu", "requirements.txt", "tokenizer_config.yaml"})
            QTest::newRow(path) << path << true;
        for (const char* const path :
             {"ignored.py", ".env", "prod.env", ".env.yaml", "secrets.yaml", "secrets.py", "hf_token.sh", "data.csv",
              "results.json", "data/meta.yaml", "venv/bin/tool.py", "wandb/run-1/files/config.yaml",
              "outputs/1/train.py", "sweep/1/copy.py", "old/run/code.py", "best/config.json"})
            QTest::newRow(path) << path << false;
    }

    void onlySourceIsTakenOfTheUntrackedFiles()
    {
        QFETCH(QString, path);
        QFETCH(bool, isKept);
        const GitProject project;
        for (const char* const marker : {".git/info/exclude", "venv/pyvenv.cfg", "sweep/1/.hydra/config.yaml",
                                         "old/run/.stepwatch/status.json", "best/model.safetensors"})
            project.write(marker, "ignored.py\n");
        project.write(path.toStdString(), "a\n");
        const Finding finding = project.find();
        QCOMPARE(finding.file.empty(), !isKept);
        QCOMPARE(finding.dirty, isKept);
    }

    void aSecretNeitherLeaksNorBreaksThePatch_data()
    {
        QTest::addColumn<QString>("committed");
        QTest::addColumn<QString>("edited");
        QTest::addColumn<QString>("reproduced");
        const auto add = [](const char* name, QString committed, QString edited, QString reproduced) {
            const auto spelled = [](QString& lines) {
                return lines.replace(" ", "\n")
                    .replace("S", "password='hunter2'")
                    .replace("R", "password='[redacted]'");
            };
            QTest::newRow(name) << spelled(committed) << spelled(edited) << spelled(reproduced);
        };
        add("added", "a b ", "a S b ", "a R b ");
        add("before a change", "S a b ", "S x b ", "S x b ");
        add("between changes", "a b S c d ", "x b S y d ", "x b S y d ");
        add("right after a change", "a S b ", "x S b ", "x R b ");
        add("removed", "a S b ", "a b ", "a b ");
        add("the only line", "S ", "S a ", "R a ");
        add("the last line", "a S ", "a S b ", "a S b ");
        add("at the end, with no newline", "a b S", "x b S", "x b S");
    }

    void aSecretNeitherLeaksNorBreaksThePatch()
    {
        QFETCH(QString, committed);
        QFETCH(QString, edited);
        QFETCH(QString, reproduced);
        const GitProject project;
        project.write("a.py", committed.toStdString());
        project.commit();
        project.write("a.py", edited.toStdString());
        const Finding finding = project.find();
        QVERIFY2(!contains(finding.file, "hunter2"), finding.file.c_str());
        QCOMPARE(finding.leftOut.empty(), reproduced.contains("hunter2"));
        COMPARE_TEXT(project.reproduce(finding), "");
        COMPARE_TEXT(project.read("a.py"), reproduced.toStdString());
    }

    void whatThePatchLacksIsNamed()
    {
        const GitProject project;
        project.shell("echo A=1 > .env; printf '\\0a' > weights.bin; echo a > a.py");
        project.commit();
        project.shell("echo A=hunter2 > .env; printf '\\0b' > weights.bin; echo b > a.py");
        project.write("huge.py", std::string(provenance_bounds::untrackedFileBytes + 1, 'a'));
        const Finding finding = project.find();
        COMPARE_TEXT(joined(finding.leftOut, " "), "Binary and large files are not in the patch: weights.bin, huge.py. "
                                                   "Files that hold credentials are not in the patch: .env.");
        QVERIFY(!contains(finding.file, "hunter2"));
        COMPARE_TEXT(project.reproduce(finding), "");
    }

    void thePatchIsBoundedAndHasTheScriptFirst()
    {
        const GitProject project;
        for (std::size_t i = 0; i <= provenance_bounds::untrackedFiles; ++i)
            project.write(std::to_string(i) + ".py", "a\n");
        project.write("z/train", "a\n");
        const Finding finding = project.find("z/train");
        QVERIFY(finding.file.starts_with("diff --git a/z/train"));
        COMPARE_TEXT(joined(finding.leftOut, " "), "The patch is full, and lacks: 998.py, 999.py.");
    }

    void everyKindOfCheckoutIsDescribed()
    {
        const GitProject project;
        project.shell("echo a > a.py; git add a.py; git remote add origin https://me:pw@example.org/a.git");
        Finding finding = project.find();
        COMPARE_TEXT(finding.fields["commit"] + finding.fields["branch"], "main");
        COMPARE_TEXT(finding.fields["remote"], "https://example.org/a.git");
        VERIFY_CONTAINS(finding.file, "+++ b/a.py");

        project.commit();
        project.shell("git worktree add -q --detach tree");
        finding = project.find("tree/a.py");
        COMPARE_TEXT(finding.fields["commit"] + finding.fields["branch"], project.shell("git rev-parse HEAD"));
        QVERIFY(finding.fields["repository"].ends_with("/tree") && finding.dirty == false);

        project.shell("git worktree remove tree; git clone -q . inner; git add inner; git commit -qm inner;"
                      "echo b > inner/a.py");
        COMPARE_TEXT(joined(project.find().leftOut, " "), "Changes inside submodules are not in the patch: inner.");
        VERIFY_CONTAINS(project.find("inner/a.py").file, "-a\n+b\n");
    }

    void anIgnoredScriptIsNotKept()
    {
        const GitProject project;
        project.shell("echo try.py > .git/info/exclude; echo a > try.py");
        const Finding finding = project.find("try.py");
        COMPARE_TEXT(finding.file + joined(finding.leftOut, " "),
                     "The main script is not in the patch, since git ignores it.");
    }

    void outsideARepositoryThePatchAddsTheScript()
    {
        const GitProject project;
        project.shell("rm -rf .git; echo a > train.py; echo b > other.py");
        const Finding finding = project.find("train.py");
        COMPARE_TEXT(finding.file, "diff --git a/train.py b/train.py\nnew file mode 100644\n--- /dev/null\n"
                                   "+++ b/train.py\n@@ -0,0 +1,1 @@\n+a\n");
        QVERIFY(finding.fields.empty() && !finding.dirty);
    }

    void aJournalThatIsWrittenAgainHasItsPatch()
    {
        const GitProject project;
        project.write("a.py", "a\n");
        const auto facts = std::make_shared<LaunchFacts>(LaunchFacts{.started = 1, .cwd = project.path()});
        const auto recorder =
            Recorder::open(project.path("run"), {.metrics = {.rank = 0}, .onWarning = [](auto&) {}, .launch = facts})
                .value();
        const auto journal = [&] { return project.read("run/.stepwatch/launch-1.jsonl"); };
        QVERIFY(QTest::qWaitFor([&] { return contains(journal(), "\"patch\""); }, 120000));
        project.shell("mv run/.stepwatch .git/moved; echo b > a.py");
        recorder->finish();
        const std::string text = journal();
        const std::string patch = text.substr(text.find("code/"), std::string_view("code/.patch").size() + 16);
        VERIFY_CONTAINS(project.read("run/.stepwatch/" + patch), "\n+a\n");
    }

    void aRecorderDescribesItsOwnProcess()
    {
        const ScratchFolder folder;
        Recorder::open(folder.path("on"), {.metrics = {.rank = 0}}).value()->finish();
        Recorder::open(folder.path("off"), {.metrics = {.rank = 0}, .provenance = false}).value()->finish();
        VERIFY_CONTAINS(folder.read("on/.stepwatch/launch-1.jsonl"), "\"cwd\": ");
        QVERIFY(!contains(folder.read("off/.stepwatch/launch-1.jsonl"), "provenance"));
    }

    void theFrozenSamplesCodeIsTakenUpByALaterRecorder()
    {
        const ScratchFolder folder;
        const std::string frozen = STEPWATCH_SOURCE_DIR "/tests/data/record/version-1-recorded-code";
        const auto facts = std::make_shared<LaunchFacts>(
            LaunchFacts{.started = 1, .codeTime = 1798700000, .codeFolders = {folder.path("gone"), frozen}});
        Recorder::open(folder.path(), {.metrics = {.rank = 0}, .launch = facts}).value()->finish();
        const std::string note = ".stepwatch/code/at-1798700000.000000.json";
        COMPARE_TEXT(folder.read(note), wholeText(joinPath(frozen, note)));
        VERIFY_CONTAINS(folder.read(".stepwatch/" + textMember(parseJson(folder.read(note)).value(), "patch")),
                        "+lr = 0.2\n");
        COMPARE_TEXT(lossOutline(loadFolder(frozen).runs.at(0)).toStdString(), "1=1");
    }

    void childrenAreToldTheCommandWithoutItsSecrets()
    {
        const LaunchFacts launcher = LaunchFacts::startingNow({"train", "--token", "abcdefg"}).value();
        qputenv(provenanceVariable, launcher.forChildren("/runs/a").c_str());
        const LaunchFacts child = LaunchFacts::startingNow({"worker"}).value();
        qunsetenv(provenanceVariable);
        COMPARE_TEXT(joined(child.command, " ") + joined(child.codeFolders, " "), "train --token [redacted]/runs/a");
        QVERIFY(child.started == launcher.started && child.codeTime == launcher.codeTime);
    }
};

STEPWATCH_TEST(ProvenanceTest)
#include "provenance_test.moc"
