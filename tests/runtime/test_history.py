from haltwire.runtime.history import Recent


def test_the_oldest_entries_are_forgotten_beyond_the_capacity():
    recent = Recent(10)
    for key in "abac":
        recent.put(key, key.upper(), weight=4)

    assert [recent.get(key) for key in "abc"] == ["A", None, "C"]

    recent.put("huge", "H", weight=11)
    assert [recent.get(key) for key in ("a", "c", "huge")] == [None] * 3
