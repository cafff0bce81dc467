"""A turn: people's messages go in, the model and its tools work, and an answer comes out.

Where a turn stands is read off the stored transcript, so going on after a crash is no special case.

| The transcript ends in      | Next                                                         |
|-----------------------------|--------------------------------------------------------------|
| a call without a result     | wait for its card if it has one, then put it through the gate |
| a prompt, or a last result  | call the model                                               |
| a reply without calls       | post it, and end the turn                                    |
"""
