"""Listening to a library's log changes nothing of what the program logs."""

import logging

import pytest

from haltwire.sdk.overhearing import overhear


@pytest.mark.parametrize(
    ("setting", "shown"),
    [("none", "W"), ("parent", "DIW"), ("own", "IW"), ("quiet", ""), ("disabled", "")],
)
def test_a_record_is_heard_and_is_shown_only_if_the_program_wants_it(caplog, setting, shown):
    logger, heard = logging.getLogger(f"library-{setting}.client"), []
    logging.getLogger(f"library-{setting}").setLevel(logging.WARNING)
    overhear(logger.name, heard.append)
    match setting:
        case "parent":
            logger.parent.setLevel(logging.DEBUG)
        case "own" | "quiet":
            logger.setLevel(logging.INFO if setting == "own" else logging.ERROR)
        case "disabled":
            logger.disabled = True

    overhear(logger.name, heard.append)
    logger.debug("D")
    logger.info("I")
    logger.warning("W")

    assert "".join(caplog.messages) == shown
    assert [record.msg for record in heard][-2:] == ["I", "W"]
