import pytest
from support.study_simulation import run_short_study, simulate_people


@pytest.fixture(scope="session")
def predictive_study():
    """A study in which balance predicts the gaps, because the model needs rows of the minority group."""
    return run_short_study(simulate_people("group_pattern"), draws=60)
