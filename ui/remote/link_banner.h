#pragma once

#include "ui/models/run_store.h"

#include <QFrame>

class QLabel;

namespace stepwatch::ui {

/// A banner above the charts that says which of them are out of date, and why. Hidden while every connection is up.
class LinkBanner : public QFrame {
    Q_OBJECT

public:
    explicit LinkBanner(RunStore& store);

private:
    void refresh();

    RunStore& m_store;
    QLabel* m_text;
};

} // namespace stepwatch::ui
