#pragma once

#include "stepwatch/record/recorder.h"

namespace stepwatch::testing {

/// Records seven runs of up to 400 steps below a folder, each with `train/loss` and `tokens`.
///
/// `bs64` sees twice the tokens of the others and ends lowest, but `bs32` is the best at equal tokens. `spike` has one
/// at step 137, `nan` is NaN from 211, `resumed` goes back from 200 to its checkpoint of 150, and `dead` crashes at
/// 300. `live` has reached 320, and stays live as long as its recorder, which is returned.
std::unique_ptr<Recorder> recordSweep(const std::string& folder);

} // namespace stepwatch::testing
