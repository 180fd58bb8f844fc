#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/storage/remote/link_status.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// A storage through which one remote root is read, with extra calls for the Library. Readers see only a Storage, and
/// never an outage: a call either waits it out or is answered from the local copy.
class RemoteView : public Storage {
public:
    /// Starts a poll on this thread: later calls return no cached attributes from before it, unless `takesAnyAge`.
    /// Without this call, cached attributes of any age are used.
    virtual void beginPoll(bool takesAnyAge) const = 0;

    /// A clock that stops while the connection is down, so that an outage is not mistaken for a silent trainer.
    virtual const Clock& clock() const = 0;

    virtual LinkStatus status() const = 0;

    /// Returns true once, when a view that has been answering offline first gets a connection.
    virtual bool takeFirstConnection() = 0;

    /// Whether a call has failed because the connection was lost.
    virtual bool wasCutOff() const = 0;

    /// Fails the calls that are waiting, and all later ones.
    virtual void cancelCalls() = 0;
};

} // namespace stepwatch
