// The routes of `impel exec --listen` and `impel profile --listen`. They only read.
#pragma once

#include "server/http/http_server.h"
#include "workloads/program/program_watch.h"

namespace impel {

class ProgramRouter final : public HttpHandler {
 public:
  ProgramRouter(ProgramWatch& watch, std::optional<std::string> token)
      : watch_(watch), token_(std::move(token)) {}

  Admission admit(const Request& head) override;
  Response respond(Request request) override;

 private:
  ProgramWatch& watch_;
  const std::optional<std::string> token_;
};

}  // namespace impel
