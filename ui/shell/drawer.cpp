#include "ui/shell/drawer.h"

#include "ui/common/controls.h"

#include <QKeyEvent>
#include <QStyleOptionTab>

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

Drawer::Drawer() : m_pages(new QStackedWidget), m_tabs(named(new DrawerTabs(m_pages), tr("Panels")))
{
    m_tabs->setExpanding(false);
    m_tabs->setDocumentMode(true);
    m_tabs->setToolTip(tr("Click a tab to open it, and again to put it away"));
    setLayout(column({m_tabs, m_pages}, 0));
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

void Drawer::setOpen(bool open)
{
    m_pages->setVisible(open);
    m_tabs->update();
    setMaximumHeight(open ? QWIDGETSIZE_MAX : m_tabs->sizeHint().height());
    if (auto* const splitter = qobject_cast<QSplitter*>(parentWidget()))
        splitter->setSizes(open ? QList<int>{window()->height() * 57 / 100, window()->height() * 35 / 100}
                                : QList<int>{splitter->height(), maximumHeight()});
}

} // namespace stepwatch::ui
