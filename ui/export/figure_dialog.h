#pragma once

#include "stepwatch/plot/caption.h"
#include "ui/charts/figure.h"
#include "ui/common/latest_job.h"
#include "ui/common/throttle.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QBoxLayout;
class QLabel;
class QLineEdit;

namespace stepwatch::ui {

/// Edits a figure's size, font, labels and legend, beside a live preview.
class FigureDialog : public QDialog {
    Q_OBJECT

public:
    /// Computes the figure's panels. It is called on a background thread.
    using Plotter = std::function<Figure::Panels(const FigureStyle&)>;

    FigureDialog(Plotter plotter, const FigureStyle& style, QWidget* parent);

signals:
    /// Emitted with the chosen style, without the title and the labels, which belong to this figure alone.
    void finishedWith(const stepwatch::FigureStyle& style);
    void saveRequested(const QString& path, const std::function<stepwatch::Result<void>()>& write);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    Result<FigureStyle> typedStyle() const;
    void outdate();
    void replot();
    void listEntries(const std::vector<LegendKey>& entries);
    void showPreview();
    void finish();

    Plotter m_plotter;
    QLineEdit* m_size;
    QLineEdit* m_fontSize;
    QComboBox* m_legend;
    QLineEdit* m_title;
    QCheckBox* m_hasTitle;
    QLineEdit* m_xLabel;
    QLineEdit* m_yLabel;
    QWidget* m_entryList;
    QBoxLayout* m_entryFields;
    std::set<std::string> m_listedEntries;
    LegendTexts m_legendTexts; ///< Also those of entries that this figure lacks.
    QLabel* m_preview;
    QLabel* m_remarks;
    QList<QPushButton*> m_actions;
    FigureStyle m_style;
    std::unique_ptr<Figure> m_figure;
    LatestJob m_job{figureQueue};
    Throttle m_replot{150, [this] { replot(); }};
};

} // namespace stepwatch::ui
