#include "ui/compare/column_picker.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QHeaderView>
#include <QKeyEvent>

namespace stepwatch::ui {
namespace {

constexpr std::size_t mostColumnChoices = 300;

} // namespace

ColumnPicker::ColumnPicker(ViewState& view, QWidget* parent)
    : QFrame(parent, Qt::Popup), m_view(view),
      m_search(searchField(tr("Column search"), tr("Search metrics, config keys, host, command…"))),
      m_model(new TableModel({tr("Column"), tr("From")}, this)),
      m_list(new ListView(tr("Column choices"), tr("No column has those words")))
{
    setFrameShape(StyledPanel);
    setAttribute(Qt::WA_NoMouseReplay);
    m_list->setModel(m_model);
    m_list->setHeaderHidden(true);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_list->setColumnWidth(1, fontMetrics().horizontalAdvance("config") + 3 * panelGap);
    setLayout(column({m_search, m_list,
                      row({1, button(tr("Default Columns"), this, [this] { m_view.apply(edits::resetColumns()); })})}));
    resize(380, 440);

    connect(m_search, &QLineEdit::textChanged, this, &ColumnPicker::search);
    connect(m_model, &TableModel::tickRequested, this,
            [this](const std::string& id, bool isTicked) { m_view.apply(edits::showColumn(id, isTicked)); });
    // A click anywhere in a row counts. One on the tick box arrives both ways, and asks for the same state twice.
    connect(m_list, &ListView::clicked, this, [this](const QModelIndex& index) {
        if (const std::string id = TableModel::keyOf(index); !id.empty())
            m_view.apply(edits::showColumn(id, !m_model->cell(index.siblingAtColumn(0)).ticked.value_or(false)));
    });
}

void ColumnPicker::setTable(std::shared_ptr<const TableAnswer> table)
{
    m_table = std::move(table);
    if (isVisible())
        m_choices.empty() ? search() : showChoices();
}

void ColumnPicker::openAt(const QWidget* anchor)
{
    m_search->clear();
    search();
    const QRect frame = anchor->window()->geometry();
    const QPoint corner = anchor->mapToGlobal(anchor->rect().bottomRight());
    const bool fitsBelow = corner.y() + height() <= frame.bottom();
    move(std::max(frame.left(), corner.x() - width()),
         fitsBelow ? corner.y() : std::max(frame.top(), corner.y() - anchor->height() - height()));
    show();
    m_search->setFocus();
}

void ColumnPicker::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Down)
        return m_list->enterFromAbove();
    const std::size_t place = m_list->hasFocus() ? std::max(0, m_list->currentIndex().row()) : 0;
    if (place >= m_choices.size() || (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter))
        return QFrame::keyPressEvent(event);
    const TableColumn& chosen = m_choices[place];
    m_view.apply(edits::showColumn(chosen.id(), !m_table->shows(chosen)));
    m_search->selectAll();
}

void ColumnPicker::search()
{
    if (m_table)
        m_choices = m_table->choices(m_search->text().toStdString(), mostColumnChoices);
    showChoices();
    m_list->scrollToTop();
}

void ColumnPicker::showChoices()
{
    const QColor faint = Theme::current().faintText;
    std::vector<TableRow> rows = transformed(m_choices, [&](const TableColumn& choice) {
        return TableRow{choice.id(),
                        {{.text = toQt(choice.title()), .ticked = m_table->shows(choice)},
                         {.text = toQt(choice.origin()), .colour = faint}}};
    });
    if (rows.size() == mostColumnChoices)
        rows.push_back({"", {{.text = tr("Search for the others"), .colour = faint}}});
    m_model->setRows(std::move(rows));
}

} // namespace stepwatch::ui
