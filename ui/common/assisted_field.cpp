#include "ui/common/assisted_field.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QCompleter>
#include <QCoreApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>
#include <QStandardItemModel>
#include <QTreeView>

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

    auto* const list = named(new QTreeView, tr("%1: completions").arg(edit->accessibleName()));
    m_choices = new QStandardItemModel(0, 2, this);
    m_completer = new QCompleter(m_choices, this);
    m_completer->setPopup(list);
    m_completer->setWidget(m_edit);
    m_completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    m_completer->setMaxVisibleItems(9);
    list->setRootIsDecorated(false);
    list->setHeaderHidden(true);
    list->setEditTriggers(QAbstractItemView::NoEditTriggers);
    list->installEventFilter(this);
    connect(m_completer, qOverload<const QModelIndex&>(&QCompleter::activated), this,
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

/// The completions would cover half of it.
void AssistedField::showRemark()
{
    m_remark->setVisible(!m_remark->text().isEmpty() && (m_completer == nullptr || !m_completer->popup()->isVisible()));
}

void AssistedField::offer()
{
    auto* const list = static_cast<QTreeView*>(m_completer->popup());
    const std::size_t cursor = m_edit->text().left(m_edit->cursorPosition()).toUtf8().size();
    m_offered = m_edit->hasFocus() ? m_complete(text(), cursor) : Completions();
    if (m_offered.choices.empty())
        return list->hide();
    m_choices->setRowCount(0);
    for (const auto& [text, remark] : m_offered.choices) {
        auto* const faint = new QStandardItem(toQt(remark));
        faint->setForeground(Theme::current().faintText);
        m_choices->appendRow({new QStandardItem(toQt(text)), faint});
    }
    m_completer->setCompletionPrefix({});
    const auto widthOf = [&](int column) {
        return static_cast<QAbstractItemView*>(list)->sizeHintForColumn(column) + 14;
    };
    list->setColumnWidth(0, std::min(widthOf(0), 420));
    const int width = list->columnWidth(0) + widthOf(1) + list->verticalScrollBar()->sizeHint().width();
    m_completer->complete(QRect(0, 0, std::max(width, m_edit->width()), m_edit->height()));
    // So that Enter keeps what was typed.
    list->setCurrentIndex({});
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
    const int row = m_completer->popup()->currentIndex().row();
    if (key == Qt::Key_Left || key == Qt::Key_Right || key == Qt::Key_Home || key == Qt::Key_End) {
        m_completer->popup()->hide();
        return QCoreApplication::sendEvent(m_edit, event);
    }
    if (key != Qt::Key_Tab && ((key != Qt::Key_Return && key != Qt::Key_Enter) || row < 0))
        return false;
    m_completer->popup()->hide();
    take(std::max(row, 0));
    return true;
}

void AssistedField::keyPressEvent(QKeyEvent* event)
{
    const bool leaves = event->key() == Qt::Key_Down && (m_completer == nullptr || !m_completer->popup()->isVisible());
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
