"""What the model can do. The channel and the clone always come from the session."""

from haltwire.slack.tools import code, delivery, views
from haltwire.slack.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = (
    *(code.CloneRepo, code.ReadFile, code.WriteFile, code.EditFile, code.RunCommand),
    *(views.PublishDiff, views.SetContextBar, views.WritePlan, views.ReadPlan),
    *(views.PublishHtmlView, views.ListViews, views.RemoveView),
    *(views.SetCommands, views.RenameSession),
    *(delivery.OpenPullRequest, delivery.ArchiveChannel),
)
