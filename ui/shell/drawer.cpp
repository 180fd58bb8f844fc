#include "ui/shell/drawer.h"

#include "ui/common/controls.h"
#include "ui/common/icons.h"

#include <QKeyEvent>
#include <QStyleOptionTab>
#include <QToolButton>

namespace stepwatch::ui {

namespace {

/// A tab bar in which no tab looks selected while the drawer is closed.
class DrawerTabs : public QTabBar {
public:
    explicit DrawerTabs(const QWidget* pages) : m_pages(pages) {}

protected:
    void initStyleOption(QStyleOptionTab* option, int index) const override
    {
        QTabBar::initStyleOption(option, index);
        if (m_pages->isHidden())
            option->state.setFlag(QStyle::State_Selected, false);
    }

    /// Space and Return act as a click. Left and Right only move between the tabs.
    void keyPressEvent(QKeyEvent* event) override
    {
        if (event->key() == Qt::Key_Space || event->key() == Qt::Key_Return)
            emit tabBarClicked(currentIndex());
        else
            QTabBar::keyPressEvent(event);
    }

private:
    const QWidget* m_pages;
};

} // namespace

Drawer::Drawer()
    : m_pages(new QStackedWidget), m_tabs(named(new DrawerTabs(m_pages), tr("Panels"))),
      m_fill(new QAction(themedIcon("maximise"), tr("Fill the &Window"), this))
{
    m_tabs->setExpanding(false);
    m_tabs->setDocumentMode(true);
    m_fill->setCheckable(true);
    m_fill->setShortcut(QKeySequence("Ctrl+M"));
    auto* const fill = named(new QToolButton, tr("Fill the window"));
    fill->setDefaultAction(m_fill);
    fill->setAutoRaise(true);
    fill->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_fill->setToolTip(tr("Give this tab the whole window, or bring the charts back (Ctrl+M)"));
    QBoxLayout* const bar = row({m_tabs, fill});
    bar->setStretch(0, 1);
    bar->setContentsMargins(0, 0, panelGap, 0);
    setLayout(column({bar, m_pages}, 0));
    connect(m_fill, &QAction::toggled, this, &Drawer::setFilling);
    layout()->setSpacing(0);
    connect(m_tabs, &QTabBar::currentChanged, m_pages, &QStackedWidget::setCurrentIndex);
    connect(m_pages, &QStackedWidget::currentChanged, this, &Drawer::toggled);
    connect(m_tabs, &QTabBar::tabBarClicked, this,
            [this](int index) { togglePage(index < 0 ? m_pages->currentWidget() : m_pages->widget(index)); });
    m_pages->hide();
}

void Drawer::addPage(QWidget* page)
{
    const int index = m_pages->addWidget(page);
    m_tabs->addTab(page->windowTitle());
    m_tabs->setTabToolTip(index, tr("%1. A second click puts it away.").arg(page->accessibleDescription()));
    connect(page, &QWidget::windowTitleChanged, this,
            [this, index](const QString& title) { m_tabs->setTabText(index, title); });
    setOpen(false);
}

void Drawer::togglePage(QWidget* page)
{
    const bool wasOnShow = !m_pages->isHidden() && m_pages->currentWidget() == page;
    m_tabs->setCurrentIndex(m_pages->indexOf(page));
    if (wasOnShow || m_pages->isHidden())
        setOpen(!wasOnShow);
    if (!wasOnShow)
        page->setFocus();
    emit toggled();
}

QString Drawer::openPage() const
{
    return m_pages->isHidden() ? QString() : m_pages->currentWidget()->objectName();
}

void Drawer::showPage(const QString& name)
{
    QWidget* const page = name.isEmpty() ? nullptr : m_pages->findChild<QWidget*>(name, Qt::FindDirectChildrenOnly);
    if (page != nullptr)
        m_tabs->setCurrentIndex(m_pages->indexOf(page));
    if (m_pages->isHidden() != (page == nullptr))
        setOpen(page != nullptr);
}

void Drawer::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape && m_fill->isChecked())
        stopFilling();
    else
        QWidget::keyPressEvent(event);
}

void Drawer::setFilling(bool fills)
{
    auto* const splitter = static_cast<QSplitter*>(parentWidget());
    if (fills) {
        if (m_pages->isHidden())
            togglePage(m_pages->currentWidget());
        m_sizesBeforeFilling = splitter->sizes();
        m_pages->currentWidget()->setFocus();
    }
    splitter->widget(0)->setVisible(!fills);
    if (!fills)
        splitter->setSizes(m_sizesBeforeFilling);
    m_fill->setIcon(themedIcon(fills ? "restore" : "maximise"));
}

void Drawer::setOpen(bool open)
{
    if (!open)
        stopFilling();
    m_pages->setVisible(open);
    m_tabs->update();
    setMaximumHeight(open ? QWIDGETSIZE_MAX : m_tabs->sizeHint().height());
    if (auto* const splitter = qobject_cast<QSplitter*>(parentWidget()))
        splitter->setSizes(open ? QList<int>{window()->height() * 57 / 100, window()->height() * 35 / 100}
                                : QList<int>{splitter->height(), maximumHeight()});
}

} // namespace stepwatch::ui
