"""Policy at the model proxy: `screening` on a request's way out, `gating` on its reply's way in."""
