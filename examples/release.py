"""Write release notes, then deploy once a person agrees.

It stops to wait: approve with `haltwire approvals approve ID` in another terminal. Kill it at that
point and start it again, and it neither pays for the notes nor asks a second time.
"""

import openai

import haltwire


def write_notes(client: openai.OpenAI, version: str) -> str | None:
    ask = f"Write one line of release notes for version {version}."
    reply = client.chat.completions.create(
        model="gpt-4o-mini", messages=[{"role": "user", "content": ask}]
    )
    return reply.choices[0].message.content


@haltwire.tool(side_effect="write")
def deploy(version: str, notes: str) -> None:
    print(f"Deploying {version}: {notes}")


with haltwire.run("release", id="release-1.2", dollars=2) as run:
    client = openai.OpenAI(**run.openai_options())
    notes = run.once("notes", write_notes, client, "1.2")
    run.once("deploy", deploy, "1.2", notes)
