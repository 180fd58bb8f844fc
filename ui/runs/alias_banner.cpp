#include "ui/runs/alias_banner.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/workspace/alias_offers.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"

namespace stepwatch::ui {

AliasBanner::AliasBanner(RunStore& store, ViewState& view)
    : m_store(store), m_view(view), m_text(named(plainLabel(), tr("Offered alias")))
{
    setFrameShape(StyledPanel);
    m_text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QPushButton* const accept = button(tr("Combine"), this, [this] { answer(edits::acceptAlias); });
    accept->setToolTip(tr("Show them under the first name. File > Metric Aliases changes that later."));
    QBoxLayout* const layout =
        row({m_text, accept, button(tr("Keep Apart"), this, [this] { answer(edits::declineAlias); })}, panelGap);
    layout->setStretchFactor(m_text, 1);
    setLayout(layout);
    connect(&store, &RunStore::changed, this, [this] { m_searches.request(); });
    connect(&view, &ViewState::changed, this, [this] { m_searches.request(); });
    hide();
}

void AliasBanner::findOffers()
{
    // A run that is still to be read may tell two names apart.
    if (m_store.progress().loading() || !m_store.isUpToDate())
        return m_searches.request();
    m_job.request(
        [shown = m_store.shownRuns(), open = transformed(m_store.entries(), &ListedRun::run),
         view = m_view.settings()] { return Result<std::vector<Alias>>(offeredAliases(shown, open, view)); },
        [this](const Result<std::vector<Alias>>& offers) { showOffers(offers.value_or(std::vector<Alias>())); });
}

void AliasBanner::showOffers(std::vector<Alias> offers)
{
    m_offers = std::move(offers);
    setVisible(!m_offers.empty());
    if (m_offers.empty())
        return;
    const Alias& offer = m_offers.front();
    m_text->setText(tr("“%1” and “%2” look like one metric.")
                        .arg(toQt(printable(offer.name)), toQt(printable(joined(offer.others, "”, “")))) +
                    (m_offers.size() > 1 ? tr(" (1 of %1)").arg(m_offers.size()) : ""));
}

void AliasBanner::answer(ViewEdit (*edit)(Alias))
{
    if (m_offers.empty())
        return;
    m_job.cancel();
    m_view.apply(edit(m_offers.front()));
    showOffers({m_offers.begin() + 1, m_offers.end()});
}

} // namespace stepwatch::ui
