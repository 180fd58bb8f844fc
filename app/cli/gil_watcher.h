#pragma once

namespace stepwatch::cli {

/// Tells a Python rank to dump its stacks once a C call has held the GIL for ten ticks. Returns at once, and goes on
/// in a process that is not the rank's child, until standard input ends.
///
/// A thread of the rank writes its own id to standard input at each tick, and gets SIGURG when it has fallen silent.
/// The dump reads all stacks with no lock, so it is safe only while no Python code runs. A timer inside the rank cannot
/// ensure that, since it is overdue after any suspension. Here only the ticks in which the rank could have run count.
int watchGil(int tickMilliseconds);

} // namespace stepwatch::cli
