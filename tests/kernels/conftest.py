import pytest

from edgefq import _kernels


@pytest.fixture(scope="module", autouse=True, params=_kernels.instruction_sets())
def instruction_set(request):
    _kernels.use_instruction_set(request.param)
    yield
    _kernels.use_instruction_set(_kernels.instruction_sets()[-1])
