"""The run that a key's unnamed calls share."""

import re

from tests.support.guarding import govern, rule
from tests.support.wires import CHAT


async def test_its_halt_stops_every_unnamed_call_until_it_is_resumed(haltwire, cli, ledger):
    await govern(haltwire, rule("halt", when='prompt.contains("wipe")'))
    await haltwire.call(CHAT, prompt="wipe")

    bystander, named = await haltwire.call(CHAT), await haltwire.call(CHAT, "job")

    assert (bystander.code, named.status) == ("policy_halt", 200)
    run_id = re.search(r"day:\w+:[\d-]+", bystander.json["error"]["message"])[0]
    cli("runs", "extend", run_id, **ledger)
    assert (await haltwire.call(CHAT)).status == 200
