import subprocess
import sys

import pytest

OLD_CALL = "import warnings; warnings.warn_explicit('old', DeprecationWarning, '', 1, 'lidwatch.x')"


def test_a_deprecated_call_by_lidwatch_fails_a_test_in_any_process():
    with pytest.raises(DeprecationWarning):
        exec(OLD_CALL)
    assert subprocess.run([sys.executable, "-c", OLD_CALL], capture_output=True).returncode == 1
