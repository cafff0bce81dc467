"""The daemon's log as a channel: one line for each notice."""

import logging
from collections.abc import Sequence

from haltwire.kernel.notices import Topic
from haltwire.runtime.notify.channel import BudgetWarning, News

log = logging.getLogger(__name__)


class Log:
    id = "log"
    name = "the log"
    topics: Sequence[Topic] = (Topic.APPROVAL_PENDING, Topic.BUDGET_WARNING)
    at_once = 64

    async def send(self, news: News) -> str:
        if approval := news.approval:
            # %a quotes what an agent wrote, so that it cannot pass for the rest of the line.
            log.warning(
                "Run %a waits for approval to call %a. See the call with `haltwire approvals show "
                "%s`, and decide with `haltwire approvals approve %s` or `deny`.",
                *(approval.run_id, approval.call.tool, approval.id, approval.id),
            )
        else:
            log.warning("%s", BudgetWarning.of(news.notice).sentence)
        return ""
