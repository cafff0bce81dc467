from haltwire.runtime.history import Recent


def test_the_oldest_entries_are_forgotten_beyond_the_capacity_and_a_huge_one_is_not_kept():
    recent = Recent(8)
    for key in "abcade":
        recent.put(key, key.upper(), weight=2)
    recent.put("huge", "H", weight=3)

    assert [recent.get(key) for key in (*"abcde", "huge")] == ["A", None, "C", "D", "E", None]
