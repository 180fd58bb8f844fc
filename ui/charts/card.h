#pragma once

#include "stepwatch/plot/marks.h"
#include "stepwatch/plot/shown_run.h"
#include "ui/common/theme.h"
#include "ui/models/view_state.h"

#include <QWidget>

class QToolButton;

namespace stepwatch::ui {

/// All that the cards of one frame are drawn from. Any thread may read it.
struct Frame {
    std::vector<ShownRun> runs;
    PlotSettings settings;
    std::string emphasisedRun;
    const Theme* theme = nullptr;
    double pixelRatio = 1;
};

/// One place in the grid. It can be edited, pinned, maximised and dragged by its title; what it shows is up to its
/// kind. The grid reuses it for another chart of that kind as it scrolls.
class Card : public QWidget {
    Q_OBJECT

public:
    /// Puts what a job has worked out on its card. For the window's thread.
    using Showing = std::function<void()>;
    /// Runs on another thread, one job of a card at a time, and must not touch the card.
    using Job = std::function<Showing()>;

    Card(ViewState& view, QWidget* parent);

    const Chart& chart() const { return m_chart; }

    void setChart(Chart chart);

    virtual Job prepare(std::shared_ptr<const Frame> frame) = 0;

signals:
    void menuRequested(const std::optional<stepwatch::RunSpot>& spot, const QPoint& globalPosition);
    void noteRequested(const stepwatch::RunSpot& spot);
    void curveRequested(const std::string& metric);
    /// It needs a new frame, for a reason of its own.
    void outdated();

protected:
    static constexpr int titleHeight = 28;
    static constexpr int buttonRoom = 76;

    /// It is to show another chart, so what it has is of no use.
    virtual void clear() = 0;
    /// Where a note that is asked for there would go.
    virtual std::optional<RunSpot> spotAt(QPoint position) const = 0;

    QToolButton* addTitleButton();
    static void label(QToolButton* button, const QString& icon, const QString& text);
    void toggleMaximised();
    void paintBorder(QPainter& painter) const;

    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

    ViewState& m_view;

private:
    void togglePin();
    void updateButtons();

    Chart m_chart;
    std::optional<QPoint> m_titleGrip;
    QToolButton* m_edit;
    QToolButton* m_pin;
    QToolButton* m_maximise;
};

} // namespace stepwatch::ui
