#include "stepwatch/base/json/json_reader.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/media_files.h"
#include "tests/support/remote_host.h"
#include "tests/support/test_registry.h"

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

CommandResult mediaCommand(const ScratchFolder& folder, std::vector<std::string> arguments, std::string_view input = {})
{
    arguments.insert(arguments.begin(), {"-C", folder.path(), "setsid", "-w", STEPWATCH_BIN_DIR "/stepwatch"});
    return runCommand("env", arguments, input);
}

std::string everyKindOfEvent()
{
    using namespace tfevents;
    std::string bytes = opening();
    for (const std::uint32_t step : {1, 2})
        bytes += value(step, "p", oldImage(bitmap(1, 1, step))) + value(step, "t", text("<b>" + std::to_string(step))) +
                 value(step, "h", oldHistogram(0, 1, {1}, {1}));
    return bytes;
}

} // namespace

class MediaCommandTest : public QObject {
    Q_OBJECT

private slots:

    void controlLinesAreListedAndExported()
    {
        const ScratchFolder folder;
        folder.write("p.bmp", bitmap(1, 1, 5));
        const CommandResult recorded = mediaCommand(folder, {"record", "run"}, R"(
{"stepwatch": "media", "kind": "image", "name": "../../up", "step": 1, "path": "p.bmp", "caption": "c"}
{"stepwatch": "media", "kind": "image", "name": "../../up", "step": 1, "path": "p.bmp"}
{"stepwatch": "media", "kind": "image", "name": "lost", "step": 1, "path": "none.png"}
{"stepwatch": "media", "kind": "histogram", "name": "h", "step": 2, "values": [5, 5]}
{"stepwatch": "media", "kind": "text", "name": "empty", "step": 2, "text": ""}
{"stepwatch": "piece", "offset": 0, "base64": "YWI="}
{"step": 3, "loss": 1}
{"stepwatch": "piece", "offset": 2, "base64": "Yw=="}
{"stepwatch": "media", "kind": "text", "name": "t", "step": 3, "pieces": 3}
{"stepwatch": "media", "kind": "text", "name": "torn", "step": 3, "pieces": 3}
)");
        VERIFY_CONTAINS(recorded.errors, "line 4: 'lost': path: none.png: no such file");
        VERIFY_CONTAINS(recorded.errors, "line 11: 'torn': pieces: 0 bytes came before it, and not 3");
        const Json listed = parseJson(mediaCommand(folder, {"ls", "--json", "run"}).output).value()["runs"][0]["media"];
        COMPARE_TEXT(listed.dump(), R"({"../../up":{"kind":"image","count":2},"empty":{"kind":"text","count":1},)"
                                    R"("h":{"kind":"histogram","count":1},"t":{"kind":"text","count":1}})");

        QCOMPARE(mediaCommand(folder, {"export", "run", "--layout", "media"}).status, 2);
        QCOMPARE(mediaCommand(folder, {"export", "run", "--layout", "media", "-o", "out"}).status, 0);
        const Json index = parseJson(folder.read("out/index.json")).value();
        COMPARE_TEXT(
            index[0].dump(),
            R"({"run":"run","name":"../../up","kind":"image","step":1,"file":"run/_.._.._up/step00000001.bmp","caption":"c"})");
        QVERIFY(folder.read("out/run/_.._.._up/step00000001-2.bmp") == bitmap(1, 1, 5) &&
                folder.has("out/run/empty/step00000002.txt"));
        COMPARE_TEXT(folder.read("out/run/h/step00000002.json"), "{\"edges\": [5.0, 5.0], \"counts\": [2.0]}\n");
        COMPARE_TEXT(folder.read("out/run/t/step00000003.txt"), "abc");

        std::filesystem::remove_all(folder.path("run/.stepwatch/media"));
        const CommandResult damaged =
            mediaCommand(folder, {"export", "run", "--layout", "media", "--to", "1", "-o", "few"});
        VERIFY_CONTAINS(damaged.errors, "run: '../../up' at step 1: media/1-");
        const Json few = parseJson(folder.read("few/index.json")).value();
        QVERIFY(few.size() == 2 && few[0]["file"].is_null() && few[0].contains("error"));
    }

    void remoteMediaAreThoseOfTheLocalFolderWithOrWithoutALink()
    {
        const RemoteHost host;
        host.files.write("a/events.out.tfevents.1.a", everyKindOfEvent());
        host.files.write("a/samples/step_1.bmp", bitmap(1, 1, 9));
        const auto exported = [&](const std::string& root, const std::string& out) {
            mediaCommand(host.setup, {"export", root, "--layout", "media", "-o", out});
            return host.setup.read(out + "/index.json") + host.setup.read(out + "/a/p/step00000002.bmp") +
                   host.setup.read(out + "/a/samples/step00000001.bmp");
        };
        const std::string local = exported(host.files.path("a"), "local");
        QVERIFY(contains(local, bitmap(1, 1, 2)) && local.ends_with(bitmap(1, 1, 9)));
        COMPARE_TEXT(exported("cluster:a", "remote"), local);
        host.setReachable(false);
        COMPARE_TEXT(exported("cluster:a", "remembered"), local);
    }

    void aReportHoldsItsCardsAsText()
    {
        const ScratchFolder folder;
        folder.write("a/events.out.tfevents.1.a", everyKindOfEvent());
        QCOMPARE(mediaCommand(folder, {"report", "a", "-m", "*", "--step", "1", "-o", "r.html"}).status, 0);
        const std::string page = folder.read("r.html");
        for (const char* const part :
             {"src=\"data:image/bmp;base64,Qk0", "<pre>&#60;b&#62;1</pre>", "median", "a, step 1"})
            VERIFY_CONTAINS(page, part);
        QVERIFY(!contains(page, "step 2"));
    }
};

STEPWATCH_TEST(MediaCommandTest)
#include "media_test.moc"
