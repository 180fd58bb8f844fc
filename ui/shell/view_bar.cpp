#include "ui/shell/view_bar.h"

#include "stepwatch/plot/curves.h"
#include "ui/common/controls.h"
#include "ui/common/icons.h"
#include "ui/common/text.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QSlider>
#include <QToolButton>

namespace stepwatch::ui {

ViewBar::ViewBar(RunStore& store, ViewState& view, QWidget* search)
    : m_store(store), m_view(view), m_axis(named(new QComboBox, tr("X axis"))),
      m_smoothingKind(named(new QComboBox, tr("Kind of smoothing"))),
      m_smoothing(named(new QSlider(Qt::Horizontal), tr("Smoothing"))), m_window(new QLabel),
      m_axesRefresh(1000, [this] {
          listAxes();
          m_range = SmoothingRange::of(m_store.shown());
          showSettings();
      })
{
    setObjectName("View bar");
    setMovable(false);
    setContextMenuPolicy(Qt::PreventContextMenu);
    layout()->setSpacing(4);
    layout()->setContentsMargins(6, 4, 6, 4);
    addWidget(search);
    addSeparator();
    m_axis->setFixedWidth(130);
    m_axis->setToolTip(tr("Step, time, or any metric that rises, such as tokens"));
    addWidget(new QLabel(tr("x")));
    addWidget(m_axis);
    addSeparator();
    addSmoothing();
    addSeparator();
    addSwitch("log-x", tr("Log x"), tr("Log &x"), QKeySequence("Ctrl+Shift+L"), tr("A logarithmic x axis"),
              &PlotSettings::logX, edits::setLogX);
    addSwitch("log-y", tr("Log y"), tr("Log &y"), QKeySequence("Ctrl+L"),
              tr("A logarithmic y axis on every chart that has not been given its own"), &PlotSettings::logY,
              edits::setLogY);
    addSwitch("outliers", tr("Ignore outliers"), tr("Ignore &Outliers"), QKeySequence("Ctrl+I"),
              tr("Fit y to the bulk of the values; arrows mark what is off the scale"), &PlotSettings::ignoreOutliers,
              edits::ignoreOutliers);
    addSeparator();
    addFollowing();
    addSeparator();

    connect(m_axis, &QComboBox::activated, this, [this](int index) { m_view.apply(edits::setXAxis(m_axes[index])); });
    connect(&view, &ViewState::chartsChanged, this, &ViewBar::showSettings);
    connect(&store, &RunStore::shownChanged, this, [this] { m_axesRefresh.request(); });
    showSettings();
}

void ViewBar::addButton(QAction* action, const QString& icon, const QString& text)
{
    action->setIcon(themedIcon(icon));
    action->setIconVisibleInMenu(false);
    action->setIconText(text);
    if (!actions().contains(action))
        addAction(action);
    auto* const button = static_cast<QToolButton*>(widgetForAction(action));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setFocusPolicy(Qt::TabFocus);
    named(button, action->text().remove('&') + tr(" button"));
}

void ViewBar::addFollowing()
{
    m_follow = addAction(tr("&Follow"), QKeySequence("Ctrl+0"), this, [this] {
        const auto extent = extentOf(m_store.shown(), m_view.plot());
        if (m_view.settings().follows() && extent)
            m_view.apply(edits::stopFollowing(*extent));
        else
            m_view.apply(edits::follow());
        showSettings();
    });
    m_follow->setCheckable(true);
    m_follow->setToolTip(tr("Show everything, and follow new points (Ctrl+0, or double-click a chart)"));
    addButton(m_follow, "follow", tr("Follow"));

    auto* const newest = new QAction(tr("Follow the Ne&west Run"), this);
    newest->setShortcut(QKeySequence("Ctrl+Shift+N"));
    connect(newest, &QAction::triggered, this, [this](bool isOn) { m_view.apply(edits::followNewestRun(isOn)); });
    newest->setCheckable(true);
    newest->setStatusTip(tr("Tick and select each new run as it starts"));
    connect(&m_view, &ViewState::runSettingsChanged, newest,
            [this, newest] { newest->setChecked(m_view.settings().runs.followsNewest); });
    m_switches << m_follow << newest;
}

void ViewBar::addSmoothing()
{
    // In the order of Smoothing::Kind.
    m_smoothingKind->addItems({tr("automatic"), tr("mean"), tr("exponential")});
    m_smoothingKind->setToolTip(
        tr("Automatic is a mean that suits how often each metric is logged.\nExponential is TensorBoard's average."));
    m_smoothing->setRange(0, 100);
    m_smoothing->setFixedWidth(90);
    m_smoothing->setToolTip(tr("How much the line is smoothed. The band behind it keeps every point."));
    m_window->setMinimumWidth(fontMetrics().horizontalAdvance("100,000 steps") + 6);
    addWidget(new QLabel(tr("Smooth")));
    addWidget(m_smoothingKind);
    addWidget(m_smoothing);
    addWidget(m_window);
    connect(m_smoothingKind, &QComboBox::activated, this, [this](int kind) {
        m_view.apply(
            edits::setSmoothing(m_range.converted(m_view.plot().smoothing, static_cast<Smoothing::Kind>(kind))));
        m_view.endGesture();
    });
    connect(m_smoothing, &QSlider::valueChanged, this, [this](int position) {
        m_view.apply(edits::setSmoothing(m_range.at(position, m_view.plot().smoothing.kind)));
    });
    connect(m_smoothing, &QSlider::sliderReleased, &m_view, &ViewState::endGesture);
}

void ViewBar::addSwitch(const QString& icon, const QString& shortText, const QString& text,
                        const QKeySequence& shortcut, const QString& tip, bool PlotSettings::*setting,
                        ViewEdit (*edit)(bool))
{
    QAction* const action = addAction(text, shortcut, this, [this, edit](bool on) { m_view.apply(edit(on)); });
    action->setCheckable(true);
    action->setToolTip(tip + " (" + shortcut.toString(QKeySequence::NativeText) + ")");
    connect(&m_view, &ViewState::chartsChanged, action,
            [this, action, setting] { action->setChecked(m_view.plot().*setting); });
    addButton(action, icon, shortText);
    m_switches << action;
}

void ViewBar::listAxes()
{
    const XAxis& current = m_view.plot().xAxis;
    std::vector<XAxis> axes = availableAxes(m_store.shownRuns());
    if (std::ranges::find(axes, current) == axes.end())
        axes.push_back(current);
    if (m_axis->view()->isVisible())
        return;
    if (axes != m_axes) {
        m_axes = std::move(axes);
        m_axis->clear();
        for (const XAxis& axis : m_axes)
            m_axis->addItem(toQt(m_store.marked(axis.title())));
        m_axis->view()->setMinimumWidth(m_axis->view()->sizeHintForColumn(0) + 24);
    }
    m_axis->setCurrentIndex(static_cast<int>(std::ranges::find(m_axes, current) - m_axes.begin()));
}

void ViewBar::showSettings()
{
    const PlotSettings& settings = m_view.plot();
    if (m_axis->currentIndex() < 0 || m_axes[m_axis->currentIndex()] != settings.xAxis)
        listAxes();
    const Smoothing& smoothing = settings.smoothing;
    if (const QSignalBlocker quiet(m_smoothing);
        m_range.at(m_smoothing->value(), smoothing.kind) != smoothing && !m_smoothing->isSliderDown())
        m_smoothing->setValue(m_range.positionOf(smoothing));
    if (!m_smoothingKind->view()->isVisible())
        m_smoothingKind->setCurrentIndex(static_cast<int>(smoothing.kind));
    m_window->setText(smoothing.kind == Smoothing::Kind::Automatic ? QString() : toQt(smoothing.amount()));
    m_follow->setChecked(m_view.settings().follows());
}

} // namespace stepwatch::ui
