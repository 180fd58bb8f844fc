#include "ui/remote/link_banner.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {

LinkBanner::LinkBanner(RunStore& store) : m_store(store), m_text(named(plainLabel(), tr("Link trouble")))
{
    setFrameShape(StyledPanel);
    m_text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    QBoxLayout* const layout = row({m_text, button(tr("Reconnect"), &store, &RunStore::reconnect)}, panelGap);
    layout->setStretchFactor(m_text, 1);
    setLayout(layout);
    connect(&store, &RunStore::linksChanged, this, &LinkBanner::refresh);
    hide();
}

void LinkBanner::refresh()
{
    QStringList lines;
    for (const LinkStatus& link : m_store.connections()) {
        if (const std::string explanation = explainLink(link); !explanation.empty())
            lines << toQt(explanation);
    }
    m_text->setText(lines.join('\n'));
    setTextColour(m_text, Theme::current().warning);
    setVisible(!lines.isEmpty());
}

} // namespace stepwatch::ui
