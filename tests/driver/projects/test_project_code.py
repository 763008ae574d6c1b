"""Which code a project gets."""

from types import SimpleNamespace

import pytest
from driver.projects.project_code import ProjectCode, code_of
from driver.system.errors import JobError


def test_only_a_project_with_code_gets_any():
    assert code_of(SimpleNamespace(project={"name": "flash-attn"})) != ProjectCode()
    job = SimpleNamespace(project={"name": "vector-ops"})
    assert code_of(job) == ProjectCode()
    with pytest.raises(JobError, match="no GPU test for vector-ops"):
        code_of(job).gpu_cases(job)
