"""The server's side of the mask editor; see docs/editor.md.

The web process imports `names` and `snapshots`, so this file imports nothing.
"""
