import pytest

from memroute import InputError
from memroute.settings import Settings, load_settings, settings_text


def test_the_written_file_is_commented_and_reads_back(tmp_path):
    file = tmp_path / "memroute.toml"
    file.write_text(settings_text(Settings()))
    assert load_settings(file) == Settings()
    assert "# The peak learning rate." in file.read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gate]\nmin_probabilty = 0.9", "Did you mean gate.min_probability"),
        ("[traning]\nrank = 8", "Did you mean training"),
        ("rank = 8", "Did you mean training.rank"),
        ("[gate]\nmin_probability = 80", "less than or equal to 1"),
        ("[gate", "line 1"),
    ],
)
def test_a_mistake_is_explained(tmp_path, text, message):
    (tmp_path / "memroute.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings(tmp_path / "memroute.toml")


def test_a_variable_overrides_one_key_of_the_file(tmp_path, monkeypatch):
    (tmp_path / "memroute.toml").write_text("[training]\nrank = 8\nseed = 3")
    monkeypatch.setenv("MEMROUTE_TRAINING__RANK", "4")
    training = load_settings(tmp_path / "memroute.toml").training
    assert (training.rank, training.seed) == (4, 3)
