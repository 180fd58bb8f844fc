#include "tests/ui/window_driver.h"

#include <QAbstractButton>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>

#include <filesystem>

namespace stepwatch::testing {
namespace {

void collectRows(const QAbstractItemModel& model, const QModelIndex& parent, QStringList& rows)
{
    for (int row = 0; row < model.rowCount(parent); ++row) {
        QStringList cells;
        for (int column = 0; column < model.columnCount(parent); ++column) {
            const QModelIndex cell = model.index(row, column, parent);
            const QVariant spoken = cell.data(Qt::AccessibleTextRole);
            cells << (spoken.isValid() ? spoken : cell.data()).toString();
        }
        rows << cells.join('|');
        collectRows(model, model.index(row, 0, parent), rows);
    }
}

void sendMove(QWidget* widget, QPoint position, Qt::MouseButtons buttons)
{
    QMouseEvent move(QEvent::MouseMove, position, widget->mapToGlobal(position), Qt::NoButton, buttons, {});
    QApplication::sendEvent(widget, &move);
}

} // namespace

WindowDriver::WindowDriver(LibraryOptions options) : window(std::move(options))
{
    window.resize(1500, 900);
    window.show();
}

bool WindowDriver::open(std::size_t runs, std::string_view name)
{
    window.open({QString::fromStdString(folder.path(name))});
    const auto runRows = [&] {
        return std::ranges::count_if(rows("Runs"), [](const QString& row) { return !row.startsWith("▾"); });
    };
    const bool loaded = eventually([&] {
        const auto& entries = window.store().entries();
        return entries.size() == runs && !window.store().progress().loading() && runRows() == std::ssize(entries) &&
               std::ranges::none_of(entries, [](const auto& entry) { return entry.run->loading; });
    });
    settle();
    return loaded;
}

void WindowDriver::settle()
{
    if (!eventually([&] { return window.store().isUpToDate() && window.grid().frames().isUpToDate(); }))
        qFatal("the cards were never up to date");
}

ui::LineCard* WindowDriver::chart(std::string_view pattern)
{
    settle();
    const auto& cards = window.grid().cards();
    const auto found = std::ranges::find_if(cards, [&](const ui::Card* card) {
        return card->chart().shownTitle() == pattern ||
               card->chart().id.starts_with("splits:" + std::string(pattern) + "|");
    });
    return found == cards.end() ? nullptr : qobject_cast<ui::LineCard*>(*found);
}

std::size_t WindowDriver::pointsOn(std::string_view pattern)
{
    std::size_t points = 0;
    if (const ui::LineCard* const found = chart(pattern)) {
        for (const Curve& curve : found->content().curves)
            points += curve.points.size();
    }
    return points;
}

void WindowDriver::trigger(const QString& action)
{
    for (QAction* const candidate : window.findChildren<QAction*>()) {
        if (candidate->text().remove('&') == action)
            return candidate->trigger();
    }
    qFatal("the window has no action %s", qPrintable(action));
}

void WindowDriver::type(const QString& field, const QString& text)
{
    auto* const widget = find<QWidget>(field);
    QTest::keySequence(widget, QKeySequence::SelectAll);
    QTest::keyClick(widget, Qt::Key_Backspace);
    for (const QChar letter : text) {
        if (letter == '\n')
            QTest::keyClick(widget, Qt::Key_Return);
        else
            QTest::keyClicks(widget, letter);
    }
}

void WindowDriver::click(const QString& button)
{
    auto* const widget = find<QAbstractButton>(button);
    QTest::mouseClick(widget, Qt::LeftButton, {}, QPoint(8, widget->height() / 2));
}

void WindowDriver::choose(const QString& comboBox, const QString& item)
{
    auto* const box = find<QComboBox>(comboBox);
    if (!eventually([&] { return box->findText(item) >= 0; }))
        qFatal("%s does not offer %s", qPrintable(comboBox), qPrintable(item));
    box->showPopup();
    box->view()->setCurrentIndex(box->model()->index(box->findText(item), 0));
    QTest::keyClick(box->view(), Qt::Key_Return);
}

void WindowDriver::clickTickBox(const QString& list, const QModelIndex& index)
{
    auto* const view = find<QAbstractItemView>(list);
    view->scrollTo(index);
    const QRect cell = view->visualRect(index);
    QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, QPoint(cell.left() + 10, cell.center().y()));
}

QModelIndex WindowDriver::runRow(const QString& name)
{
    const QAbstractItemModel* const model = find<QAbstractItemView>("Runs")->model();
    return model->match(model->index(0, 0), Qt::DisplayRole, name, 1, Qt::MatchExactly).value(0);
}

QStringList WindowDriver::rows(const QString& list)
{
    QStringList result;
    collectRows(*find<QAbstractItemView>(list)->model(), {}, result);
    return result;
}

QPoint inPlot(const ui::LineCard* chart, double across, double down)
{
    const QRect area = chart->plotArea();
    return area.topLeft() + QPoint(qRound(across * area.width()), qRound(down * area.height()));
}

void hover(QWidget* widget, QPoint position)
{
    sendMove(widget, position, {});
}

void drag(ui::LineCard* chart, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers)
{
    QTest::mousePress(chart, Qt::LeftButton, modifiers, from);
    sendMove(chart, to, Qt::LeftButton);
    QTest::mouseRelease(chart, Qt::LeftButton, modifiers, to);
}

std::string jsonRows(Step first, Step last, const std::function<std::string(Step)>& fields)
{
    std::string text;
    for (Step step = first; step <= last; ++step)
        text += "{\"step\": " + std::to_string(step) + ", " + fields(step) + "}\n";
    return text;
}

bool eventually(const std::function<bool()>& condition)
{
    return QTest::qWaitFor(condition, 30'000);
}

bool haveSameView(WindowDriver& one, WindowDriver& other)
{
    const Workspace expected = one.window.store().workspace(false);
    Workspace found = other.window.store().workspace(false);
    found.fingerprints = expected.fingerprints;
    return found == expected;
}

void forgetKeptViews()
{
    const KeptViews kept = ui::LastView::keptViews();
    for (const std::string& path : {kept.lastPath(), kept.notesPath(), std::string(folderOf(kept.pathFor({})))})
        std::filesystem::remove_all(path);
}

} // namespace stepwatch::testing
