"""Asks a Prometheus on this machine."""

import json
import math
import urllib.error
import urllib.parse
import urllib.request


def query(port, expression, **span):
    """Every finite value of `expression`: now, or with start, end and step, over that time."""
    parameters = urllib.parse.urlencode({"query": expression, **span})
    url = f"http://127.0.0.1:{port}/api/v1/{'query_range' if span else 'query'}?{parameters}"
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as response:
            found = json.load(response)["data"]["result"]
    except OSError as error:
        assert getattr(error, "code", 503) == 503, error.read()
        return []  # it is still starting
    values = [float(value) for series in found for _, value in series.get("values") or [series["value"]]]
    return [value for value in values if math.isfinite(value)]
