"""Replays a plan on the ungrounded model, plainly. It shares no logic with the search."""
