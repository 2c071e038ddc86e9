"""What is promised of a gallery in PostgreSQL."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from edgefq import Gallery, GalleryError

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.parametrize("location", ["postgres"], indirect=True)


def test_a_lost_connection_is_made_again_and_no_password_shows(location, finger):
    with Gallery(location.replace("@", ":hunter2@")) as gallery, psycopg.connect(location) as admin:
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        gallery.add("a", finger(1))
        assert list(gallery) == ["a"] and "hunter2" not in repr(gallery)
    with pytest.raises(GalleryError, match="does not exist") as refusal:
        Gallery(location.replace("@", ":hunter2@") + "_missing")
    assert "hunter2" not in str(refusal.value)


@pytest.fixture
def relay(location):
    """The location by way of a relay, and a set. A connection falls silent at any word in that."""
    server, silencers = urlsplit(location), set()

    def carry(source, target):
        with suppress(OSError):
            while (data := source.recv(2**16)) and not any(word in data for word in silencers):
                target.sendall(data)
            if data:
                silencers.clear()
                while source.recv(2**16):
                    pass
            target.shutdown(socket.SHUT_RDWR)
        source.close()

    def accept():
        with suppress(OSError):
            while True:
                ends = (
                    listener.accept()[0],
                    socket.create_connection((server.hostname, server.port)),
                )
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=carry, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        address = f"{server.netloc.rpartition('@')[0]}@127.0.0.1:{listener.getsockname()[1]}"
        yield server._replace(netloc=address, query="sslmode=disable").geturl(), silencers
        listener.shutdown(socket.SHUT_RDWR)


def test_a_connection_that_falls_silent_is_given_up(relay, finger, monkeypatch):
    location, silencers = relay
    with Gallery(location) as gallery:
        monkeypatch.setattr("edgefq.gallery.postgres._BEGIN_SILENCE", 0.5)
        monkeypatch.setattr("edgefq.gallery.postgres._SILENCE", 2)
        silencers.add(b"BEGIN")
        gallery.add("a", finger(1))
        assert not silencers
        silencers.add(b"COMMIT\0")
        with pytest.raises(GalleryError, match="no answer"):
            gallery.add("b", finger(2))
        gallery.add("c", finger(3))
        assert list(gallery) == ["a", "c"]


@pytest.mark.parametrize("later_adds", [0, 2, 5])
def test_search_follows_a_restore(location, finger, later_adds):
    key = "k" * 16  # with which a client holds the embeddings
    with Gallery(location, key=key) as gallery, psycopg.connect(location, autocommit=True) as admin:
        gallery.add_many((str(n), finger(n)) for n in range(3))
        tables = admin.execute("SELECT tablename FROM pg_tables WHERE tablename ~ '^edgefq_'")
        names = [name for (name,) in tables]
        for name in names:
            admin.execute(f"CREATE TABLE saved_{name} AS TABLE {name}")
        gallery.remove("1"), gallery.remove("2")
        assert not gallery.search(finger(1))[0].is_match
        for name in names:
            admin.execute(f"DELETE FROM {name}; INSERT INTO {name} TABLE saved_{name}")
        gallery.add_many((str(n), finger(n)) for n in range(10, 10 + later_adds))
        assert all(gallery.search(finger(int(person)))[0].id == person for person in gallery)
        assert len(gallery) == 3 + later_adds
