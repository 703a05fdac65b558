"""Plans for domains. Data flows through the folders in this order:

    formats -> model -> compilations -> grounding -> heuristics and search -> validate -> explain

`solving` directs that flow, and decides what may be claimed.
"""
