"""Policy at the model proxy.

A `Guard` has a request `screening` on its way out, and its reply's calls `gating` on the way in.
`held` and `stored` keep what a later request needs of that reply.
"""
