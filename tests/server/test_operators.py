"""The server as the systemd unit starts it."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from jsonschema import validate
from openapi_spec_validator import validate as validate_description
from prometheus_client.parser import text_string_to_metric_families

from edgefq import ArgumentError
from edgefq.server.audit_log import AuditLog
from edgefq.server.operations import OPERATIONS

UNIT = Path(__file__).parents[2] / "deploy" / "edgefq.service"
KIOSK, OPERATOR = (
    {"Authorization": f"Bearer {name}-token-0123456789abcdef"} for name in ("kiosk", "operator")
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("unit")


@pytest.fixture(scope="module")
def client(serving, folder):
    unit = UNIT.read_text().replace("\\\n", "")
    for name in re.findall("LoadCredential=(.*?):", unit):
        (folder / name).write_text(f"{name}-0123456789abcdef\n")
    (folder / re.search("StateDirectory=(.*)", unit)[1]).mkdir()
    _, command, *options = shlex.split(re.search("ExecStart=(.*)", unit)[1])
    assert command == "serve"
    options = [re.sub("%[Sd]", str(folder), option) for option in options]
    with (
        serving(*options, "--audit-log", folder / "audit.jsonl") as url,
        httpx.Client(base_url=url, trust_env=False, headers=KIOSK, timeout=60) as client,
    ):
        yield client


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path):
    copy = tmp_path / UNIT.name
    copy.write_text(UNIT.read_text().replace("/opt/edgefq/bin/edgefq", sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", copy], capture_output=True, text=True)
    assert done.returncode == 0 and UNIT.name not in done.stderr, done.stderr


def test_only_the_operator_lists_removes_and_appends_and_all_is_logged(client, pictures, folder):
    ann, bob, person = pictures["ann"], pictures["bob"], {"id": "a/../\nb"}
    assert client.post("/api/enroll", params=person, content=ann).status_code == 200
    for method, path, query, body, answer in [
        ("POST", "enroll", person | {"append": "true"}, bob, {"templates": 1}),
        ("POST", "enroll", {"id": "Twin", "allow_duplicates": "true"}, ann, {"id": "Twin"}),
        ("DELETE", "ids", {"id": "Twin"}, None, {"templates": 1}),
        ("GET", "ids", {}, None, {"ids": [person | {"templates": 2}]}),
        ("DELETE", "ids", person, None, {"templates": 2}),
    ]:
        request = {"method": method, "url": f"/api/{path}", "params": query, "content": body}
        assert client.request(**request).json()["code"] == "operator_only"
        assert answer.items() <= client.request(**request, headers=OPERATOR).json().items()
    assert client.delete("/api/ids", params=person, headers=OPERATOR).json()["code"] == "no_id"

    log = folder / "audit.jsonl"
    events = [json.loads(line) for line in log.read_text().splitlines()][-12:]
    assert [(x["role"], x["outcome"], x["ids"], x["options"]) for x in events[:3]] == [
        ("kiosk", "ok", [person["id"]], []),
        ("kiosk", "operator_only", [person["id"]], ["append"]),
        ("operator", "ok", [person["id"]], ["append"]),
    ]
    assert log.stat().st_mode & 0o777 == 0o600 and "token-0123" not in log.read_text()


def test_the_audit_log_is_continued_and_never_added_to_another_file(tmp_path):
    for _ in range(2):
        AuditLog(tmp_path / "audit.jsonl").record(operation="list")
    assert len((tmp_path / "audit.jsonl").read_text().splitlines()) == 2
    (tmp_path / "key").write_text("0123456789abcdef")
    with pytest.raises(ArgumentError, match="not an audit log"):
        AuditLog(tmp_path / "key")


def test_health_needs_no_token_and_metrics_name_no_one(client, pictures):
    stranger = {"Authorization": ""}
    assert client.get("/health", headers=stranger).json() == {"status": "ok"}
    assert client.get("/metrics", headers=stranger).status_code == 401

    def unverified():
        text = client.get("/metrics").text
        assert "Nemo" not in text
        samples = (x for family in text_string_to_metric_families(text) for x in family.samples)
        labels = {"operation": "verify", "outcome": "no_match"}
        return sum(x.value for x in samples if x.labels == labels and x.name.endswith("total"))

    before = unverified()
    client.post("/api/verify?id=Nemo", content=pictures["ann"])
    assert unverified() == before + 1


def test_the_description_has_every_operation_and_fits_its_answers(client, pictures):
    description = client.get("/openapi.json").json()
    validate_description(description)
    described = {
        operation["operationId"]: (method.upper(), path, operation)
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
        if method != "parameters"
    }
    routes = {each.name: (each.method, each.path) for each in OPERATIONS}
    routes |= {name: ("GET", f"/{name}") for name in ("health", "metrics")}
    assert {name: each[:2] for name, each in described.items()} == routes
    for schema in description["components"]["schemas"].values():
        schema.setdefault("additionalProperties", False)

    def call(name, capture="", **query):
        method, path, operation = described[name]
        body = pictures["ann"] if "requestBody" in operation else None
        url = path.format(capture=capture)
        response = client.request(method, url, params=query, content=body, headers=OPERATOR)
        refusal = description["components"]["responses"]["Refusal"]
        content = operation["responses"].get(str(response.status_code), refusal)["content"]
        schema = content["application/json"]["schema"] | {"components": description["components"]}
        validate(response.json(), schema)
        return response.json()

    capture = call("start_capture", purpose="enroll")["capture"]
    for name in ("info", "health", "assess", "add_frame", "add_frame", "keep", "end_capture"):
        call(name, capture)
    for name in ("enroll", "enroll", "verify", "identify", "list", "remove"):
        call(name, id="Ann")
