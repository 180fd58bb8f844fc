#pragma once

#include "tests/support/files.h"
#include "ui/charts/chart_grid.h"
#include "ui/charts/line_card.h"
#include "ui/shell/main_window.h"

#include <QAbstractItemView>
#include <QTest>

#include <functional>

namespace stepwatch::testing {

/// The real window on a scratch folder, driven with mouse and key events.
class WindowDriver {
public:
    explicit WindowDriver(LibraryOptions options = {});

    ScratchFolder folder;
    ui::MainWindow window;

    /// Opens the scratch folder, or something in it, and waits until that many runs are loaded and drawn.
    bool open(std::size_t runs, std::string_view name = {});

    /// A control by its accessible name, in the window or one of its dialogs. Of several, one that shows.
    template <typename Widget>
    Widget* find(const QString& name)
    {
        const QList<Widget*> found = window.findChildren<Widget*>(name);
        if (found.isEmpty())
            qFatal("the window has no control named %s", qPrintable(name));
        const auto visible = std::ranges::find_if(found, [](const Widget* widget) { return widget->isVisible(); });
        return visible == found.end() ? found.first() : *visible;
    }

    /// Waits until the cards show what there is.
    void settle();
    /// By its title or its training metric, once settled. Null if it is not in view.
    ui::LineCard* chart(std::string_view pattern);

    /// Points on the chart, over all its runs; 0 if it is not in view.
    std::size_t pointsOn(std::string_view pattern);

    /// A menu's action, by its text without the ampersand.
    void trigger(const QString& action);
    void type(const QString& field, const QString& text);
    void click(const QString& button);
    void choose(const QString& comboBox, const QString& item);
    void clickTickBox(const QString& list, const QModelIndex& index);

    /// The row of the list of runs that has this name.
    QModelIndex runRow(const QString& name);

    /// Each row's cells joined with `|`, children after their parent.
    QStringList rows(const QString& list);
};

/// A place in a chart's plot area, from (0, 0) at the top left to (1, 1).
QPoint inPlot(const ui::LineCard* chart, double across, double down);

void hover(QWidget* widget, QPoint position);
void drag(ui::LineCard* chart, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});

/// JSON Lines for the steps from `first` to `last`; `fields` gives the text after the step.
std::string jsonRows(Step first, Step last, const std::function<std::string(Step)>& fields);

/// Generous, since a loaded machine must not fail a test.
bool eventually(const std::function<bool()>& condition);

/// Whether their workspaces are equal but for the fingerprints, which two windows take at different moments.
bool haveSameView(WindowDriver& one, WindowDriver& other);

/// Removes the views and notes that earlier windows have kept.
void forgetKeptViews();

} // namespace stepwatch::testing
