"""How the command line reaches a server: over TLS, and never through a proxy or a redirect."""

import contextlib
import http.client
import http.server
import json
import ssl
import subprocess
import threading

import pytest
from served import PATIENCE


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A throwaway certificate for 127.0.0.1, with its key beside it."""
    path = tmp_path_factory.mktemp("tls") / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1", *files], check=True)
    return path


@contextlib.contextmanager
def mock(answer, certificate=None):
    """Serves `answer(request)`, and yields its port and the headers of the requests that it got."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers)
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.do_GET()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port, seen
        finally:
            server.shutdown()


def no_runs(request):
    return 200, {}, b'{"runs": []}'


def test_a_run_goes_through_a_tls_proxy(impel, serve, certificate, tmp_path):
    server = serve(token="sesame")

    def forward(request):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port, PATIENCE)) as upstream:
            body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
            upstream.request(request.command, request.path, body, dict(request.headers))
            response = upstream.getresponse()
            return response.status, {}, response.read()

    log = tmp_path / "cats & dogs+.log"
    log.write_text("- Cat Animal speak\n" * 50)
    with mock(forward, certificate) as (port, _):
        link = f"https://127.0.0.1:{port}/#token=sesame"
        done = impel("run", log, "--passes", 2, "--server", link, "--cacert", certificate, "--json", "-")
    result = json.loads(done.stdout)
    assert (result["workload"], result["sends"]) == ("cats & dogs+", 100)


def test_the_token_goes_only_to_a_trusted_certificate_for_that_host(impel, certificate, tmp_path):
    token = {"IMPEL_TOKEN": "sesame"}
    with mock(no_runs, certificate) as (port, seen):
        right, wrong = (
            ["history", "--server", f"https://{host}:{port}"] for host in ["127.0.0.1", "localhost"]
        )
        assert "certificate" in impel(*right, env=token, code=3).stderr
        assert "certificate" in impel(*wrong, "--cacert", certificate, env=token, code=3).stderr
        assert "cannot read" in impel(*right, "--cacert", tmp_path / "absent", env=token, code=2).stderr
        assert not seen
        for variable in ["SSL_CERT_FILE", "CURL_CA_BUNDLE"]:
            impel(*right, env=token | {variable: str(certificate)})
    assert [headers["Authorization"] for headers in seen] == ["Bearer sesame"] * 2


def test_proxies_and_redirects_are_not_used(impel):
    with mock(no_runs) as (other, strayed):
        elsewhere = f"http://127.0.0.1:{other}"
        proxies = dict.fromkeys(["http_proxy", "https_proxy", "all_proxy", "ALL_PROXY"], elsewhere)
        with mock(lambda request: (307, {"Location": elsewhere + request.path}, b"")) as (port, seen):
            done = impel("history", "--server", f"127.0.0.1:{port}", env=proxies, code=3)
    assert "answered 307" in done.stderr
    assert (len(seen), strayed) == (1, [])


def test_a_large_upload_arrives_whole_or_is_refused_with_the_reason(impel, serve, tmp_path):
    server = serve("--max-upload", "3MB")
    log = tmp_path / "large.log"
    command = ["run", log, "--passes", 1, "--server", server.url, "--json", "-"]
    log.write_text("- Cat Animal speak\n" * 100_000)
    assert json.loads(impel(*command).stdout)["sends"] == 100_000
    log.write_text("- Cat Animal speak\n" * 200_000)
    assert "--max-upload" in impel(*command, code=2).stderr
