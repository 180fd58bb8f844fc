#pragma once

#include "stepwatch/control/steering.h"

#include <atomic>
#include <mutex>
#include <utility>

namespace stepwatch {

/// The queue of commands that wait for the trainer. The recorder's thread adds to it. Thread-safe.
class PendingCommands {
public:
    struct Offer {
        CommandRecord record;
        double expiresAt = 0; ///< In steady seconds.
    };

    void put(Offer offer, double now)
    {
        const std::scoped_lock lock(m_mutex);
        dropExpired(now);
        m_offers.push_back(std::move(offer));
        m_isEmpty = false;
    }

    /// Whether no command is waiting. Takes no lock.
    bool isEmpty() const { return m_isEmpty; }

    /// Removes and returns the commands that have not expired, oldest first.
    std::vector<Offer> take(double now)
    {
        const std::scoped_lock lock(m_mutex);
        dropExpired(now);
        m_isEmpty = true;
        return std::exchange(m_offers, {});
    }

private:
    void dropExpired(double now)
    {
        std::erase_if(m_offers, [&](const Offer& offer) { return offer.expiresAt <= now; });
    }

    std::mutex m_mutex;
    std::vector<Offer> m_offers;
    std::atomic<bool> m_isEmpty = true;
};

} // namespace stepwatch
