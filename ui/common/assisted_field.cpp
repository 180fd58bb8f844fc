#include "ui/common/assisted_field.h"

#include "ui/common/controls.h"
#include "ui/common/offer_list.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QCoreApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>

namespace stepwatch::ui {

AssistedField::AssistedField(QLineEdit* edit, Complete complete)
    : m_edit(edit), m_remark(named(plainLabel(), tr("%1: remark").arg(edit->accessibleName()))),
      m_complete(std::move(complete))
{
    m_remark->hide();
    m_remark->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_remark->setTextInteractionFlags(Qt::TextSelectableByMouse);
    setLayout(column({m_edit, m_remark}, 0));
    layout()->setSpacing(2);
    setFocusProxy(m_edit);
    connect(m_edit, &QLineEdit::textEdited, this, &AssistedField::edited);
    if (!m_complete)
        return;

    m_offers = new OfferList(m_edit, tr("%1: completions").arg(edit->accessibleName()), 9);
    m_offers->list()->installEventFilter(this);
    connect(m_offers, qOverload<const QModelIndex&>(&QCompleter::activated), this,
            [this](const QModelIndex& index) { take(index.row()); });
    connect(m_edit, &QLineEdit::textEdited, this, &AssistedField::offer);
}

void AssistedField::setText(const std::string& text)
{
    if (this->text() != text)
        m_edit->setText(toQt(text));
}

void AssistedField::setRemark(const std::string& remark)
{
    m_remark->setText(toQt(remark));
    showRemark();
    setTextColour(m_remark, Theme::current().warning);
}

/// The remark is hidden while completions are shown, since they would cover half of it.
void AssistedField::showRemark()
{
    m_remark->setVisible(!m_remark->text().isEmpty() && (m_offers == nullptr || !m_offers->popup()->isVisible()));
}

void AssistedField::offer()
{
    QTreeView* const list = m_offers->list();
    const std::size_t cursor = m_edit->text().left(m_edit->cursorPosition()).toUtf8().size();
    m_offered = m_edit->hasFocus() ? m_complete(text(), cursor) : Completions();
    if (m_offered.choices.empty())
        return list->hide();
    m_offers->clear();
    for (const auto& [text, remark] : m_offered.choices)
        m_offers->add(toQt(text), toQt(remark));
    // Setting the prefix updates the list, so that it can be measured.
    m_offers->setCompletionPrefix({});
    const auto widthOf = [&](int column) {
        return static_cast<QAbstractItemView*>(list)->sizeHintForColumn(column) + 14;
    };
    list->setColumnWidth(0, std::min(widthOf(0), 420));
    const int width = list->columnWidth(0) + widthOf(1) + list->verticalScrollBar()->sizeHint().width();
    // No row is current, so that Enter keeps what was typed.
    m_offers->open(std::max(width, m_edit->width()), -1);
}

void AssistedField::take(int row)
{
    if (row < 0 || row >= std::ssize(m_offered.choices))
        return;
    const std::string whole = text();
    const QString before = toQt(whole.substr(0, m_offered.from) + m_offered.choices[row].text);
    m_edit->setText(before + toQt(std::string_view(whole).substr(std::min(m_offered.to, whole.size()))));
    m_edit->setCursorPosition(static_cast<int>(before.size()));
    emit edited();
}

/// Tab takes the first choice, as in a shell.
bool AssistedField::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Show || event->type() == QEvent::Hide)
        QMetaObject::invokeMethod(this, &AssistedField::showRemark, Qt::QueuedConnection);
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    const int row = m_offers->popup()->currentIndex().row();
    if (key == Qt::Key_Left || key == Qt::Key_Right || key == Qt::Key_Home || key == Qt::Key_End) {
        m_offers->popup()->hide();
        return QCoreApplication::sendEvent(m_edit, event);
    }
    if (key != Qt::Key_Tab && ((key != Qt::Key_Return && key != Qt::Key_Enter) || row < 0))
        return false;
    m_offers->popup()->hide();
    take(std::max(row, 0));
    return true;
}

void AssistedField::keyPressEvent(QKeyEvent* event)
{
    const bool leaves = event->key() == Qt::Key_Down && (m_offers == nullptr || !m_offers->popup()->isVisible());
    event->setAccepted(leaves);
    if (leaves)
        emit leftDownwards();
}

void AssistedField::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        setTextColour(m_remark, Theme::current().warning);
}

} // namespace stepwatch::ui
