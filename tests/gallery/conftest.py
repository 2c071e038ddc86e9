import multiprocessing
import os
import uuid

import numpy as np
import pytest

from edgefq.matching.template import pack_template


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    if request.param == "sqlite":
        yield str(tmp_path / "Leute ?#.db")
        return
    if not (server := os.environ.get("EDGEFQ_TEST_POSTGRES")):
        pytest.skip("needs EDGEFQ_TEST_POSTGRES, the URL of a server with pgvector")
    psycopg = pytest.importorskip("psycopg")
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield f"{server.rpartition('/')[0]}/{name}"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=[None, "correct horse battery staple"], ids=["plain", "encrypted"])
def key(request):
    return request.param


@pytest.fixture
def in_child():
    """Starts a function in a forked child, and gives one that waits for its exit code."""
    children = []

    def start(work):
        children.append(child := multiprocessing.get_context("fork").Process(target=work))
        child.start()
        return lambda: child.join(60) or child.exitcode

    yield start
    for child in children:
        child.kill()


@pytest.fixture(scope="session")
def finger(matcher):
    """Makes the template of an imaginary finger. More `noise` makes a poorer capture of it."""

    def make(number, noise=0.0, model_id=matcher.model_id):
        rng, other = np.random.default_rng(number), np.random.default_rng([number, 1])
        count = rng.integers(200, 449)
        embedding, descriptors = rng.normal(size=512), rng.normal(size=(count, 64))
        places = np.stack(np.divmod(np.arange(count), 20), 1)
        embedding += noise / 2 * other.normal(size=512)
        descriptors += noise * other.normal(size=descriptors.shape)
        return pack_template(model_id, embedding, descriptors, places)

    return make
