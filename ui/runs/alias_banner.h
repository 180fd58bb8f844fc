#pragma once

#include "ui/models/run_store.h"

#include <QFrame>

class QLabel;

namespace stepwatch::ui {

/// A banner above the charts that offers one alias at a time. Hidden while there is none to offer.
class AliasBanner : public QFrame {
    Q_OBJECT

public:
    AliasBanner(RunStore& store, ViewState& view);

private:
    void findOffers();
    void showOffers(std::vector<Alias> offers);
    void answer(ViewEdit (*edit)(Alias));

    RunStore& m_store;
    ViewState& m_view;
    QLabel* m_text;
    std::vector<Alias> m_offers;
    LatestJob m_job;
    Throttle m_searches{1000, [this] { findOffers(); }};
};

} // namespace stepwatch::ui
