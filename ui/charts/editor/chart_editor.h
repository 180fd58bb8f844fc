#pragma once

#include "ui/common/assisted_field.h"
#include "ui/models/run_store.h"

#include <QScrollArea>

class QComboBox;
class QFormLayout;
class QLabel;
class QPushButton;

namespace stepwatch::ui {

class CurveList;

/// Changes the chart that ViewState::editedChart names, as one types.
class ChartEditor : public QScrollArea {
    Q_OBJECT

public:
    ChartEditor(RunStore& store, ViewState& view);

signals:
    void newChartRequested();

protected:
    void showEvent(QShowEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragMoveEvent(QDragMoveEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    /// Says which charts a control applies to; null means all.
    using Applies = std::function<bool(const Chart&)>;
    using Change = std::function<void(Chart&)>;

    /// One row of the form.
    struct Control {
        QWidget* widget = nullptr;
        Applies onlyFor;
        std::function<void(const Chart&)> show;
    };

    void addTyped(const QString& name, const QString& placeholder, Applies onlyFor,
                  std::function<std::string(const Chart&)> textOf,
                  std::function<Result<Change>(const std::string&)> parse);
    void addBounds(const QString& name, Bounds ChartScales::*bounds, std::optional<Interval> ChartScales::*zoom,
                   Applies onlyFor);
    /// Adds a combo box. `choices` returns its items with their changes, and is called whenever the chart is shown.
    void addChoice(const QString& name, Applies onlyFor,
                   std::function<std::vector<std::pair<QString, Change>>(const Chart&)> choices);
    void addAxes();
    void addComparisons();
    void addLooks();
    AxisUnit xUnit() const;

    void change(const QString& what, const Change& change);
    void start();
    void refresh();

    RunStore& m_store;
    ViewState& m_view;
    QWidget* m_page;
    QWidget* m_emptyPage;
    QFormLayout* m_form;
    CurveList* m_curves;
    QPushButton* m_reset;
    std::vector<Control> m_controls;
    bool m_isChanging = false;
    Throttle m_refresh;
};

} // namespace stepwatch::ui
