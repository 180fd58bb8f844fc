#pragma once

#include "stepwatch/plot/smoothing_range.h"
#include "ui/models/run_store.h"

#include <QToolBar>

class QComboBox;
class QLabel;
class QSlider;

namespace stepwatch::ui {

/// The controls that act on every chart: axes, smoothing and following.
class ViewBar : public QToolBar {
    Q_OBJECT

public:
    /// `search` becomes the first widget in the bar.
    ViewBar(RunStore& store, ViewState& view, QWidget* search);

    /// Puts one of the menus' actions at the end, with its icon and a short text.
    void addButton(QAction* action, const QString& icon, const QString& text);

    /// The bar's on/off actions, which the View menu lists too.
    const QList<QAction*>& switches() const { return m_switches; }

private:
    void addSwitch(const QString& icon, const QString& shortText, const QString& text, const QKeySequence& shortcut,
                   const QString& tip, bool PlotSettings::*setting, ViewEdit (*edit)(bool));
    void addSmoothing();
    void addFollowing();
    void listAxes();
    void showSettings();

    RunStore& m_store;
    ViewState& m_view;
    std::vector<XAxis> m_axes;
    QComboBox* m_axis;
    SmoothingRange m_range;
    QComboBox* m_smoothingKind;
    QSlider* m_smoothing;
    QLabel* m_window;
    QAction* m_follow = nullptr;
    QList<QAction*> m_switches;
    Throttle m_axesRefresh;
};

} // namespace stepwatch::ui
