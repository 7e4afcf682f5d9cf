// What an existing file is, as far as that decides whether an output may replace it.
#pragma once

#include <filesystem>

namespace impel {

// `other` includes every report, an empty file, and one that is absent or cannot be read.
enum class FileKind { other, trace, scenario, policy, baseline };

// By its contents, since a file may have any name. One with a mistake in it is still of its kind.
[[nodiscard]] FileKind kind_of_file(const std::filesystem::path& path);

}  // namespace impel
