#include "ui/charts/chart_view.h"

#include "ui/charts/curve_layer.h"
#include "ui/charts/labels.h"
#include "ui/common/text.h"
#include "ui/models/view_state.h"

#include <QGraphicsLayout>
#include <QMouseEvent>
#include <QToolButton>
#include <QToolTip>

namespace stepwatch::ui {
namespace {

constexpr int leastDrag = 6;

QToolButton* titleButton(QWidget* parent)
{
    auto* const result = new QToolButton(parent);
    result->setAutoRaise(true);
    result->setFocusPolicy(Qt::NoFocus);
    result->resize(22, 22);
    return result;
}

} // namespace

ChartView::ChartView(ViewState& view, QWidget* parent)
    : QChartView(parent), m_view(view), m_item(new PlotItem(chart())), m_pin(titleButton(this)),
      m_maximise(titleButton(this))
{
    m_item->setZValue(100);
    chart()->legend()->hide();
    chart()->layout()->setContentsMargins(0, 0, 0, 0);
    // Once its plot area is fixed, a QChart's own background no longer follows its size.
    chart()->setBackgroundVisible(false);
    setOptimizationFlags(DontAdjustForAntialiasing);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    viewport()->setAutoFillBackground(false);
    setMouseTracking(true);
    setAcceptDrops(false);
    connect(m_pin, &QToolButton::clicked, this, [this] { m_view.togglePin(m_spec); });
    connect(m_maximise, &QToolButton::clicked, this, [this] { m_view.toggleMaximised(m_spec); });
    connect(&view, &ViewState::cursorMoved, this, &ChartView::moveReadout);
    connect(&view, &ViewState::changed, this, [this](const ViewSettings& before) {
        if (before.pinned != m_view.settings().pinned || before.maximised != m_view.settings().maximised)
            updateButtons();
    });
}

void ChartView::setSpec(const ChartSpec& spec)
{
    m_spec = spec;
    m_pointedAt = false;
    setAccessibleName(tr("Chart of %1").arg(toQt(spec.pattern)));
    updateButtons();
}

void ChartView::updateButtons()
{
    const auto set = [](QToolButton* target, const QString& icon, const QString& text) {
        target->setIcon(themedIcon(icon));
        target->setToolTip(text);
        target->setAccessibleName(text);
    };
    const bool pinned = m_view.isPinned(m_spec);
    const bool maximised = m_view.settings().maximised.has_value();
    set(m_pin, pinned ? "pinned" : "pin", pinned ? tr("Unpin (P)") : tr("Pin to the top (P)"));
    set(m_maximise, maximised ? "restore" : "maximise",
        maximised ? tr("Back to all charts (Esc)") : tr("Maximise (Enter)"));
}

void ChartView::prepare(const Frame& frame)
{
    const PlotSize size{std::max(1, qRound(m_area.width() * frame.pixelRatio)),
                        std::max(1, qRound(m_area.height() * frame.pixelRatio)), frame.pixelRatio};
    m_item->content = contentOf(m_spec, frame.runs, m_view.settings(), m_item->content);
    m_item->plot = plotOf(m_item->content, m_spec, m_view.settings(), frame.extent, size);
    paintCurveLayer(m_item->layer, m_item->plot, m_item->content.marks, *frame.theme, frame.pixelRatio,
                    m_view.emphasisedRun());
}

void ChartView::moveReadout()
{
    const QRect before = m_item->readout.bounds();
    const auto cursor = m_view.cursor();
    m_item->readout = cursor ? Readout(m_area, plot(), content(),
                                       {*cursor, m_view.settings().xAxis.unit(), m_pointedAt, m_view.pointedRun()})
                             : Readout();
    viewport()->update(before | m_item->readout.bounds());
}

void ChartView::present()
{
    moveReadout();
    viewport()->update();
}

void ChartView::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        updateButtons();
    QChartView::changeEvent(event);
}

void ChartView::resizeEvent(QResizeEvent* event)
{
    QChartView::resizeEvent(event);
    const QFontMetrics metrics(labelFont());
    m_area = rect().adjusted(metrics.horizontalAdvance("0.00005") + 4, 30, -12, -metrics.height() - 9);
    chart()->setPlotArea(m_area);
    m_item->setGeometry(size(), m_area);
    m_pin->move(width() - 50, 4);
    m_maximise->move(width() - 27, 4);
}

/// Several events may come before the next frame, and each must build on the one before.
Scale ChartView::currentScale() const
{
    return {m_view.settings().xRange.value_or(plot().x.range()), plot().x.logarithmic()};
}

void ChartView::pointAt(QPointF position)
{
    m_pointedAt = m_area.contains(position.toPoint());
    if (!m_pointedAt)
        return m_view.pointAt(std::nullopt);
    const double x = plot().x.valueAt(shareAt(position.x()));
    std::string nearestRun;
    double nearest = 14.0 / m_area.height();
    for (const Reading& reading : readingsAt(content(), x)) {
        if (const double distance = std::abs(plot().y.shareOf(reading.point.value) - heightAt(position.y()));
            distance < nearest) {
            nearest = distance;
            nearestRun = reading.curve->run->id;
        }
    }
    m_view.pointAt(x, nearestRun);
}

void ChartView::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton || event->button() == Qt::MiddleButton) {
        const bool pans = event->button() == Qt::MiddleButton || event->modifiers().testFlag(Qt::ShiftModifier) ||
                          event->position().y() > m_area.bottom();
        m_drag = Drag{event->position(), currentScale(), pans};
    }
}

void ChartView::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_drag)
        return pointAt(event->position());
    const QPointF moved = event->position() - m_drag->start;
    if (m_drag->pans) {
        m_view.pointAt(std::nullopt);
        return m_view.zoomTo(m_drag->x.panned(-moved.x() / m_area.width()));
    }
    // A flat drag chooses steps only, and leaves each chart to fit its own values.
    QRectF box = QRectF(m_drag->start, event->position()).normalized();
    if (box.height() < 4 * leastDrag)
        box = QRectF(box.left(), m_area.top(), box.width(), m_area.height());
    m_item->selection = box.width() >= leastDrag ? box : QRectF();
    present();
}

void ChartView::zoomToSelection()
{
    const QRectF box = std::exchange(m_item->selection, {}) & QRectF(m_area);
    if (box.isEmpty())
        return;
    m_view.change([&](ViewSettings& settings) {
        settings.xRange = plot().x.between(shareAt(box.left()), shareAt(box.right()));
        if (box.height() < m_area.height())
            settings.yRanges[m_spec.pattern] = plot().y.between(heightAt(box.bottom()), heightAt(box.top()));
    });
}

void ChartView::mouseReleaseEvent(QMouseEvent* /*event*/)
{
    m_drag.reset();
    zoomToSelection();
    m_view.pointAt(std::nullopt);
}

void ChartView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (event->position().y() < m_area.top())
        m_view.toggleMaximised(m_spec);
    else
        m_view.follow();
}

void ChartView::wheelEvent(QWheelEvent* event)
{
    // In the grid a bare wheel must scroll, or there would be nowhere to do so.
    const bool zooms = event->modifiers().testFlag(Qt::ControlModifier) || m_view.settings().maximised || hasFocus();
    event->setAccepted(zooms);
    if (zooms)
        m_view.zoomTo(currentScale().zoomed(std::clamp(shareAt(event->position().x()), 0.0, 1.0),
                                            std::pow(0.8, event->angleDelta().y() / 120.0)));
}

void ChartView::keyPressEvent(QKeyEvent* event)
{
    const int direction = event->key() == Qt::Key_Left ? -1 : 1;
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
        if (!event->modifiers().testFlag(Qt::ShiftModifier))
            return m_view.zoomTo(currentScale().panned(0.1 * direction));
        m_pointedAt = true;
        return m_view.pointAt(plot().x.valueAt(
            std::clamp((m_view.cursor() ? plot().x.shareOf(*m_view.cursor()) : 0.5) + 0.01 * direction, 0.0, 1.0)));
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return m_view.zoomTo(currentScale().zoomed(0.5, 0.8));
    case Qt::Key_Minus:
        return m_view.zoomTo(currentScale().zoomed(0.5, 1.25));
    case Qt::Key_P:
        return m_view.togglePin(m_spec);
    case Qt::Key_Return:
    case Qt::Key_Enter:
        return m_view.toggleMaximised(m_spec);
    default:
        event->ignore();
    }
}

void ChartView::focusInEvent(QFocusEvent* /*event*/)
{
    m_item->focused = true;
    present();
}

void ChartView::focusOutEvent(QFocusEvent* /*event*/)
{
    m_item->focused = false;
    present();
}

void ChartView::contextMenuEvent(QContextMenuEvent* event)
{
    emit menuRequested(event->globalPos());
}

QString ChartView::toolTipAt(QPoint position) const
{
    std::vector<std::string> lines;
    if (position.y() < m_area.top()) {
        lines = plot().notes;
        lines.insert(lines.begin(), m_spec.pattern);
    }
    for (const ChartMark& mark : content().marks) {
        if (m_area.contains(position) &&
            std::abs(plot().x.shareOf(mark.x) - shareAt(position.x())) * m_area.width() < leastDrag)
            lines.push_back(mark.text);
    }
    return plainToolTip(toQt(joined(lines, "\n")));
}

bool ChartView::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::ToolTip) {
        const auto* const help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), toolTipAt(help->pos()), this);
        return true;
    }
    if (event->type() == QEvent::Leave) {
        m_pointedAt = false;
        m_view.pointAt(std::nullopt);
        // The wheel scrolls again once the pointer has left the chart that was clicked.
        if (!m_drag && !m_view.settings().maximised && hasFocus())
            parentWidget()->setFocus();
    }
    return QChartView::viewportEvent(event);
}

} // namespace stepwatch::ui
