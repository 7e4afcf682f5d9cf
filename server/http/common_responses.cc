#include "server/http/common_responses.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "workloads/input/embedded_file.h"
#include "workloads/input/spelling.h"

namespace impel {

std::span<const EmbeddedFile> served_files();

Response file_named(std::string_view name, const char* policy) {
  static const std::map<std::string_view, std::string> kTypes{{".html", "text/html; charset=utf-8"},
                                                              {".css", "text/css; charset=utf-8"},
                                                              {".js", "text/javascript; charset=utf-8"},
                                                              {".svg", "image/svg+xml"},
                                                              {".yaml", "application/yaml"}};
  const auto file = std::ranges::find(served_files(), name, &EmbeddedFile::name);
  if (file == served_files().end()) throw Refusal(404, fmt::format("there is no file {}", in_quotes(name)));
  return {.headers = {{"content-type", kTypes.at(name.substr(name.rfind('.')))},
                      {"content-security-policy", policy}},
          .body = std::string{file->bytes}};
}

Response metrics_response(std::string exposition) {
  return {.headers = {{"content-type", "text/plain; version=0.0.4; charset=utf-8"}},
          .body = std::move(exposition)};
}

Response health_response() { return json_response({{"status", "ok"}, {"version", IMPEL_VERSION}}); }

}  // namespace impel
