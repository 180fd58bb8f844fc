#include "ui/charts/frame_renderer.h"

#include "stepwatch/base/os/parallel.h"
#include "ui/common/text.h"

namespace stepwatch::ui {

FrameRenderer::FrameRenderer(std::function<Frame()> describe)
    : m_describe(std::move(describe)), m_frames(16, [this] { startFrame(); })
{}

void FrameRenderer::outdate(Card* card)
{
    if (std::ranges::find(m_outdated, card, &QPointer<Card>::data) == m_outdated.end())
        m_outdated.emplace_back(card);
    m_frames.request();
}

void FrameRenderer::startFrame()
{
    if (m_job.isBusy() || m_outdated.empty())
        return;
    m_frames.cancel();
    const auto frame = std::make_shared<const Frame>(m_describe());
    std::vector<std::pair<QPointer<Card>, std::string>> cards;
    std::vector<Card::Job> jobs;
    for (const QPointer<Card>& card : std::exchange(m_outdated, {})) {
        if (card && card->isVisible()) {
            cards.emplace_back(card, card->chart().id);
            jobs.push_back(card->prepare(frame));
        }
    }
    using Showings = std::vector<Card::Showing>;
    auto work = [jobs = std::move(jobs)]() -> Result<Showings> {
        Showings showings(jobs.size());
        HelperThreads().forEach(jobs.size(), [&](std::size_t i) { showings[i] = jobs[i](); });
        return showings;
    };
    m_job.request(std::move(work), [this, cards = std::move(cards)](const Result<Showings>& showings) {
        if (!m_outdated.empty())
            m_frames.request();
        if (!showings)
            return emit failed(toQt(showings.error().message));
        for (std::size_t i = 0; i < cards.size(); ++i) {
            if (const auto& [card, id] = cards[i]; card && card->chart().id == id)
                (*showings)[i]();
        }
    });
}

} // namespace stepwatch::ui
