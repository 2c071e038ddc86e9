import base64
import socket
import time
from contextlib import ExitStack

import cv2
import httpx
import numpy as np
import pytest

import edgefq
from edgefq.capture import save_fingers
from edgefq.server.api import MOST_BYTES, MOST_WAITING


@pytest.fixture(scope="module")
def client(serving, tmp_path_factory):
    gallery = tmp_path_factory.mktemp("server") / "people.db"
    with (
        serving("--gallery", gallery) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client


def test_assess_gives_the_librarys_result_with_a_map(client, assessor, samples):
    result = client.post("/api/assess", content=(samples / "finger.jpg").read_bytes()).json()
    assert result["score"] == assessor.assess(samples / "finger.jpg").score
    assert len(base64.b64decode(result["fingers"][0]["map"])) == 36 * 28
    refused = client.post("/api/assess", content=b"junk")
    assert refused.status_code == 400 and "not one of" in refused.json()["error"]


def test_capture_then_enrol_and_identify(client, samples, prints):
    photo, capture = (
        (samples / "finger.jpg").read_bytes(),
        client.post("/api/captures").json()["capture"],
    )
    assert client.post("/api/identify", params={"capture": capture}).status_code == 409
    while not (state := client.post(f"/api/captures/{capture}", content=photo).json())["done"]:
        assert state["feedback"] == ["HOLD_STILL"]
    assert (
        client.post("/api/enroll", params={"capture": capture, "id": "<Ann>"}).json()["templates"]
        == 1
    )
    assert client.post("/api/identify", params={"capture": capture}).status_code == 404

    own, other = (path.read_bytes() for path in (samples / "print_1.png", prints / "0002_1.png"))
    assert [x["id"] for x in client.post("/api/identify", content=own).json()["matches"]] == [
        "<Ann>"
    ]
    assert client.post("/api/identify", content=other).json() == {"matches": []}
    assert client.post("/api/enroll?id=<Ann>", content=other).status_code == 409
    duplicate = client.post("/api/enroll?id=Bo", content=own)
    assert duplicate.json()["code"] == "duplicate_finger" and "Ann" not in duplicate.text
    assert client.post("/api/enroll?id=<Ann>&append=true", content=other).status_code == 403
    assert client.post("/api/verify?id=<Ann>", content=own).json()["is_match"]
    for person, image in (("<Ann>", other), ("Bo", own)):
        verdict = client.post("/api/verify", params={"id": person}, content=image).json()
        assert verdict == {"id": person, "is_match": False, "score": None}
    blank = cv2.imencode(".png", np.zeros((300, 300), np.uint8))[1].tobytes()
    assert client.post("/api/enroll?id=Cy", content=blank).status_code == 422


@pytest.mark.parametrize(
    "headers", [{"Host": "other.example"}, {"Origin": "https://other.example"}, {"Origin": "null"}]
)
def test_other_sites_are_refused(client, headers):
    assert client.post("/api/captures", headers=headers).status_code == 403


def test_uploads_are_limited_in_bytes_and_pixels(client):
    assert client.post("/api/assess", content=iter([bytes(MOST_BYTES), b"x"])).status_code == 413
    huge = cv2.imencode(".png", np.zeros((9000, 9000), np.uint8))[1].tobytes()
    assert "over 64 megapixels" in client.post("/api/assess", content=huge).json()["error"]


def test_a_full_queue_says_so_and_recovers(client):
    def becomes(status):
        return any(
            client.get("/api/info").status_code == status or time.sleep(0.05) for _ in range(100)
        )

    with ExitStack() as slow_uploads:
        for _ in range(MOST_WAITING + 4):
            upload = slow_uploads.enter_context(
                socket.create_connection(("127.0.0.1", client.base_url.port))
            )
            upload.sendall(
                b"POST /api/assess HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
            )
        time.sleep(0.5)  # or the check itself would take a place that an upload is about to
        assert becomes(503)
    assert becomes(200)


def test_beyond_loopback_a_token_is_needed(serving, edgefq_command, tmp_path):
    assert "needs a --token-file" in edgefq_command("serve", "--host", "0.0.0.0").stderr
    (tmp_path / "token").write_text("0123456789abcdef\n")
    with (
        serving("--token-file", tmp_path / "token") as url,
        httpx.Client(trust_env=False) as client,
    ):
        for token, status in (("wrong", 401), ("0123456789abcdef", 200)):
            assert (
                client.get(
                    f"{url}/api/info", headers={"Authorization": f"Bearer {token}"}
                ).status_code
                == status
            )


def test_an_ansi_nist_file_is_taken_with_its_names(client, assessor, contact, tmp_path):
    fingers, names = assessor.assess(contact).fingers, [edgefq.FingerName.LEFT_RING]
    (path,) = save_fingers(tmp_path, fingers, ["ansi"], names=names, allow_poor=True)
    answer = client.post("/api/assess", content=path.read_bytes()).json()
    assert [finger["name"] for finger in answer["fingers"]] == ["LEFT_RING"]


def test_other_formats_are_taken_only_when_allowed(client, serving, contact):
    tiff = cv2.imencode(".tif", contact)[1].tobytes()
    refused = client.post("/api/assess", content=tiff)
    assert refused.status_code == 400 and "TIFF" in refused.json()["error"]
    with serving("--allow-format", "tiff") as url:
        assert httpx.post(f"{url}/api/assess", content=tiff, trust_env=False).json()["acceptable"]
