#pragma once

#include "stepwatch/record/machine/node_sampling.h"
#include "stepwatch/record/machine/system_files.h"
#include "tests/record/launch.h"

#include <fmt/format.h>

namespace stepwatch::testing {

struct FakeProcess {
    int parent = 1;
    std::string variables = {}; ///< Separated by spaces.
    std::string name = "python";
    double cpuSeconds = 0;
    int kibibytes = 0;
    int stack = 0; ///< By default its own id, as if it had started a program.
    std::string cpus = "0-3";
};

/// A /proc and a /sys of made-up files, with a job whose process is 10.
struct FakeNode {
    explicit FakeNode(std::string hostName = "node17") : host(std::move(hostName))
    {
        root.write("proc/meminfo", "MemTotal:  16777216 kB\nMemAvailable:  1000 kB\n");
        put(10, {});
    }

    void put(int id, FakeProcess process) const
    {
        const std::string folder = fmt::format("proc/{}/", id);
        root.write(folder + "stat",
                   fmt::format("{} ({}) S {} 0 0 0 0 0 0 0 0 0 {} 0 0 0 20 0 1 0 7 0 0 0 0 0 {} 0\n", id, process.name,
                               process.parent, process.cpuSeconds * 100, process.stack == 0 ? id : process.stack));
        root.write(folder + "status", fmt::format("VmRSS:\t{0} kB\nRssAnon:\t{0} kB\nCpus_allowed_list:\t{1}\n",
                                                  process.kibibytes, process.cpus));
        root.write(folder + "comm", process.name + "\n");
        std::ranges::replace(process.variables, ' ', '\0');
        root.write(folder + "environ", process.variables);
    }

    void link(const std::string& name, const std::string& target) const
    {
        std::filesystem::create_directories(folderOf(root.path(name)));
        std::filesystem::create_symlink(target, root.path(name));
    }

    /// Takes the first reading, which gives no sample.
    void start(const std::string& saveFolder, const std::string& library = "/no/such/library")
    {
        sampling.emplace(
            machine::SamplingSetup{.process = 10, .host = host, .root = root.path(), .nvmlLibrary = library},
            saveFolder, clock);
        sample();
    }

    void sample()
    {
        clock.advance(5);
        sampling->sample([] { return false; });
    }

    std::string host;
    ScratchFolder root;
    ManualClock clock;
    std::optional<machine::NodeSampling> sampling;
};

/// A save folder with a live recorder.
struct SampledRun {
    explicit SampledRun(CapturePolicy policy = {}) : launch(folder.path(), {.policy = std::move(policy)})
    {
        launch.train(1, 3);
    }

    /// The sample files, in the order of their nodes.
    std::vector<std::string> tables() const
    {
        std::map<std::string, std::string> texts;
        for (const machine::Entry& entry : machine::entriesOf(folder.path(".stepwatch/system")))
            texts[entry.name] = folder.read(".stepwatch/system/" + entry.name);
        std::vector<std::string> sorted;
        for (const auto& [name, text] : texts)
            sorted.push_back(text);
        return sorted;
    }

    /// The known values of each file's last sample whose names match, as in `node/0/oom_kills=1 gpu/0/xid=79`.
    std::string last(std::string_view glob) const
    {
        const CapturePolicy policy{.metricsToCapture = std::vector{"system/" + std::string(glob)}};
        std::vector<std::string> found;
        for (const std::string& table : tables()) {
            const std::string_view header = std::string_view(table).substr(table.rfind("\ntime,") + 1);
            const auto names = split(split(header, '\n').front(), ',');
            const auto values = split(split(trimmed(header), '\n').back(), ',');
            for (std::size_t i = 1; i < values.size(); ++i) {
                if (!values[i].empty() && policy.captures(names.at(i)))
                    found.push_back(fmt::format("{}={}", names[i].substr(7), values[i]));
            }
        }
        return joined(found, " ");
    }

    ScratchFolder folder;
    Launch launch;
};

} // namespace stepwatch::testing
