#include "ui/export/figure_dialog.h"

#include "stepwatch/base/text/unicode.h"
#include "ui/common/controls.h"
#include "ui/common/icons.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QFormLayout>
#include <QGuiApplication>
#include <QScrollArea>

namespace stepwatch::ui {

FigureDialog::FigureDialog(Plotter plotter, const FigureStyle& style, QWidget* parent)
    : QDialog(parent), m_plotter(std::move(plotter)), m_size(textField(tr("Figure size"), tr("85x60mm, or 1200x800"))),
      m_fontSize(textField(tr("Font size"), tr("to suit the size"))), m_legend(named(new QComboBox, tr("Legend"))),
      m_title(textField(tr("Figure title"), tr("the chart's own"))),
      m_hasTitle(named(new QCheckBox(tr("Title")), tr("Show the title"))),
      m_xLabel(textField(tr("X label"), tr("the axis's own"))),
      m_yLabel(textField(tr("Y label"), tr("the metric's name"))), m_entryList(new QWidget),
      m_entryFields(column({1}, 0)), m_legendTexts(style.legendTexts), m_preview(named(new QLabel, tr("Preview"))),
      m_remarks(named(plainLabel(), tr("Figure remarks")))
{
    setWindowTitle(tr("Figure"));
    m_size->setText(style.size ? toQt(style.size->text()) : QString());
    m_fontSize->setText(style.fontSize ? QString::number(*style.fontSize) : QString());
    for (const std::string_view name : FigureStyle::legendNames)
        m_legend->addItem(toQt(name));
    m_legend->setCurrentIndex(static_cast<int>(style.legend));
    m_hasTitle->setChecked(true);
    m_preview->setAlignment(Qt::AlignCenter);
    m_preview->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_preview->setBackgroundRole(QPalette::Mid);
    m_preview->setAutoFillBackground(true);
    m_remarks->setFixedWidth(280);
    setTextColour(m_remarks, Theme::current().warning);

    m_actions << button(tr("&Copy"), this, [this] {
        QGuiApplication::clipboard()->setImage(m_figure->image());
        finish();
    });
    m_actions << button(tr("&Save…"), this, [this] {
        const QString path =
            askWhereToSave(this, tr("Save Figure"), "figure",
                           {tr("PNG image (*.png)"), tr("SVG drawing (*.svg)"), tr("PDF document (*.pdf)")});
        if (path.isEmpty())
            return;
        emit saveRequested(path, m_figure->writerTo(path.toStdString()));
        finish();
    });
    auto* const form = new QFormLayout;
    form->addRow(tr("Si&ze"), m_size);
    form->addRow(tr("&Font, points"), m_fontSize);
    form->addRow(tr("&Legend"), m_legend);
    form->addRow(m_hasTitle, m_title);
    form->addRow(tr("&x label"), m_xLabel);
    form->addRow(tr("&y label"), m_yLabel);
    auto* const fields = new QWidget;
    fields->setLayout(m_entryFields);
    auto* const scroller = new QScrollArea;
    scroller->setWidget(fields);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFocusPolicy(Qt::NoFocus);
    m_entryList->setLayout(column({new QLabel(tr("Rename the legend's entries")), scroller}, 0));
    m_entryList->hide();
    QBoxLayout* const buttons = dialogButtons(this, m_actions[1]);
    buttons->insertWidget(2, m_actions[0]);
    QBoxLayout* const controls = column({form, m_entryList, m_remarks, 1, buttons}, 0);
    controls->setStretchFactor(m_entryList, 100);
    QBoxLayout* const whole = row({controls, m_preview}, dialogMargin);
    whole->setStretchFactor(m_preview, 1);
    setLayout(whole);

    for (QLineEdit* const field : {m_size, m_fontSize, m_title, m_xLabel, m_yLabel})
        connect(field, &QLineEdit::textChanged, this, &FigureDialog::outdate);
    connect(m_legend, &QComboBox::currentIndexChanged, this, &FigureDialog::outdate);
    connect(m_hasTitle, &QCheckBox::toggled, this, &FigureDialog::outdate);
    connect(m_hasTitle, &QCheckBox::toggled, m_title, &QWidget::setEnabled);
    resize(1100, 560);
    outdate();
}

void FigureDialog::outdate()
{
    for (QPushButton* const action : m_actions)
        action->setEnabled(false);
    m_replot.request();
}

/// Adds a field for each entry that has none yet. A larger layer map has room for more runs.
void FigureDialog::listEntries(const std::vector<LegendKey>& entries)
{
    for (const LegendKey& entry : entries) {
        if (!m_listedEntries.insert(entry.name).second)
            continue;
        const QString name = toQt(printable(entry.name));
        QLineEdit* const field =
            textField(tr("Legend entry %1").arg(name), entry.detail.empty() ? toQt(printable(entry.label)) : name);
        field->setToolTip(plainToolTip(name));
        if (entry.colour)
            field->addAction(swatchIcon(QColor(*entry.colour)), QLineEdit::LeadingPosition);
        if (const auto text = m_legendTexts.find(entry.name); text != m_legendTexts.end())
            field->setText(toQt(text->second));
        connect(field, &QLineEdit::textChanged, this, [this, key = entry.name](const QString& text) {
            if (text.trimmed().isEmpty())
                m_legendTexts.erase(key);
            else
                m_legendTexts[key] = text.trimmed().toStdString();
            outdate();
        });
        const int place = m_entryFields->count() - 1;
        m_entryFields->insertWidget(place, field);
        setTabOrder(place == 0 ? m_yLabel : m_entryFields->itemAt(place - 1)->widget(), field);
    }
    m_entryList->setVisible(!m_listedEntries.empty() && m_style.legend != FigureStyle::Legend::None);
}

Result<FigureStyle> FigureDialog::typedStyle() const
{
    const auto wordsIn = [](const QLineEdit* field) {
        return field->text().trimmed().isEmpty() ? std::nullopt : std::optional(field->text().toStdString());
    };
    FigureStyle style{.legend = static_cast<FigureStyle::Legend>(m_legend->currentIndex()),
                      .title = m_hasTitle->isChecked() ? wordsIn(m_title) : "",
                      .xLabel = wordsIn(m_xLabel),
                      .yLabel = wordsIn(m_yLabel),
                      .legendTexts = m_legendTexts};
    if (const auto text = wordsIn(m_fontSize)) {
        style.fontSize = parseTypedNumber(*text);
        if (!(style.fontSize >= FigureStyle::smallestFont && style.fontSize <= FigureStyle::largestFont))
            return failure(tr("The font size must be from %1 to %2 points.")
                               .arg(FigureStyle::smallestFont)
                               .arg(FigureStyle::largestFont)
                               .toStdString());
    }
    const auto text = wordsIn(m_size);
    return !text ? style : FigureStyle::Size::parse(*text).map([&](const FigureStyle::Size& size) {
        style.size = size;
        return style;
    });
}

void FigureDialog::replot()
{
    const Result<FigureStyle> style = typedStyle();
    if (!style)
        return m_remarks->setText(toQt(style.error().message));
    m_job.request(
        [plotter = m_plotter, style] { return Result<Figure::Panels>(plotter(*style)); },
        [this, style](const Result<Figure::Panels>& panels) {
            if (!panels)
                return m_remarks->setText(tr("The figure cannot be drawn: %1").arg(toQt(panels.error().message)));
            if (typedStyle().value_or(FigureStyle{.fontSize = 0}) != *style)
                return;
            m_style = *style;
            m_figure = std::make_unique<Figure>(*panels, m_style);
            listEntries(Figure::legendEntries(*panels));
            const std::vector<std::string>& warnings = m_figure->warnings();
            const std::size_t shown = std::min<std::size_t>(warnings.size(), 4);
            m_remarks->setText(
                toQt(joined(std::span(warnings).first(shown), "\n\n") +
                     (shown < warnings.size() ? "\n\nand " + counted(warnings.size() - shown, "more remark") : "")));
            for (QPushButton* const action : m_actions)
                action->setEnabled(true);
            showPreview();
        });
}

void FigureDialog::showPreview()
{
    if (!m_figure)
        return;
    QImage image = m_figure->preview((m_preview->size() - QSize(24, 24)) * devicePixelRatioF());
    image.setDevicePixelRatio(devicePixelRatioF());
    m_preview->setPixmap(QPixmap::fromImage(std::move(image)));
}

void FigureDialog::resizeEvent(QResizeEvent* /*event*/)
{
    showPreview();
}

void FigureDialog::finish()
{
    emit finishedWith({.size = m_style.size,
                       .fontSize = m_style.fontSize,
                       .legend = m_style.legend,
                       .legendTexts = m_style.legendTexts});
    accept();
}

} // namespace stepwatch::ui
