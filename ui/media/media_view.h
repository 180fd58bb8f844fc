#pragma once

#include "stepwatch/plot/media/chosen_media.h"

#include <QWidget>

namespace stepwatch::ui {

/// The inside of a card that shows the items of one step.
class MediaView : public QWidget {
    Q_OBJECT

public:
    /// Shows a prepared result. It must be called on the window's thread.
    using Showing = std::function<void()>;
    /// Decodes media on a background thread, and must not touch the view.
    using Job = std::function<Showing(const std::shared_ptr<const ReadMedia>&)>;

    virtual Job prepare() = 0;

    /// Discards what the view holds, because it is about to show media of another name.
    virtual void clear() = 0;

    virtual bool wantsEveryStep() const { return false; }

signals:
    /// Emitted when the view needs a new job for the same items.
    void outdated();
    void enlargementRequested();
};

} // namespace stepwatch::ui
