import pytest

from haltwire.kernel.globs import Globs


@pytest.mark.parametrize(
    ("glob", "matched", "unmatched"),
    [
        ("shell", ["shell"], ["Shell", "shell2", "shell\n", ""]),
        ("read_*", ["read_", "read_file", "read_\n", "read_\ud800"], ["read_a/b", "xread_"]),
        ("*/?", ["fs/é", "/x"], ["fs/ab", "a/b/c", "a//"]),
        ("v[0-9a]", ["v1", "va", "v[0-9a]"], ["vb", "v-", "v10"]),
        (r"[^a-z\]\-]", ["A", "/"], ["q", "]", "-"]),
        (r"a\*.(b)", ["a*.(b)"], ["ax.(b)", "a*xb"]),
        ("*a" * 200 + "b", ["a" * 5000 + "b"], ["a" * 5000]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_glob_matches_whole_names_and_stops_at_a_slash(glob, matched, unmatched):
    globs = Globs([glob])

    assert [name for name in matched + unmatched if name in globs] == matched


def test_every_glob_that_matches_is_found():
    assert Globs(["a*", "b", "ab", "?b", "ab"]).matching("ab") == {0, 2, 3, 4}


@pytest.mark.parametrize("glob", ["a[", "[]", "[^]", "[a-]", "[-a]", "[z-a]", "a\\", "[a\\]"])
def test_a_malformed_glob_is_an_error(glob):
    with pytest.raises(ValueError, match="the glob"):
        Globs([glob])
