import pytest

pytest.register_assert_rewrite("tests.faults.checks", "tests.faults.load")
