
#include "stepwatch/model/families.h"
#include "tests/bench/stock_charts.h"
#include "tests/bench/window_bench.h"
#include "ui/compare/sweep/parallel_view.h"
#include "ui/compare/table_panel.h"
#include "ui/runs/runs_panel.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QMouseEvent>
#include <QScrollBar>
#include <QSlider>
#include <QTreeView>

namespace stepwatch::bench {
namespace {

/// From each input until its picture has gone to the X server. `before` is not timed.
std::vector<double> frames(int count, const std::function<void(int)>& input,
                           const std::function<void(int)>& before = {})
{
    std::vector<double> times;
    for (int frame = 0; frame < count; ++frame) {
        if (before)
            before(frame);
        const double start = now();
        input(frame);
        // Qt Charts lays out in one turn of the loop and paints in the next.
        for (int turn = 0; turn < 3; ++turn)
            QCoreApplication::processEvents();
        times.push_back(now() - start);
    }
    return times;
}

/// Does not wait for the frame's turn, and does wait for its work on other threads.
void finishFrame(ui::MainWindow& window)
{
    ui::FrameRenderer& renderer = window.grid().frames();
    for (renderer.startFrame(); !renderer.isUpToDate(); renderer.startFrame())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

void sendMouse(ui::LineCard* chart, QEvent::Type type, int offset, Qt::MouseButton held)
{
    const QPoint position = chart->plotArea().center() + QPoint(offset, 0);
    QMouseEvent event(type, position, chart->mapToGlobal(position), type == QEvent::MouseMove ? Qt::NoButton : held,
                      held, {});
    QCoreApplication::sendEvent(chart, &event);
}

std::vector<std::string> firstCurves(ui::MainWindow& window, std::size_t count)
{
    std::vector<std::string> charts{Chart::idFor({"train/CE loss"})};
    for (const std::string& name : window.store().metricNames()) {
        if (charts.size() < count && name != "train/CE loss")
            charts.push_back(Chart::idFor({name}));
    }
    return charts;
}

/// Shows these charts and no others, unsmoothed as the baseline is, with the middle four fifths of the steps in view.
void showCharts(ui::MainWindow& window, const std::vector<std::string>& charts, bool isEnlarged)
{
    const Interval extent = extentOf(window.store().shown(), {}).value_or(Interval());
    ViewSettings view;
    view.plot.smoothing = Smoothing::mean(1);
    view.plot.xRange = Scale(extent, false).between(0.1, 0.9);
    view.grid = {charts, isEnlarged ? charts.front() : ""};
    view.metricFilter = "no such metric";
    window.view().reset(view);
    runFor(300);
    if (window.grid().cards().size() != charts.size() ||
        window.grid().cards().back()->geometry().bottom() > window.grid().height())
        qFatal("the charts do not fit the screen");
}

double panOurs(ui::MainWindow& window)
{
    ui::LineCard* const chart = lineCards(window.grid()).front();
    sendMouse(chart, QEvent::MouseButtonPress, 0, Qt::MiddleButton);
    const double frame = median(frames(200, [&](int i) {
        sendMouse(chart, QEvent::MouseMove, 3 * std::abs(i % 40 - 20) - 30, Qt::MiddleButton);
        finishFrame(window);
    }));
    sendMouse(chart, QEvent::MouseButtonRelease, 0, Qt::MiddleButton);
    return frame;
}

/// Returns the frame of a pan, and of a move of the crosshair.
std::pair<double, double> timeStock(ui::MainWindow& window)
{
    StockCharts stock(window.grid());
    stock.show();
    runFor(300);
    const Scale x = lineCards(window.grid()).front()->plot().x;
    const double pan = median(frames(
        20, [&](int) { stock.showReduced(); }, [&](int i) { stock.reduce(x.panned(0.005 * i - 0.05)); }));
    return {pan, median(frames(60, [&](int i) { stock.moveCrosshair(0.3 + 0.005 * i); }))};
}

} // namespace

QJsonObject timeFrames(ui::MainWindow& window, bool withBaseline)
{
    QJsonObject figures;
    window.resize(2200, 1200);
    for (const QString suffix : {"1", "_enlarged", "12"}) {
        showCharts(window, firstCurves(window, suffix == "12" ? 12 : 1), suffix == "_enlarged");
        figures["pan" + suffix] = panOurs(window);
        figures["crosshair" + suffix] = median(frames(200, [&](int i) {
            sendMouse(lineCards(window.grid()).front(), QEvent::MouseMove, 2 * i - 200, Qt::NoButton);
        }));
        window.view().pointAt(std::nullopt);
        if (withBaseline) {
            const auto [pan, crosshair] = timeStock(window);
            figures["stock_pan" + suffix] = pan;
            figures["stock_crosshair" + suffix] = crosshair;
        }
    }
    window.view().apply(edits::setSmoothing({}));
    runFor(300);
    figures["pan_smoothed"] = panOurs(window);
    figures["smoothing"] = std::ranges::max(frames(101, [&](int position) {
        window.findChild<QSlider*>("Smoothing")->setValue(position);
        finishFrame(window);
    }));
    return figures;
}

QJsonObject timeLayerMap(ui::MainWindow& window)
{
    QJsonObject figures;
    window.resize(2200, 1200);
    for (const QString suffix : {"", "_enlarged"}) {
        showCharts(window, {"layers:train/block {N}/norm"}, !suffix.isEmpty());
        if (!lineCards(window.grid()).front()->plot().hasData())
            qFatal("the map is empty");
        figures["pan" + suffix] = panOurs(window);
    }
    // The longest that the window's thread is away while every point of the family is worked through.
    double longest = 0;
    double last = now();
    QTimer pulse;
    pulse.callOnTimeout([&] { longest = std::max(longest, now() - std::exchange(last, now())); });
    pulse.start(1);
    const double start = now();
    window.ask({.derived = {{"spread", "median(rolling({train/block */norm}, 100))"}}});
    runUntil([&] { return window.store().isUpToDate() && window.grid().frames().isUpToDate(); });
    if (!window.store().shown().front().run->find("spread"))
        qFatal("the expression has no value");
    figures["derive"] = now() - start;
    figures["longest_wait"] = longest;
    return figures;
}

QJsonObject timeBrushing(ui::MainWindow& window)
{
    window.resize(2200, 1200);
    window.view().showTabs("sweep", "");
    auto* const view = window.findChild<ui::ParallelView*>();
    runUntil([&] { return view->plot().axes.size() > 30; });
    runFor(300);
    const auto send = [&](QEvent::Type type, double place) {
        const QPointF position = view->pointOn(1, place);
        QMouseEvent event(type, position, view->mapToGlobal(position), Qt::LeftButton, Qt::LeftButton, {});
        QCoreApplication::sendEvent(view->viewport(), &event);
    };
    send(QEvent::MouseButtonPress, 0);
    std::vector<double> times = frames(
        200,
        [&](int i) {
            send(QEvent::MouseMove, 0.2 + 0.02 * std::abs(i % 80 - 40));
            finishFrame(window);
        },
        [](int) { runFor(8); });
    if (window.store().list().subjects(&ListedRun::listed).size() == window.store().entries().size())
        qFatal("the brush has left out no run");
    std::ranges::sort(times);
    return {{"usual", median(times)}, {"slow", times[times.size() * 95 / 100]}};
}

QJsonObject timeTable(ui::MainWindow& window)
{
    window.resize(2200, 1200);
    window.view().showTabs("table", "");
    const auto* const panel = window.findChild<ui::TablePanel*>();
    auto* const table = window.findChild<QTreeView*>("Run table");
    runUntil([&] { return table->model()->rowCount() == std::ssize(window.store().entries()); });
    // The pause lets the panel take the next input at once.
    const auto pause = [](int) { runFor(400); };
    const auto untilShown = [&] {
        QCoreApplication::processEvents();
        while (!panel->isUpToDate())
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    };
    const double sort = median(frames(
        12,
        [&](int i) {
            emit table->header()->sectionClicked(1 + i / 2);
            untilShown();
        },
        pause));
    QScrollBar* const bar = table->verticalScrollBar();
    const double scroll = median(frames(40, [&](int i) { bar->setValue(bar->maximum() * (i + 1) / 41); }));
    auto* const field = window.findChild<QLineEdit*>("Run filter");
    const QString text = "run-00";
    const double filter = median(frames(
        static_cast<int>(2 * text.size()),
        [&](int i) {
            i < text.size() ? field->insert(text[i]) : field->backspace();
            finishFrame(window);
        },
        pause));
    const double rank = median(frames(
        6,
        [&](int i) {
            window.view().apply(edits::rankBy({.last = static_cast<std::size_t>(i + 2)}));
            untilShown();
        },
        pause));
    return {{"sort", sort}, {"scroll", scroll}, {"filter", filter}, {"rank", rank}};
}

QJsonObject timeBrowsing(ui::MainWindow& window)
{
    double slowestKeystroke = 0;
    const auto typing = [&](const char* name, const QString& text) {
        auto* const field = window.findChild<QLineEdit*>(name);
        const std::vector<double> times = frames(
            static_cast<int>(2 * text.size()),
            [&](int i) {
                i < text.size() ? field->insert(text[i]) : field->backspace();
                window.findChild<ui::RunsPanel*>()->refresh();
                finishFrame(window);
            },
            [](int) { runFor(120); });
        slowestKeystroke = std::max(slowestKeystroke, std::ranges::max(times));
        return median(times);
    };
    for (const Family& family : familiesAmong(window.store().metricNames()))
        window.view().apply(edits::setUnfolded(family.pattern(), true));
    finishFrame(window);
    QScrollBar* const bar = window.grid().verticalScrollBar();
    if (bar->maximum() < 6 * 108)
        qFatal("there is too little to scroll");
    const double scroll = median(frames(40, [&](int i) {
        bar->setValue(bar->value() + (i % 20 < 10 ? 108 : -108));
        finishFrame(window);
    }));
    window.view().reset({});
    auto* const runs = window.findChild<QTreeView*>("Runs");
    const auto inList = [&](int count, const std::function<void(int)>& input) {
        return median(frames(count, input, [](int) { runFor(120); }));
    };
    const auto tick = [&](int i) {
        runs->model()->setData(runs->model()->index(0, 0), i % 2 == 0 ? Qt::Unchecked : Qt::Checked,
                               Qt::CheckStateRole);
        finishFrame(window);
    };
    return {{"scroll", scroll},
            {"scroll_runs", inList(20, [&](int i) { runs->verticalScrollBar()->setValue(i * 37); })},
            {"tick", inList(10, tick)},
            {"sort", inList(9,
                            [&](int i) {
                                runs->header()->setSortIndicator(std::array{0, 3, 2}[i % 3], Qt::AscendingOrder);
                            })},
            {"query", std::max(typing("Run filter", "state = finished"), typing("Run filter", "key0 < 0.5"))},
            {"filter", std::max(typing("Metric filter", "block 1"), typing("Run filter", "run-00"))},
            {"slowest_keystroke", slowestKeystroke}};
}

} // namespace stepwatch::bench
