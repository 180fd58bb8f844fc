#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"

#include <QLabel>
#include <QPlainTextEdit>
#include <QTreeView>

using namespace stepwatch;
using namespace stepwatch::testing;

class StacksTest : public QObject {
    Q_OBJECT

private slots:

    void aTracebackIsOneClickFromTheIncident()
    {
        WindowDriver driver;
        driver.folder.write("a/train.log", "step: 1 | loss: 3\nstep: 2 | loss: 2\nstep: 3 | loss: 1\n"
                                           "[rank3]: Traceback (most recent call last):\n"
                                           "[rank3]:   File \"/ada/train.py\", line 7, in <module>\n"
                                           "[rank3]: ValueError: <b>bad</b>\n");
        const QString expected = "ValueError: <b>bad</b> (rank 3 failed first)\n\n"
                                 "rank 3, most recent call last:\n    train.py:7 in <module>";
        QVERIFY(driver.open(1));
        driver.trigger("Events");
        QVERIFY(eventually([&] { return driver.rows("Events").size() == 1; }));
        auto* const table = driver.find<QTreeView>("Events");
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(0, 1)).center());
        QVERIFY(driver.find<QPlainTextEdit>("Event text")->isVisible());
        QCOMPARE(driver.find<QPlainTextEdit>("Event text")->toPlainText(), expected);
        QVERIFY(eventually([&] { return driver.find<QLabel>("Run state")->text().endsWith("(rank 3 failed first)"); }));
    }
};

STEPWATCH_TEST(StacksTest)
#include "stacks_test.moc"
