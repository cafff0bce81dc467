from haltwire.recent import Recent


def test_the_oldest_entries_are_forgotten_beyond_the_capacity():
    recent = Recent(8)
    for key in "abcade":
        recent.put(key, key.upper(), weight=2)

    assert [recent.get(key) for key in "abcde"] == ["A", None, "C", "D", "E"]
