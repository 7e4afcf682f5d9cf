#include "server/http/http_client.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <utility>

#include "workloads/base/input_error.h"

namespace impel {
namespace {

constexpr long kConnectSeconds = 10;
// An event stream sends something every second. The longest normal silence is while the server checks a large
// upload.
constexpr long kSilenceSeconds = 60;

template <typename Handle>
using CurlOwner = std::unique_ptr<Handle, void (*)(Handle*)>;

struct Transfer {
  const HttpClient::BodyHandler& on_body;
  CurlOwner<CURL> curl{curl_easy_init(), curl_easy_cleanup};
  Reply reply;
  std::exception_ptr failure;  // of `on_body`; an exception must not pass through libcurl

  static std::size_t receive(char* bytes, std::size_t, std::size_t size, void* context) {
    auto& self = *static_cast<Transfer*>(context);
    try {
      curl_easy_getinfo(self.curl.get(), CURLINFO_RESPONSE_CODE, &self.reply.status);
      self.reply.body.append(bytes, size);
      if (self.on_body && self.reply.status == 200) self.on_body(std::exchange(self.reply.body, {}));
      return size;
    } catch (...) {
      self.failure = std::current_exception();
      return 0;
    }
  }
};

}  // namespace

std::optional<HttpClient> HttpClient::for_url(const std::string& url) {
  const CurlOwner<CURLU> parsed{curl_url(), curl_url_cleanup};
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, 0);
    const CurlOwner<void> owner{text, curl_free};
    return std::string{text ? text : ""};
  };
  std::string whole = url.substr(0, url.find_last_not_of(" \t\r\n") + 1);
  whole.erase(0, whole.find_first_not_of(" \t"));
  if (whole.find("://") >= whole.find('#')) whole.insert(0, "http://");
  if (curl_url_set(parsed.get(), CURLUPART_URL, whole.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const std::string scheme = part(CURLUPART_SCHEME), port = part(CURLUPART_PORT);
  const std::string unused =
      part(CURLUPART_USER) + part(CURLUPART_PASSWORD) + part(CURLUPART_PATH) + part(CURLUPART_QUERY);
  if ((scheme != "http" && scheme != "https") || unused.find_first_not_of('/') != unused.npos)
    return std::nullopt;
  return HttpClient{scheme + "://" + part(CURLUPART_HOST) + (port.empty() ? "" : ":" + port),
                    part(CURLUPART_FRAGMENT)};
}

Reply HttpClient::fetch(const Request& request, const BodyHandler& on_body) const {
  CurlOwner<curl_slist> headers{nullptr, curl_slist_free_all};
  for (const auto& [name, value] : request.headers) {
    headers.reset(curl_slist_append(headers.release(), fmt::format("{}: {}", name, value).c_str()));
  }
  char detail[CURL_ERROR_SIZE] = "";
  Transfer transfer{on_body};
  CURL* curl = transfer.curl.get();
  curl_easy_setopt(curl, CURLOPT_URL, (origin + request.target).c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");  // overrides the environment
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  if (request.method == "POST") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  }
  if (ca_file) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file->c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kSilenceSeconds);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Transfer::receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);

  const CURLcode outcome = curl_easy_perform(curl);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (outcome == CURLE_SSL_CACERT_BADFILE && ca_file)
    throw InputError("cannot read certificates from " + *ca_file);
  if (outcome != CURLE_OK) {
    long bytes_sent = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &bytes_sent);
    throw ConnectionError(fmt::format("{} the server at {}: {}", bytes_sent > 0 ? "lost" : "cannot reach",
                                      origin, *detail != '\0' ? detail : curl_easy_strerror(outcome)));
  }
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  return {transfer.reply.status, std::chrono::seconds{retry_after}, std::move(transfer.reply.body)};
}

void EventParser::feed(std::string_view bytes) {
  for (std::size_t end; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
    read_line(std::exchange(partial_line_, {}).append(bytes.substr(0, end)));
  }
  partial_line_ += bytes;
}

void EventParser::read_line(std::string_view line) {
  constexpr std::string_view kName = "event: ", kData = "data: ";
  if (line.starts_with(kName)) name_ = line.substr(kName.size());
  if (line.starts_with(kData)) data_ = line.substr(kData.size());
  if (line.empty() && !data_.empty()) on_event_(std::exchange(name_, {}), std::exchange(data_, {}));
}

}  // namespace impel
