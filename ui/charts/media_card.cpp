#include "ui/charts/media_card.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/plot/media/sheet.h"
#include "ui/charts/sketch_chart.h"
#include "ui/common/controls.h"
#include "ui/common/fonts.h"
#include "ui/common/text.h"
#include "ui/media/picture_view.h"
#include "ui/media/sheet_view.h"

#include <QApplication>
#include <QKeyEvent>
#include <QToolButton>

namespace stepwatch::ui {
namespace {

class CurvesView : public MediaView {
public:
    explicit CurvesView(ViewState& view) : m_sketch(new SketchView(tr("Precision and recall"), view))
    {
        m_sketch->setAttribute(Qt::WA_TransparentForMouseEvents);
        m_sketch->setFocusPolicy(Qt::NoFocus);
        m_sketch->setFrameShape(QFrame::NoFrame);
        setLayout(column({m_sketch}, 0));
    }

    Job prepare() override
    {
        return [this](const std::shared_ptr<const ReadMedia>& media) -> Showing {
            Sketch sketch = sketchOfCurves(*media);
            // The card shows the title already.
            if (!sketch.isEmpty())
                sketch.title.clear();
            return [this, sketch] { m_sketch->setSketch(sketch); };
        };
    }

    void clear() override { m_sketch->setSketch({}); }

private:
    SketchView* m_sketch;
};

MediaView* viewFor(Chart::Kind kind, bool isEnlarged, ViewState& view)
{
    if (kind == Chart::Kind::Pictures)
        return new PictureView(isEnlarged);
    return kind == Chart::Kind::Sheet ? static_cast<MediaView*>(new SheetView(isEnlarged)) : new CurvesView(view);
}

} // namespace

MediaCard::MediaCard(Chart::Kind kind, bool isEnlarged, ViewState& view, QWidget* parent)
    : Card(view, parent), m_inside(viewFor(kind, isEnlarged, view)), m_slider(new StepSlider),
      m_place(named(oneLineLabel(), tr("Step on show"))), m_newest(named(new QToolButton, tr("Newest")))
{
    m_place->setFont(labelFont());
    m_place->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_newest->setText(tr("Newest"));
    m_newest->setToolTip(tr("Go back to the newest items, and stay with them (End)"));
    m_newest->setFont(labelFont());
    m_newest->setAutoRaise(true);
    m_newest->setFocusPolicy(Qt::NoFocus);
    QBoxLayout* const whole = column({m_inside, row({m_slider, m_place, m_newest})});
    whole->setContentsMargins(10, titleHeight, 8, 3);
    whole->setSpacing(2);
    whole->setStretchFactor(m_inside, 1);
    whole->setSizeConstraint(QLayout::SetNoConstraint);
    setLayout(whole);
    if (isEnlarged && kind != Chart::Kind::Curves)
        setFocusProxy(m_inside);

    for (const auto signal : {&ViewState::cursorMoved, &ViewState::heldChanged})
        connect(&view, signal, this, [this] { refresh(Reading::IfChosenAnew); });
    connect(m_inside, &MediaView::outdated, this, [this] { refresh(Reading::ForTheView); });
    connect(m_inside, &MediaView::enlargementRequested, this, &MediaCard::toggleMaximised);
    connect(m_newest, &QToolButton::clicked, this, [this] { goTo(std::nullopt); });
    connect(m_slider, &StepSlider::dragged, this, [this](Step step) {
        m_draggedTo = step;
        refresh(Reading::IfChosenAnew);
    });
    connect(m_slider, &StepSlider::released, this, [this] {
        m_draggedTo.reset();
        goTo(m_chosen ? std::optional(m_chosen->step) : std::nullopt);
        m_view.endGesture();
    });
    m_doubts.callOnTimeout(this, &MediaCard::readAgainIfInDoubt);
    m_doubts.start(4000);
}

void MediaCard::clear()
{
    m_frame.reset();
    m_chosen.reset();
    m_read.reset();
    m_draggedTo.reset();
    m_inside->clear();
    m_place->clear();
    update();
}

Card::Job MediaCard::prepare(std::shared_ptr<const Frame> frame)
{
    const bool hasOtherTheme = m_frame && m_frame->theme != frame->theme;
    m_frame = std::move(frame);
    refresh(hasOtherTheme ? Reading::ForTheView : Reading::IfChosenAnew);
    update(0, 0, width(), titleHeight);
    return [] { return [] {}; };
}

MediaPosition MediaCard::mediaPosition() const
{
    PlotSettings settings = m_view.plot();
    settings.held = m_view.held();
    return m_draggedTo ? MediaPosition{.step = m_draggedTo} : MediaPosition::on(chart(), settings, m_view.cursor());
}

void MediaCard::refresh(Reading reading)
{
    if (!m_frame)
        return;
    const ChosenMedia chosen = ChosenMedia::of(chart(), m_frame->runs, mediaPosition());
    const bool wantsAll = m_inside->wantsEveryStep();
    m_slider->showStep(wantsAll ? StepRange() : chosen.steps, m_draggedTo.value_or(chosen.step));
    // Fix the width for the last step's label, or the slider would move under the pointer.
    m_place->setFixedWidth(m_place->fontMetrics().horizontalAdvance(
                               toQt("step " + groupedNumber(chosen.steps.empty() ? 0 : chosen.steps.last))) +
                           6);
    m_place->setText(wantsAll ? tr("all") : toQt(chosen.place));
    m_newest->setEnabled(chart().step || m_view.held());
    const bool isSame = m_chosen && m_chosen->note == chosen.note &&
                        (wantsAll ? m_chosen->countEver == chosen.countEver &&
                                        std::ranges::equal(m_chosen->items, chosen.items, {}, &ChosenMedia::Item::runId,
                                                           &ChosenMedia::Item::runId)
                                  : m_chosen->items == chosen.items);
    m_chosen = chosen;
    if (isSame && reading == Reading::IfChosenAnew)
        return;

    using Shown = std::pair<std::shared_ptr<const ReadMedia>, MediaView::Showing>;
    m_job.setQueue(mediaQueueOf(chosen.roots));
    m_job.request(
        [chosen, wantsAll, chart = chart(), frame = m_frame, earlier = reading == Reading::Again ? nullptr : m_read,
         job = m_inside->prepare()] {
            const auto read = std::make_shared<const ReadMedia>(ReadMedia::of(
                wantsAll ? ChosenMedia::of(chart, frame->runs, {.isEveryStep = true}) : chosen, earlier.get()));
            return Result<Shown>({read, job(read)});
        },
        [this, id = chart().id](const Result<Shown>& shown) {
            if (id != chart().id)
                return;
            if (!shown)
                return m_place->setText(toQt(shown.error().message));
            if (!std::exchange(m_read, shown->first))
                update();
            shown->second();
        });
}

/// A file may have been caught half written or out of reach, and MLflow adds to a table in place.
void MediaCard::readAgainIfInDoubt()
{
    if (!m_read || !m_chosen || m_job.isBusy() || !isVisible() || m_inside->wantsEveryStep())
        return;
    const bool hasFailure = !std::ranges::all_of(m_read->contents, &Result<MediaContent>::has_value);
    const bool isOfWholeFiles = !m_read->items.empty() && m_read->items.front().item.form == MediaItem::Form::File;
    if (hasFailure || (m_chosen->isLive && isOfWholeFiles && !isAncestorOf(QApplication::focusWidget())))
        refresh(hasFailure && !isOfWholeFiles ? Reading::ForTheView : Reading::Again);
}

void MediaCard::goTo(std::optional<Step> step)
{
    if (!step && m_view.held())
        m_view.hold(std::nullopt);
    m_view.apply(edits::showStep(chart().id, step));
    refresh(Reading::IfChosenAnew);
}

void MediaCard::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), Theme::current().card);
    paintBorder(painter);
    painter.setFont(headingFont());
    painter.setPen(Theme::current().text);
    const QRect title(10, 1, width() - 12 - buttonRoom, titleHeight);
    painter.drawText(
        title, Qt::AlignVCenter,
        painter.fontMetrics().elidedText(toQt(printable(chart().shownTitle())), Qt::ElideMiddle, title.width()));
    if (m_read)
        return;
    painter.setFont(labelFont());
    painter.setPen(Theme::current().faintText);
    painter.drawText(rect(), Qt::AlignCenter, tr("Reading…"));
}

void MediaCard::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    if (key == Qt::Key_End)
        goTo(std::nullopt);
    else if ((key == Qt::Key_Left || key == Qt::Key_Right) && m_frame && m_chosen)
        goTo(neighbourStep(chart(), m_frame->runs, m_chosen->step, key == Qt::Key_Right));
    else
        Card::keyPressEvent(event);
}

void MediaCard::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    toggleMaximised();
}

} // namespace stepwatch::ui
