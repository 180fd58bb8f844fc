#pragma once

#include "stepwatch/base/result.h"

#include <QPointer>

#include <functional>
#include <string>

namespace stepwatch::ui {

/// The window never waits for a file or for maths. Such work goes to a lane: a thread that takes its jobs in order.
/// Work on files goes in the lane of its root or folder, so that a hung mount holds up its own work alone.
inline const std::string mathsLane = "maths";
inline const std::string expressionLane = "expressions";
/// Figures may read media, and so are no mere maths.
inline const std::string figureLane = "figures";

inline std::string mediaLaneOf(const std::string& root)
{
    return "media of " + root;
}

void startInLane(const std::string& lane, std::function<void()> job);
/// For when the window is closing anyway. Returns whether the lane's jobs are done.
bool waitForLane(const std::string& lane, int milliseconds);
/// From any thread. Does nothing once the application is ending.
void postToWindow(std::function<void()> job);

/// Runs `work`, which returns a Result, in a lane. That, or what it threw, goes to `done` on the window's thread,
/// unless `receiver` has gone by then.
template <typename Work, typename Done>
void inBackground(const std::string& lane, QObject* receiver, Work work, Done done)
{
    startInLane(lane, [guard = QPointer(receiver), work = std::move(work), done = std::move(done)] {
        const auto attempt = [&]() -> decltype(work()) {
            try {
                return work();
            } catch (const std::bad_alloc&) {
                return failure("there is not enough memory");
            } catch (const std::exception& error) {
                return failure(error.what());
            }
        };
        postToWindow([guard, done, result = attempt()] {
            if (guard)
                done(result);
        });
    });
}

} // namespace stepwatch::ui
