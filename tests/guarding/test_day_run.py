"""The run that a key's unnamed calls share."""

import re
import shlex

from tests.support.guarding import govern, rule
from tests.support.wires import CHAT


async def test_its_halt_names_the_command_that_resumes_it(haltwire, cli, ledger):
    await govern(haltwire, rule("halt", when='prompt.contains("wipe")', reason="No wiping"))
    tripped = await haltwire.call(CHAT, prompt="wipe")

    bystander = await haltwire.call(CHAT)
    named = await haltwire.call(CHAT, "job", prompt="wipe")

    assert "No wiping. All of this key's calls" in tripped.json["error"]["message"]
    assert (
        bystander.status == named.status == 402 and "extend" not in named.json["error"]["message"]
    )
    assert "naming runs keeps them apart" in bystander.json["error"]["message"]
    cli(*shlex.split(re.search("`haltwire (.*)`", bystander.json["error"]["message"])[1]), **ledger)
    assert (await haltwire.call(CHAT)).status == 200
