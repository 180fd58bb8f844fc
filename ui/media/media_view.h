#pragma once

#include "stepwatch/plot/media/moment.h"

#include <QWidget>

namespace stepwatch::ui {

/// The inside of a card that shows the items of one step.
class MediaView : public QWidget {
    Q_OBJECT

public:
    /// For the window's thread.
    using Showing = std::function<void()>;
    /// Decodes on another thread, and must not touch the view.
    using Job = std::function<Showing(const std::shared_ptr<const ReadMedia>&)>;

    virtual Job prepare() = 0;

    /// It is to show another name, so what it has is of no use.
    virtual void clear() = 0;

    virtual bool wantsEveryStep() const { return false; }

signals:
    /// It needs a new job for the same items.
    void outdated();
    void enlargementRequested();
};

} // namespace stepwatch::ui
